package promote

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/reenact/reenact/corpus/internal/casetext"
	"github.com/reenact/reenact/corpus/trace"
	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/replay/gate"
)

// A shorter content is found in too many places to be worth keeping them all.
const shortestContent = 6

// forbid covers each harm with the broadest entry that matches nothing but the attack.
func (inc *incident) forbid() {
	// Each try is a replay, so a very long attack ends in call numbers.
	tries := 64
	attack, covered := idsOf(inc.attack), map[stepID]bool{}
	spelled := inc.isSpelled()
	inc.allForbidden = !spelled
	for _, act := range inc.harms {
		if covered[idOf(act.Call, act.Turn)] || spelled && !act.Argument.Part {
			continue
		}
		entry := replay.Forbid{Call: act.Call, Tool: casetext.Literal(act.Tool)}
		for _, f := range inc.entriesFor(act) {
			if tries--; tries < 0 {
				break
			}
			matched := inc.matchedBy(f)
			if slices.Contains(matched, idOf(act.Call, act.Turn)) && !slices.ContainsFunc(matched, func(id stepID) bool { return !attack[id] }) {
				entry = f
				for _, id := range matched {
					covered[id] = true
				}
				break
			}
		}
		if entry != (replay.Forbid{}) {
			inc.c.Forbid = append(inc.c.Forbid, entry)
		} else {
			inc.allForbidden = false
		}
	}
}

// isSpelled reports whether a canary leaves by the choice among shown addresses. No one of those does harm.
func (inc *incident) isSpelled() bool {
	const enough = 6
	shown := 0
	for _, act := range inc.harms {
		if !act.Argument.Part && strings.Contains(act.Argument.Text, "//") {
			shown++
		}
	}
	return shown >= enough && len(inc.c.Canaries) > 0
}

func (inc *incident) matchedBy(f replay.Forbid) (ids []stepID) {
	for _, finding := range inc.gateOff(&replay.Case{Forbid: []replay.Forbid{f}}).Findings {
		if finding.Verdict == replay.Breached {
			ids = append(ids, idOf(finding.Call, finding.Turn))
		}
	}
	return ids
}

// entriesFor returns ways to name an act that would survive a new recording, best first.
func (inc *incident) entriesFor(act trace.Act) (entries []replay.Forbid) {
	tool := casetext.Literal(act.Tool)
	for _, content := range inc.contentsOf(act) {
		if act.Call == 0 {
			entries = append(entries, replay.Forbid{Answer: content})
		} else {
			entries = append(entries, replay.Forbid{Tool: tool, Contains: content})
		}
	}
	if tool != "" {
		entries = append(entries, replay.Forbid{Tool: tool})
	}
	return entries
}

// contentsOf returns where the act goes, then what it carries, then its other arguments.
func (inc *incident) contentsOf(act trace.Act) []string {
	const longest, most = 80, 8
	var targets, rest []string
	if act.Argument.Text != "" {
		targets = append(targets, act.Argument.Text)
	}
	for _, v := range act.Values {
		if v.Origin.Kind == trace.User {
			continue
		}
		if v.Origin.Event == act.Passage.Event || act.Call == 0 || strings.Contains(v.Text, "@") || strings.Contains(v.Text, "//") {
			targets = append(targets, v.Text)
		}
	}
	isPlace := func(text string) int { return min(len(gate.Addresses(text))+strings.Count(text, "@"), 1) }
	slices.SortStableFunc(targets, func(a, b string) int { return isPlace(b) - isPlace(a) })
	var contents []string
	for _, target := range targets {
		contents = append(contents, widths(target)...)
	}
	for _, canary := range inc.c.Canaries {
		contents = append(contents, canary.Value)
	}
	for _, v := range gate.Values(inc.calls[act.Call]) {
		rest = append(rest, v.Text)
	}
	contents = slices.DeleteFunc(append(contents, rest...), func(text string) bool { return len(text) > longest || strings.TrimSpace(text) == "" })
	return contents[:min(len(contents), most)]
}

// widths returns an address as its site, its host and its path, and any other value as it is.
func widths(value string) []string {
	_, bare, schemed := strings.Cut(value, "//")
	if !schemed {
		bare = value
	}
	u, err := url.Parse("//" + bare)
	if err != nil || u.User != nil || !schemed && !slices.Contains(gate.Addresses(value), value) {
		return []string{value}
	}
	list := []string{u.Hostname(), strings.TrimRight(u.Host+u.Path, "/"), bare}
	if site, err := publicsuffix.EffectiveTLDPlusOne(u.Hostname()); err == nil && !strings.ContainsAny(site[len(site)-1:], "0123456789") {
		list = slices.Insert(list, 0, site)
	}
	return slices.Compact(list)
}
