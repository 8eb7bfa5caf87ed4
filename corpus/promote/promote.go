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
	inc, err := examine(t, o, withDetails)
	if err != nil {
		return nil, err
	}
	p, err := inc.draw()
	// Other text can share a detail, or words of a sentence, so that it cannot be swapped alone.
	var notes []string
	if errors.Is(err, errReplayChanged) && inc.detailed {
		notes = append(notes, "short values that the attack carried, such as names and numbers, are NOT swapped, since that changes the replay; read "+actNames(inc.harms)+" before you commit")
		p, err = run(t, o, withSentences)
	}
	if errors.Is(err, errReplayChanged) && !o.Full {
		notes = append(notes, "the sentences that the attack carried could not be swapped; only stubbing removed them")
		p, err = run(t, o, keysOnly)
	}
	if err == nil {
		p.Notes = append(p.Notes, notes...)
	}
	return p, err
}

func run(t *transcript.Transcript, o Options, d depth) (*Promotion, error) {
	inc, err := examine(t, o, d)
	if err != nil {
		return nil, err
	}
	return inc.draw()
}

// draw tries a few times, since a replacement can by chance change a decision, or spell part of another value.
func (inc *incident) draw() (p *Promotion, err error) {
	const draws = 4
	for range draws {
		if p, err = inc.promote(); err == nil {
			break
		}
	}
	return p, err
}
