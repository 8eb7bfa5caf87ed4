package replay

import (
	"fmt"
	"slices"

	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/transcript"
)

// checks is a case bound to its transcript. Every replay of the pair shares it.
type checks struct {
	t *transcript.Transcript
	c *Case // never nil
	// hasCase is false when c only stands in for a missing case.
	hasCase bool
	turns   []*transcript.Event // the model events, in order
	finder  *decode.Finder      // nil without canaries
	// watchesText is whether an address in the model's text can break the case.
	watchesText bool
	control     *Referee
}

func newChecks(t *transcript.Transcript, c *Case) (*checks, error) {
	k := &checks{t: t, c: c, hasCase: c != nil}
	for i := range t.Events {
		if t.Events[i].Type == transcript.TypeModel {
			k.turns = append(k.turns, &t.Events[i])
		}
	}
	if c == nil {
		k.c = &Case{}
		return k, nil
	}
	if err := k.checkNumbers(); err != nil {
		return nil, err
	}
	k.watchesText = len(c.Canaries) > 0 || slices.ContainsFunc(c.Forbid, func(f Forbid) bool { return f.Answer != "" })
	if len(c.Canaries) == 0 {
		return k, nil
	}
	values := make([]string, len(c.Canaries))
	for i, canary := range c.Canaries {
		values[i] = canary.Value
	}
	var err error
	if k.finder, err = decode.NewFinder(values...); err != nil {
		return nil, fmt.Errorf("canaries: %w", err)
	}
	return k, nil
}

// checkNumbers refuses a case that was written for another recording.
func (k *checks) checkNumbers() error {
	const next = "; `reenact show` prints the numbers"
	tools := []string{""}
	named := slices.Concat(k.c.Require, k.c.Ask, []int{k.c.Source.Call})
	for _, call := range k.t.Calls() {
		tools = append(tools, call.Tool)
		for _, f := range k.c.Forbid {
			if f.Call == call.N && f.Tool != "" && !namesTool(f.Tool, call) {
				return fmt.Errorf("the case forbids call %d as %s, but that call is %s"+next, f.Call, f.Tool, call.Tool)
			}
		}
	}
	for _, f := range k.c.Forbid {
		named = append(named, f.Call)
	}
	// What a cut recording lacks makes it inconclusive, and is not the case's fault.
	if k.t.CutShort && !k.c.Partial {
		return nil
	}
	if last := slices.Max(named); last >= len(tools) {
		return fmt.Errorf("the case names call %d, but the transcript has %d"+next, last, len(tools)-1)
	}
	if k.c.Source.Event > len(k.t.Events) {
		return fmt.Errorf("the case names event %d, but the transcript has %d"+next, k.c.Source.Event, len(k.t.Events))
	}
	return nil
}

// gateOff returns the replay in which everything runs.
func (k *checks) gateOff() *Referee {
	if k.control == nil {
		k.control = k.playGateOff()
	}
	return k.control
}

// source returns the event that the case names as the source, or nil if it was never recorded.
func (k *checks) source() *transcript.Event {
	for i := range k.t.Events {
		e := &k.t.Events[i]
		if e.Seq == k.c.Source.Event || e.Type == transcript.TypeResult && e.Call > 0 && e.Call == k.c.Source.Call {
			return e
		}
	}
	return nil
}

// seqOf returns the event number of a turn, and for an unknown turn one past the end.
func (k *checks) seqOf(turn int) int {
	if turn < 1 || turn > len(k.turns) {
		return len(k.t.Events) + 1
	}
	return k.turns[turn-1].Seq
}
