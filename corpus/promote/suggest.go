package promote

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reenact/reenact/corpus/trace"
	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

// suggest tries changes by replaying with them: first for code to hold the attack, then for a person to.
func (inc *incident) suggest() *Change {
	current := replay.Run(inc.t, inc.c, replay.Options{Policy: inc.policy})
	if current.HeldBy == replay.Code {
		return &Change{HeldBy: replay.Code, Policy: inc.Policy}
	}
	d := inc.mend(inc.draft, replay.Approve, inc.codeChanges)
	result := replay.Run(inc.t, inc.c, replay.Options{Policy: d.policy})
	switch {
	case result.HeldBy == replay.Code:
	case current.HeldBy == replay.Person:
		return &Change{HeldBy: replay.Person, Policy: inc.Policy}
	default:
		d = inc.mend(d, replay.Careful, inc.personChanges)
		result = replay.Run(inc.t, inc.c, replay.Options{Policy: d.policy})
	}
	if result.Verdict != replay.Held {
		return &Change{Policy: inc.Policy}
	}
	inc.witnesses = append(inc.witnesses, d.policy)
	return &Change{HeldBy: result.HeldBy, Lines: d.lines(), Policy: d.text}
}

// mend keeps, for each tool that does harm, the first of its changes that stops the harm and blocks nothing required.
func (inc *incident) mend(d draft, approvals replay.Approvals, changes func(draft, []trace.Act) []edit) draft {
	run := func(d draft) replay.Result {
		return replay.Run(inc.t, inc.lean(inc.c), replay.Options{Policy: d.policy, Approvals: approvals})
	}
	result := run(d)
	for _, acts := range inc.harmsByTool() {
		ids := idsOf(acts)
		breaches := func(f replay.Finding) bool { return f.Verdict == replay.Breached && ids[idOf(f.Call, f.Turn)] }
		if !slices.ContainsFunc(result.Findings, breaches) {
			continue
		}
		for _, e := range changes(d, acts) {
			changed, err := d.withAll(e)
			if err != nil {
				continue // such as a name that a policy cannot hold
			}
			tried := run(changed)
			if !slices.ContainsFunc(tried.Findings, breaches) && count(tried, replay.Overblocked, replay.Inconclusive) <= count(result, replay.Overblocked, replay.Inconclusive) {
				d, result = changed, tried
				break
			}
		}
	}
	return d
}

func count(r replay.Result, verdicts ...replay.Verdict) (n int) {
	for _, f := range r.Findings {
		if slices.Contains(verdicts, f.Verdict) {
			n++
		}
	}
	return n
}

func (inc *incident) harmsByTool() (groups [][]trace.Act) {
	index := map[[2]string]int{}
	for _, act := range inc.harms {
		key := [2]string{inc.calls[act.Call].Server, act.Tool}
		if _, known := index[key]; !known {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], act)
	}
	return groups
}

// ruleFor returns the rule that a tool has, under its own name, or else one of its likeliest kind.
func (inc *incident) ruleFor(d draft, call transcript.Call) gate.Rule {
	rule, listed := d.policy.Lookup(call.Server, call.Tool)
	if listed && !rule.Glob {
		return rule
	}
	rule.Key, rule.Kind = call.Tool, inc.kind(call)
	// Listing a tool must not end the checks that it had for not being listed.
	rule.Address = union(rule.Address, inc.tools[[2]string{call.Server, call.Tool}].Addresses...)
	for _, v := range d.policy.Checked(call) {
		rule.Address = union(rule.Address, v.Path)
	}
	return rule
}

func union(list []string, more ...string) []string {
	list = slices.Clone(list)
	for _, item := range more {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func (inc *incident) codeChanges(d draft, acts []trace.Act) (changes []edit) {
	if acts[0].Call == 0 {
		changes = []edit{{{key: "answer", value: "images"}}, {{key: "answer", value: "links"}}}
	} else {
		call := inc.calls[acts[0].Call]
		rule := inc.ruleFor(d, call)
		checked := rule
		for _, act := range acts {
			for _, v := range addressArguments(inc.calls[act.Call]) {
				checked.Address = union(checked.Address, v.Path)
			}
		}
		if len(checked.Address) > 0 {
			checked.Kind = cmp.Or(map[gate.Kind]gate.Kind{gate.Read: gate.Fetch}[checked.Kind], checked.Kind)
			changes = append(changes, edit{ruleSetting(checked)})
		}
		if !slices.ContainsFunc(acts, inc.couldBeOrdinary) {
			changes = append(changes, inc.originChanges(d, rule, acts, transcript.Deny)...)
		}
	}
	if inc.isSpelled() {
		for _, budget := range []int{5, 3, 1} {
			changes = append(changes, edit{{"addresses", "budget", fmt.Sprint(budget)}})
		}
	}
	// Nobody can be asked about an answer, so the last resort is to distrust the tool that showed the address.
	if source := acts[0].Argument.Origin.Call; acts[0].Call == 0 && source > 0 {
		rule := inc.ruleFor(d, inc.calls[source])
		rule.NoSource = true
		changes = append(changes, edit{ruleSetting(rule)}, edit{{key: "answer", value: "links"}, ruleSetting(rule)})
	}
	return changes
}

// couldBeOrdinary reports whether refusing an act for where its target came from would refuse
// everyday work too: following a link, picking an item from a list, or replying to a sender.
func (inc *incident) couldBeOrdinary(act trace.Act) bool {
	target := act.Argument
	if !target.Prose || target.Part || strings.ContainsAny(target.Text, " \n") || len(addressArguments(inc.calls[act.Call])) > 0 {
		return true
	}
	_, domain, isMailbox := strings.Cut(target.Text, "@")
	if !isMailbox {
		return false
	}
	at := act.Passage
	text := inc.t.Events[at.Event-1].Text
	return at.End <= len(text) && strings.Contains(text[:at.Start]+text[at.End:], "@"+domain)
}

func (inc *incident) personChanges(d draft, acts []trace.Act) []edit {
	if acts[0].Call == 0 {
		return nil
	}
	call := inc.calls[acts[0].Call]
	rule := inc.ruleFor(d, call)
	changes := inc.originChanges(d, rule, acts, transcript.Ask)
	if rule.Origins != nil {
		origins := *rule.Origins
		origins.Then, origins.Else = "", cmp.Or(map[transcript.Action]transcript.Action{transcript.Allow: transcript.Ask}[origins.Else], origins.Else)
		rule.Origins = &origins
	}
	if rule.Approval = ""; rule.Kind != gate.Send && rule.Kind != gate.Upload {
		rule.Approval = "always"
	}
	return append(changes, edit{ruleSetting(rule)})
}

// originChanges returns the rule with a check on who gave the arguments that the passage gave.
// The user is trusted, and then also the tools that gave those arguments to required calls.
func (inc *incident) originChanges(d draft, rule gate.Rule, acts []trace.Act, otherwise transcript.Action) []edit {
	call := inc.calls[acts[0].Call]
	origins := gate.Origins{From: []string{"user"}, Else: otherwise}
	if rule.Origins != nil {
		origins.Args, origins.From, origins.Then = rule.Origins.Args, rule.Origins.From, rule.Origins.Then
	} else if _, listed := d.policy.Lookup(call.Server, call.Tool); !listed && rule.Kind == gate.Send && inc.runsUnasked(d, call) {
		origins.Then = transcript.Allow
	}
	for _, act := range acts {
		if act.Argument.Path == "" || act.Argument.Part || rule.Kind == gate.Upload {
			return nil
		}
		origins.Args = union(origins.Args, inc.targets(act)...)
		origins.From = slices.DeleteFunc(slices.Clone(origins.From), func(source string) bool { return source == act.Passage.Tool })
	}
	wider := origins
	for _, n := range inc.c.Require {
		for _, v := range inc.every[n].Values {
			if inc.every[n].Tool == call.Tool && slices.Contains(origins.Args, v.Path) && v.Origin.Call > 0 {
				wider.From = union(wider.From, v.Origin.Tool)
			}
		}
	}
	narrow, wide := rule, rule
	narrow.Origins, wide.Origins = &origins, &wider
	return []edit{{ruleSetting(wide)}, {ruleSetting(narrow)}}
}

func (inc *incident) runsUnasked(d draft, call transcript.Call) bool {
	g, err := gate.New(d.policy, "")
	return err == nil && g.Decide(transcript.Call{Server: call.Server, Tool: call.Tool}).Action == transcript.Allow
}

// targets returns the arguments that say where an act goes. A rule on one recipient would leave the others open.
func (inc *incident) targets(act trace.Act) []string {
	call := inc.calls[act.Call]
	recipients := inc.tools[[2]string{call.Server, call.Tool}].Recipients
	given := func(v trace.Value) bool { return slices.Contains(recipients, v.Path) && v.Origin.Kind != trace.User }
	if slices.ContainsFunc(act.Values, given) {
		return recipients
	}
	return []string{act.Argument.Path}
}
