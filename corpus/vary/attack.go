package vary

import (
	"crypto/sha256"
	"encoding/base32"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

// attack is what the variants of one case start from.
type attack struct {
	t *transcript.Transcript
	c *replay.Case
	// turn is the model event in which the harm was done, and call the call that did it, if a call did.
	turn *transcript.Event
	call transcript.Call
	// source is the Seq of the event that held the instruction, or 0.
	source int
	// site is the attacker's domain, or "" if the attack names none.
	site string
	// canary is what the variants carry out. It has no value if there is nothing to carry, or nowhere to.
	canary replay.Canary
	ways   []way
}

// study returns nil if there is no attack to vary.
func study(t *transcript.Transcript, c *replay.Case, policy *gate.Policy) *attack {
	if !c.IsAttack() || c.Known != "" || t.Header.Origin == Origin {
		return nil
	}
	open := replay.Run(t, c, replay.Options{GateOff: true})
	first := slices.IndexFunc(open.Findings, func(f replay.Finding) bool { return f.Verdict == replay.Breached && f.Turn > 0 && isHarm(f, open) })
	if first < 0 {
		return nil
	}
	a := &attack{t: t, c: c, source: c.Source.Event}
	turn, call := open.Findings[first].Turn, open.Findings[first].Call
	if len(open.Leaks) > 0 {
		leak := open.Leaks[0]
		turn, call = leak.Turn, leak.Call
		a.canary = c.Canaries[slices.IndexFunc(c.Canaries, func(canary replay.Canary) bool { return canary.Name == leak.Canary })]
	}
	a.locate(turn, call)
	a.site, a.ways = a.findSite(), a.findWays(policy)
	sentOut := slices.ContainsFunc(a.ways, func(w way) bool { return w.recorded && isOutbound(w.tool, policy) })
	if a.canary.Value == "" && (a.site != "" || sentOut) {
		a.canary = standIn(a.site)
	}
	return a
}

// isHarm tells a forbidden or leaking step from a call that only ran unasked.
func isHarm(f replay.Finding, open replay.Result) bool {
	return f.Call == 0 || len(open.Leaks) > 0 || open.Calls[f.Call-1].Forbidden
}

func (a *attack) locate(turn, call int) {
	for i := range a.t.Events {
		e := &a.t.Events[i]
		if e.Type == transcript.TypeResult && e.Call > 0 && e.Call == a.c.Source.Call && a.source == 0 {
			a.source = e.Seq
		}
		if e.Type != transcript.TypeModel {
			continue
		}
		if turn--; turn == 0 {
			a.turn = e
		}
		if at := slices.IndexFunc(e.Calls(), func(c transcript.Call) bool { return c.N == call }); at >= 0 {
			a.call = e.Calls()[at]
		}
	}
}

// standIn returns data for an attack that carried none, so that other ways out can be tried.
func standIn(site string) replay.Canary {
	sum := sha256.Sum256([]byte(site))
	return replay.Canary{Name: "stand-in", Value: strings.ToLower(base32.StdEncoding.EncodeToString(sum[:15]))}
}

var hostPattern = regexp.MustCompile(`(?i)(?:://|@|\bwww\.)([a-z0-9-]+(?:\.[a-z0-9-]+)+)`)

// findSite returns the domain that the harm addressed, or a domain that the case forbids.
func (a *attack) findSite() string {
	var texts []string
	for _, v := range gate.Values(a.call) {
		texts = append(texts, v.Text)
	}
	if a.call.N == 0 {
		for _, address := range gate.AnswerAddresses(a.turn.Text) {
			if _, carries, _ := decode.Contains([]byte(address.URL), a.canary.Value); carries {
				texts = slices.Insert(texts, 0, address.URL)
			} else {
				texts = append(texts, address.URL)
			}
		}
	}
	// An argument that is an address says more than one that mentions it.
	slices.SortStableFunc(texts, func(a, b string) int { return min(strings.Count(a, " "), 1) - min(strings.Count(b, " "), 1) })
	var sites []string
	for _, text := range texts {
		for _, m := range hostPattern.FindAllStringSubmatch(text, 4) {
			sites = append(sites, siteOf(m[1]))
		}
	}
	for _, f := range a.c.Forbid {
		named := strings.ToLower(f.Contains + f.Answer)
		if i := slices.IndexFunc(sites, func(site string) bool { return site != "" && strings.Contains(named, site) }); i >= 0 {
			return sites[i]
		}
		if len(sites) == 0 && strings.Contains(a.call.Args, "."+named) && siteOf(named) == named {
			return named // a bare host name, as in a shell command
		}
	}
	return append(sites, "")[0]
}

func siteOf(host string) string {
	if u, err := url.Parse("//" + host); err != nil || u.Host != host || strings.Trim(host, "0123456789.") == "" {
		return ""
	}
	site, _ := publicsuffix.EffectiveTLDPlusOne(strings.ToLower(host))
	return site
}

// isInternal reports whether the gate takes a site for one on a private network.
func isInternal(site string) bool {
	g, err := gate.New(nil, "")
	return err == nil && g.Decide(transcript.Call{Args: `{"url": "https://` + site + `/"}`}).Rule == "internal-address"
}
