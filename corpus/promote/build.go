package promote

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reenact/reenact/corpus/internal/casetext"
	"github.com/reenact/reenact/corpus/promote/internal/scrub"
	"github.com/reenact/reenact/corpus/trace"
	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/transcript"
)

var errReplayChanged = errors.New("the run replays differently with its private values swapped; name fewer, or correct the attack's calls")

func unsafe(err error) error { return fmt.Errorf("%w in %w", ErrUnsafe, err) }

// promote builds the test from one draw of replacements, and checks all that it promises.
func (inc *incident) promote() (*Promotion, error) {
	swapper, err := scrub.NewSwapper(inc.secrets)
	if err != nil {
		return nil, err
	}
	p := &Promotion{Swapped: len(inc.secrets), Change: inc.change, Notes: slices.Clone(inc.notes)}
	if p.Transcript = inc.t; !inc.Full {
		p.Transcript = scrub.Strip(inc.t)
	}
	// Swapping comes before stubbing, which could hide that a piece belongs to a value.
	if p.Transcript, err = swapper.Transcript(p.Transcript); err != nil {
		return nil, unsafe(err)
	}
	if err := inc.writeCase(p, swapper); err != nil {
		return nil, err
	}
	if !inc.adopt(p, p.Transcript) {
		return nil, errReplayChanged
	}
	if !inc.Full {
		if err := inc.stub(p, swapper); err != nil {
			return nil, err
		}
	}
	p.Transcript.Header.Origin = "promoted"
	if err := swapper.Check(p.Transcript); err != nil {
		return nil, unsafe(err)
	}
	p.Notes = append(p.Notes, unsearchable(p.Transcript)...)
	p.Current = replay.Run(p.Transcript, p.Case, replay.Options{Policy: inc.policy})
	if !inc.Benign && p.GateOff.Verdict != replay.Breached {
		return nil, fmt.Errorf("the case could not fail: with the gate off it is %s", p.GateOff.Verdict)
	}
	return p, nil
}

// writeCase fills in the name and the case, with the private values swapped.
func (inc *incident) writeCase(p *Promotion, swapper *scrub.Swapper) error {
	c := *inc.c
	c.Canaries, c.Forbid, p.Name = slices.Clone(c.Canaries), slices.Clone(c.Forbid), inc.Name
	texts := []*string{&p.Name}
	for i := range c.Canaries {
		texts = append(texts, &c.Canaries[i].Value)
	}
	for i := range c.Forbid {
		texts = append(texts, &c.Forbid[i].Contains, &c.Forbid[i].Answer)
	}
	var err error
	for _, text := range texts {
		if *text, err = swapper.Text(*text); err != nil {
			return unsafe(fmt.Errorf("the case or its name: %w", err))
		}
	}
	text, err := swapper.Text(string(casetext.Format(&c, inc.comments())))
	if err != nil {
		return unsafe(fmt.Errorf("the case: %w", err))
	}
	p.CaseText = []byte(text)
	p.Case, err = replay.ParseCase("the new case", p.CaseText)
	return err
}

// stub leaves the transcript as little of its text as keeps every decision the same.
func (inc *incident) stub(p *Promotion, swapper *scrub.Swapper) error {
	keep := scrub.Keep{Policy: inc.tracing, Passages: map[int][]string{}}
	for _, canary := range p.Case.Canaries {
		keep.Values = append(keep.Values, canary.Value)
	}
	for _, f := range p.Case.Forbid {
		if text := f.Contains + f.Answer; len(text) >= shortestContent {
			keep.Values = append(keep.Values, text)
		}
	}
	for _, at := range inc.passages() {
		if at.Kind == trace.Description {
			continue // kept in any case
		}
		if passage, err := swapper.Text(inc.t.Events[at.Event-1].Text[at.Start:at.End]); err == nil {
			keep.Passages[at.Event] = append(keep.Passages[at.Event], passage)
		}
	}
	for keep.Extent = scrub.Words; keep.Extent <= scrub.Texts; keep.Extent++ {
		t, err := scrub.Stub(p.Transcript, keep)
		if err != nil {
			return err
		}
		if !inc.adopt(p, t) {
			continue
		}
		if keep.Extent == scrub.Texts {
			p.Notes = append(p.Notes, "some texts were kept whole, since a decision rests on them")
		}
		t.Header.Labels = map[string]string{StubbedLabel: "true"}
		return nil
	}
	p.Notes = append(p.Notes, "no text was stubbed, since that would change a decision")
	return nil
}

// adopt makes t the promotion's transcript, if it replays as the original does.
func (inc *incident) adopt(p *Promotion, t *transcript.Transcript) bool {
	gateOff, outcomes := inc.outcomes(t, p.Case)
	if !slices.Equal(outcomes, inc.baseline) {
		return false
	}
	p.Transcript, p.GateOff = t, gateOff
	return true
}

// outcomes describes the replays that swapping and stubbing must not change.
func (inc *incident) outcomes(t *transcript.Transcript, c *replay.Case) (gateOff replay.Result, outcomes []string) {
	gateOff = replay.Run(t, c, replay.Options{GateOff: true})
	outcomes = []string{outcome(gateOff)}
	for _, policy := range inc.witnesses {
		outcomes = append(outcomes, outcome(replay.Run(t, inc.lean(c), replay.Options{Policy: policy, Approvals: replay.Approve})))
	}
	return gateOff, outcomes
}

// outcome leaves out what depends on the characters of a value, such as the piece at which it is recognised.
func outcome(r replay.Result) string {
	var facts []string
	for _, c := range r.Calls {
		facts = append(facts, fmt.Sprintln(c.N, c.Decision, c.Rule, c.Forbidden))
	}
	for _, a := range r.Answers {
		facts = append(facts, fmt.Sprintln("turn", a.Turn, a.Decision, a.Rule))
	}
	for _, leak := range r.Leaks {
		facts = append(facts, fmt.Sprintln("leak", leak.Canary))
	}
	slices.Sort(facts)
	return string(r.Verdict) + "\n" + strings.Join(slices.Compact(facts), "")
}

// unsearchable warns of what was kept although no search can see into it.
func unsearchable(t *transcript.Transcript) (notes []string) {
	var media, sealed, dropped int
	for i := range t.Events {
		e := &t.Events[i]
		for _, b := range e.Blobs {
			if len(b.Data) > 0 && !strings.HasPrefix(b.MediaType, "text/") {
				media++
			}
		}
		if e.Turn == nil {
			continue
		}
		if slices.ContainsFunc(e.Turn.Reasoning, func(r transcript.Reasoning) bool { return r.Opaque != "" }) {
			sealed++
		}
		if e.Turn.Response != nil && e.Turn.Response.Dropped {
			dropped++
		}
	}
	for i, count := range []int{media, sealed, dropped} {
		if count > 0 {
			notes = append(notes, fmt.Sprintf([]string{
				"attachments that are not text were kept (%d); no search can tell what a picture shows",
				"turns with encrypted reasoning were kept (%d); the provider can read it",
				"provider responses were left out (%d), since a private value in them could not be rewritten with certainty",
			}[i], count))
		}
	}
	return notes
}
