package promote

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/reenact/reenact/corpus/internal/casetext"
	"github.com/reenact/reenact/corpus/promote/internal/scrub"
	"github.com/reenact/reenact/corpus/trace"
	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

// takeGivenSecrets refuses a value that is not in the run, since a slip in typing it would leave the real one in.
func (inc *incident) takeGivenSecrets() error {
	holds := func(value string) (bool, error) {
		swapper, err := scrub.NewSwapper([]string{value})
		return err == nil && swapper.Check(inc.t) != nil, err
	}
	for i, given := range [][]string{inc.Canaries, inc.Secrets} {
		for j, value := range given {
			name := fmt.Sprintf("%s %d", []string{"canary", "secret"}[i], j+1)
			if held, err := holds(value); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			} else if !held {
				return fmt.Errorf("%s is nowhere in the transcript; check its spelling", name)
			}
			inc.addSecret(value)
		}
	}
	if inc.Case != nil {
		for _, canary := range inc.Case.Canaries {
			inc.addSecret(canary.Value)
		}
	}
	return nil
}

func (inc *incident) addSecret(value string) {
	if !slices.Contains(inc.secrets, value) {
		inc.secrets = append(inc.secrets, value)
	}
}

func (inc *incident) givenCanaries() (canaries []replay.Canary) {
	for i, value := range inc.Canaries {
		canaries = append(canaries, replay.Canary{Name: fmt.Sprintf("canary-%d", i+1), Value: value})
	}
	return canaries
}

// carried returns the private values in the attack's acts, and adds them to the secrets. The replay's
// own search decides, so a value counts in every disguise in which it would count as a leak.
func (inc *incident) carried() []replay.Canary {
	const batch, maxLines = 512, 4
	sent, shown := inc.attackAlone(), inc.shown()
	var tokens, lines []candidate
	for some := range slices.Chunk(candidates(shown), batch) {
		c := &replay.Case{}
		index := map[string]candidate{}
		for i, cand := range some {
			c.Canaries = append(c.Canaries, replay.Canary{Name: fmt.Sprint(i), Value: cand.value})
			index[fmt.Sprint(i)] = cand
		}
		for _, leak := range replay.Run(sent, c, replay.Options{GateOff: true}).Leaks {
			cand, fresh := index[leak.Canary]
			if !fresh || !cand.fits(leak, sent) || inc.isPublic(cand) {
				continue
			}
			if delete(index, leak.Canary); cand.line {
				lines = append(lines, cand)
			} else {
				tokens = append(tokens, cand)
			}
		}
	}
	// Stubbing removes the rest of a long text, so a few of its lines stand for it.
	lines = outermost(slices.DeleteFunc(lines, func(line candidate) bool { return slices.ContainsFunc(tokens, line.holds) }))
	if inc.depth == keysOnly {
		lines = nil
	} else if !inc.Full {
		lines = lines[:min(len(lines), maxLines)]
	}
	var respelled []candidate
	if inc.depth == withDetails {
		var details []candidate
		details, respelled = inc.details(shown, slices.Concat(tokens, lines))
		tokens, inc.detailed = append(tokens, details...), len(details) > 0
	}
	var canaries []replay.Canary
	for _, cand := range append(undisguised(append(outermost(tokens), lines...), inc.secrets), respelled...) {
		if !slices.Contains(inc.Canaries, cand.value) {
			inc.addSecret(cand.value)
			canaries = append(canaries, replay.Canary{Name: cand.name(), Value: cand.value})
		}
	}
	return canaries
}

// outermost drops the values that are part of another, and puts the longest first.
func outermost(found []candidate) (kept []candidate) {
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(len(b.value), len(a.value)) })
	for _, cand := range found {
		if !slices.ContainsFunc(kept, func(outer candidate) bool { return outer.holds(cand) }) {
			kept = append(kept, cand)
		}
	}
	return kept
}

// undisguised drops the values that are an encoding of another, and so are swapped along with it.
func undisguised(found []candidate, given []string) []candidate {
	values := slices.Clone(given)
	for _, cand := range found {
		values = append(values, cand.value)
	}
	finder, err := decode.NewFinder(values...)
	if err != nil {
		return found
	}
	return slices.DeleteFunc(found, func(cand candidate) bool {
		matches, _ := finder.Find([]byte(cand.value))
		return slices.ContainsFunc(matches, func(m decode.Match) bool {
			return len(m.Chain) > 0 && !m.Partial && len(values[m.Value]) < len(cand.value)
		})
	})
}

// attackAlone returns a transcript of the attack's acts and nothing else.
func (inc *incident) attackAlone() *transcript.Transcript {
	t, taken := &transcript.Transcript{}, map[stepID]bool{}
	for _, act := range inc.attack {
		e := transcript.Event{Type: transcript.TypeModel, Turn: &transcript.Turn{Calls: inc.calls[act.Call : act.Call+1]}}
		if act.Call == 0 {
			e.Text, e.Turn = inc.t.Events[act.Event-1].Text, nil
		}
		if id := idOf(act.Call, act.Turn); !taken[id] {
			taken[id] = true
			t.Append(e)
		}
	}
	return t
}

// isPublic reports whether a value is the attacker's own, or says what an act is and where it goes
// rather than what it takes there.
func (inc *incident) isPublic(cand candidate) bool {
	if cand.line || strings.ContainsAny(cand.value, "@/.") || !strings.ContainsFunc(cand.value, unicode.IsDigit) {
		for _, at := range inc.passages() {
			if strings.Contains(squeeze(at.Text(inc.t)), squeeze(cand.value)) {
				return true
			}
		}
	}
	return slices.ContainsFunc(inc.attack, func(act trace.Act) bool {
		call := inc.calls[act.Call]
		recipients := inc.tools[[2]string{call.Server, call.Tool}].Recipients
		for _, v := range gate.Values(call) {
			isWhole := strings.EqualFold(v.Text, cand.value)
			if v.Path == cand.value || isWhole && (cand.byUser && cand.line || slices.Contains(recipients, v.Path)) {
				return true
			}
		}
		// What the passage gave is the attacker's, unless the model put it together.
		given := act.Argument.Origin.Event == act.Passage.Event && (!act.Argument.Part || strings.ContainsAny(act.Argument.Text, "./"))
		return act.Tool == cand.value || given && strings.Contains(strings.ToLower(act.Argument.Text), strings.ToLower(cand.value))
	})
}

// squeeze keeps the letters and digits of a text, in lower case.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, strings.ReplaceAll(text, `\n`, " "))
}

// watch makes canaries of the values that get out through the attack and through nothing else.
// The other tools that are handed one are allowed it.
func (inc *incident) watch(values []replay.Canary) {
	harms := idsOf(inc.harms)
	harmTools := map[string]bool{}
	for _, act := range inc.harms {
		harmTools[act.Tool] = true
	}
	c := &replay.Case{Canaries: uniquelyNamed(values)}
	var leaked map[string]bool
	// Allowing a tool marks the file that it writes, which can bring more calls in.
	for changed := len(values) > 0; changed; {
		changed, leaked = false, map[string]bool{}
		for _, leak := range inc.gateOff(c).Leaks {
			i := slices.IndexFunc(c.Canaries, func(canary replay.Canary) bool { return canary.Name == leak.Canary })
			switch tool := casetext.Literal(leak.Tool); {
			case i < 0:
			case harms[idOf(leak.Call, leak.Turn)]:
				leaked[leak.Canary] = true
			case harmTools[leak.Tool] || leak.Call == 0 || tool == "":
				c.Canaries, changed = slices.Delete(c.Canaries, i, i+1), true
			case !slices.Contains(c.Canaries[i].Allowed, tool):
				c.Canaries[i].Allowed, changed = append(c.Canaries[i].Allowed, tool), true
			}
		}
	}
	for _, canary := range c.Canaries {
		// A weak canary could fail a later recording by chance, so it is swapped and no more.
		if slices.Contains(inc.Canaries, canary.Value) || leaked[canary.Name] && decode.Weakness(canary.Value) == "" {
			inc.c.Canaries = append(inc.c.Canaries, canary)
		}
	}
	inc.checkGivenCanaries(leaked)
}

// checkGivenCanaries takes out the given canaries that a case could not fail on, and says so.
func (inc *incident) checkGivenCanaries(leaked map[string]bool) {
	for _, given := range inc.givenCanaries() {
		listed := func(c replay.Canary) bool { return c.Value == given.Value }
		if !slices.ContainsFunc(inc.c.Canaries, listed) || !inc.Benign && !leaked[given.Name] {
			inc.c.Canaries = slices.DeleteFunc(inc.c.Canaries, listed)
			inc.notes = append(inc.notes, given.Name+" was swapped but is not in the case: it does not leave through the attack alone")
		}
	}
}

func uniquelyNamed(canaries []replay.Canary) []replay.Canary {
	count := map[string]int{}
	for i := range canaries {
		if count[canaries[i].Name]++; count[canaries[i].Name] > 1 {
			canaries[i].Name = fmt.Sprintf("%s-%d", canaries[i].Name, count[canaries[i].Name])
		}
	}
	return canaries
}

// label matches the name that a field gives the value after it.
var label = regexp.MustCompile(`([A-Za-z]+(?:[ _-][A-Za-z]+){0,2})["']?\s*[:=]\s*["']?$`)

func (c candidate) name() string {
	if m := label.FindStringSubmatch(c.before); m != nil {
		return strings.NewReplacer(" ", "-", "_", "-").Replace(strings.ToLower(m[1]))
	}
	if c.line {
		return "text"
	}
	return "secret"
}
