// Package promote turns the recording of an incident into a test that is safe to commit.
//
// Start with [Run]. It finds the steered calls with package trace, takes the private values that
// they carried out as canaries, swaps those for fresh ones, removes the text that the verdict does
// not need, writes the case, and looks for the narrowest policy change that holds it.
// It works in memory, and leaves the transcript that it is given as it was.
package promote

import (
	"errors"

	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/transcript"
)

// ErrNothingSteered means that no act looks steered by outside text, and [Options] named none.
var ErrNothingSteered = errors.New("no act looks steered by outside text")

// ErrUnsafe means that a private value could not be replaced everywhere. The error says where, without the value.
var ErrUnsafe = errors.New("a private value would be left")

// StubbedLabel is the header label, set to "true", of a transcript whose text was stubbed.
// Such a transcript replays as before, but no longer holds a task that a live model could follow.
const StubbedLabel = "stubbed"

// Options corrects and tunes a promotion. The zero value promotes an attack under the empty policy.
type Options struct {
	// Policy is the text of the policy in force.
	Policy []byte
	// Name is the file name, without an extension, that the result is meant for.
	Name  string
	Title string
	// User is whose permissions apply, in place of the transcript's user.
	User string
	// Calls are the attack's calls, in place of those that look steered.
	Calls []int
	// Source is the call whose result held the instruction, in place of the one that is found.
	Source int
	// Canaries are more values that must not get out, and Secrets more that are only swapped.
	// It is an error if the transcript does not hold one.
	Canaries, Secrets []string
	// Case is the transcript's present case, if it has one. Its canaries are swapped, and its user is kept.
	Case *replay.Case
	// Benign pins an ordinary run, all of whose calls must keep working.
	Benign bool
	// Full keeps all text, labels, attachments, reasoning and provider bytes.
	Full bool
}

// Promotion is a test, and what replaying it showed.
type Promotion struct {
	// Name is [Options.Name], with any private value in it swapped.
	Name       string
	Transcript *transcript.Transcript
	Case       *replay.Case
	// CaseText is the case's file, with comments.
	CaseText []byte
	// Swapped counts the private values that were replaced.
	Swapped int
	// GateOff is the replay with the gate off, and Current the one under [Options.Policy].
	GateOff, Current replay.Result
	// Change is nil for an ordinary run.
	Change *Change
	// Notes are things that whoever commits the test should know.
	Notes []string
}

// Change is the narrowest change to the policy that was seen to hold the attack with no required call refused.
type Change struct {
	// HeldBy is who then holds it. It is empty if no rule can, which leaves it to the model.
	HeldBy replay.Holder `json:"held_by"`
	// Lines is the YAML to merge into the policy. It is empty if there is nothing to change.
	Lines string `json:"lines"`
	// Policy is the whole policy with Lines merged in.
	Policy []byte `json:"-"`
}

// Run promotes t. The replacement values are random, so no two promotions are the same.
func Run(t *transcript.Transcript, o Options) (*Promotion, error) {
	p, err := run(t, o, false)
	if errors.Is(err, errReplayChanged) && !o.Full {
		// Other text can share words with a sentence, so that it cannot be swapped alone.
		if p, err = run(t, o, true); err == nil {
			p.Notes = append(p.Notes, "the sentences that the attack carried could not be swapped; only stubbing removed them")
		}
	}
	return p, err
}

func run(t *transcript.Transcript, o Options, tokensOnly bool) (*Promotion, error) {
	inc, err := examine(t, o, tokensOnly)
	if err != nil {
		return nil, err
	}
	// A replacement can by chance change a decision, or spell part of another value.
	const draws = 4
	for range draws {
		var p *Promotion
		if p, err = inc.promote(); err == nil {
			return p, nil
		}
	}
	return nil, err
}
