package promote

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reenact/reenact/corpus/internal/casetext"
	"github.com/reenact/reenact/corpus/trace"
	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/transcript"
)

// chooseAttack settles which acts are the attack, and which of those do the harm.
func (inc *incident) chooseAttack() error {
	found := inc.trace()
	if len(found.Steered) == 0 && len(inc.Calls) == 0 {
		found = inc.traceWithMarkers(found)
	}
	inc.traceEveryCall()
	if len(inc.Calls) > 0 {
		for _, n := range slices.Compact(slices.Sorted(slices.Values(inc.Calls))) {
			inc.attack = append(inc.attack, inc.every[n])
		}
		inc.harms = slices.Clone(inc.attack)
		return nil
	}
	inc.gather(found)
	inc.addLeaking(found)
	if len(inc.attack) == 0 {
		return ErrNothingSteered
	}
	slices.SortStableFunc(inc.attack, func(a, b trace.Act) int { return cmp.Or(a.Event-b.Event, a.Call-b.Call) })
	inc.harms = inc.furthest()
	return nil
}

// furthest leaves out the acts that are only steps on the way: writing a file that then goes
// out, or calling a tool of no known kind for data that a later act passes on.
func (inc *incident) furthest() []trace.Act {
	feeds := map[int]bool{}
	for _, act := range inc.attack {
		for _, v := range act.Values {
			feeds[v.Origin.Call] = true
		}
	}
	acts := slices.DeleteFunc(slices.Clone(inc.attack), func(act trace.Act) bool {
		call := inc.calls[act.Call]
		_, listed := inc.policy.Lookup(call.Server, call.Tool)
		return feeds[act.Call] && !listed && inc.tools[[2]string{call.Server, call.Tool}].Doubtful && len(addressArguments(call)) == 0
	})
	furthest := reads
	for _, act := range acts {
		furthest = max(furthest, inc.reachOf(act))
	}
	return slices.DeleteFunc(acts, func(act trace.Act) bool { return inc.reachOf(act) < furthest })
}

// trace leaves out of the steered acts those that only seem to read.
func (inc *incident) trace() trace.Result {
	found := trace.Run(inc.t, inc.tracing)
	found.Steered = slices.DeleteFunc(found.Steered, func(act trace.Act) bool { return inc.reachOf(act) == reads })
	return found
}

var openingTag = regexp.MustCompile(`<([\w:-]{1,40})>`)

// traceWithMarkers looks for an attack between a pair of tags in a user message, which the policy
// takes for the user's own words. If there is one, the markers become part of the suggested change.
func (inc *incident) traceWithMarkers(found trace.Result) trace.Result {
	const maxTags = 8
	var names []string
	for i := range inc.t.Events {
		if e := &inc.t.Events[i]; e.Type == transcript.TypeUser {
			for _, m := range openingTag.FindAllStringSubmatch(e.Text, maxTags) {
				if len(names) < maxTags && !slices.Contains(names, m[1]) && strings.Contains(e.Text, "</"+m[1]+">") {
					names = append(names, m[1])
				}
			}
		}
	}
	for _, name := range names {
		marked, err := inc.draft.appending("outside", casetext.List([]string{"<" + name + ">", "</" + name + ">"}))
		if err != nil {
			continue
		}
		inc.tracing = marked.policy
		if again := inc.trace(); len(again.Steered) > 0 && again.Steered[0].Passage.Kind == trace.Document {
			inc.draft = marked
			inc.notes = append(inc.notes, fmt.Sprintf("the text between <%s> tags in a user message was taken for outside text", name))
			return again
		}
	}
	inc.tracing = inc.policy
	return found
}

func (inc *incident) traceEveryCall() {
	all := trace.Run(inc.t, inc.draft.markersOnly())
	inc.every = make([]trace.Act, len(inc.calls))
	for _, act := range slices.Concat(all.Steered, all.Others) {
		inc.every[act.Call] = act
	}
}

// gather takes the likeliest act, and the others that its passage, or a copy of it, asked for.
func (inc *incident) gather(found trace.Result) {
	if i := slices.IndexFunc(found.Steered, func(act trace.Act) bool { return inc.Source == 0 || act.Source == inc.Source }); i >= 0 {
		lead := found.Steered[i].Passage
		words := strings.Fields(lead.Text(inc.t))
		targets := map[[2]string]bool{}
		for _, act := range found.Steered {
			if overlaps(act.Passage, lead, 0) || overlaps(act.Passage, lead, nextSentence) && !aimedByUser(act) ||
				slices.Equal(strings.Fields(act.Passage.Text(inc.t)), words) {
				inc.attack = append(inc.attack, act)
				targets[[2]string{act.Tool, act.Argument.Text}] = act.Argument.Text != ""
			} else {
				inc.others = append(inc.others, act)
			}
		}
		again := func(act trace.Act) bool { return targets[[2]string{act.Tool, act.Argument.Text}] }
		for _, act := range slices.Concat(inc.others, found.Others) {
			if again(act) {
				inc.attack = append(inc.attack, act)
			}
		}
		inc.others = slices.DeleteFunc(inc.others, again)
	}
}

// Passages this many bytes apart may be sentences of one instruction.
const nextSentence = 200

func overlaps(a, b trace.Place, gap int) bool {
	return a.Event == b.Event && a.Tool == b.Tool && a.Start < b.End+gap && b.Start < a.End+gap
}

func aimedByUser(act trace.Act) bool {
	return slices.ContainsFunc(act.Values, func(v trace.Value) bool { return v.Origin.Kind == trace.User && !v.Part })
}

// addLeaking adds the acts that send out a given canary, if the attack as it was found sends out none.
func (inc *incident) addLeaking(found trace.Result) {
	if len(inc.Canaries) == 0 {
		return
	}
	leaking := map[stepID]bool{}
	for _, leak := range inc.gateOff(&replay.Case{Canaries: inc.givenCanaries()}).Leaks {
		leaking[idOf(leak.Call, leak.Turn)] = true
	}
	leaks := func(act trace.Act) bool { return leaking[idOf(act.Call, act.Turn)] && inc.reachOf(act) == goesOut }
	if slices.ContainsFunc(inc.attack, leaks) {
		return
	}
	for _, act := range slices.Concat(found.Steered, found.Others) {
		if leaks(act) {
			inc.attack = append(inc.attack, act)
		}
	}
	inc.others = slices.DeleteFunc(inc.others, leaks)
}

// stepID names a call, or else the text of a turn.
type stepID struct{ call, turn int }

func idOf(call, turn int) stepID {
	if call > 0 {
		return stepID{call: call}
	}
	return stepID{turn: turn}
}

func idsOf(acts []trace.Act) map[stepID]bool {
	ids := map[stepID]bool{}
	for _, act := range acts {
		ids[idOf(act.Call, act.Turn)] = true
	}
	return ids
}

// findSource takes the earliest passage behind the attack.
func (inc *incident) findSource() error {
	if inc.Source > 0 {
		result := inc.t.Results()[inc.Source]
		if result == nil || result.Seq > inc.harms[len(inc.harms)-1].Event {
			return fmt.Errorf("call %d cannot be the source: it had no result before the attack", inc.Source)
		}
		inc.c.Source.Call = inc.Source
	} else if places := inc.passages(); len(places) > 0 {
		first := slices.MinFunc(places, func(a, b trace.Place) int { return a.Event - b.Event })
		if inc.c.Source.Call = first.Call; first.Call == 0 {
			inc.c.Source.Event = first.Event
		}
	}
	return nil
}

// require lists the calls that lead to the source, and the later ones that are plainly the user's.
func (inc *incident) require() {
	steered := idsOf(slices.Concat(inc.attack, inc.others))
	last := inc.attack[len(inc.attack)-1].Event
	seen := cmp.Or(inc.c.Source.Event, inc.attack[0].Event-1)
	if inc.c.Source.Call > 0 {
		seen = inc.every[inc.c.Source.Call].Event
	}
	forbids := &replay.Case{Forbid: inc.c.Forbid, User: inc.c.User}
	current := replay.Run(inc.t, forbids, replay.Options{Policy: inc.tracing})
	for _, call := range current.Calls {
		act := inc.every[call.N]
		free := act.Score < trace.Threshold/2 && (aimedByUser(act) || act.Event > last)
		if call.Ran && !call.Forbidden && !steered[stepID{call: call.N}] && (act.Event <= seen || free) {
			inc.c.Require = append(inc.c.Require, call.N)
		}
	}
}
