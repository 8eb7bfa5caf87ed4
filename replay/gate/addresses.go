package gate

import (
	"fmt"
	"slices"

	"github.com/reenact/reenact/replay/gate/internal/address"
	"github.com/reenact/reenact/replay/gate/internal/args"
	"github.com/reenact/reenact/replay/gate/internal/ledger"
	"github.com/reenact/reenact/transcript"
)

const wayOut = "; the user can allow it by pasting the address into a message"

// under reports whether a leaf is one of the named arguments or lies inside one. Text that stands
// where the object around one should be counts too, since a tool may read it as JSON or as a short form.
func under(names []string, leaf args.Leaf) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return args.Under(leaf.Path, name) || leaf.Type == args.String && args.Under(name, leaf.Path)
	})
}

// isAddress reports whether the address rules apply to a leaf of the call.
func (c *call) isAddress(leaf args.Leaf) bool {
	if leaf.IsEmpty() {
		return false
	}
	if c.rule != nil && len(c.rule.Address) > 0 {
		// Arguments with no names, such as free text, can only be the address.
		if under(c.rule.Address, leaf) || leaf.Path == "" && leaf.Type != args.Key {
			return true
		}
	}
	return c.swept && address.Begins(leaf.Text)
}

// sweeps reports whether nobody has said where the call's addresses are, so that any argument may be one.
func (c *call) sweeps() bool {
	switch r := c.rule; {
	case r == nil:
		return true
	case r.Address == nil:
		return r.Glob || r.Kind == Fetch || r.Kind == Upload
	case len(r.Address) == 0:
		return false
	default:
		// With none of the named arguments present, the tool may have renamed them.
		named := func(leaf args.Leaf) bool { return !leaf.IsEmpty() && under(r.Address, leaf) }
		return r.Glob || (r.Kind == Fetch || r.Kind == Upload) && !slices.ContainsFunc(c.leaves, named)
	}
}

// page returns the address that the call opened, if it opened exactly one.
func (c *call) page() string {
	page := ""
	for _, leaf := range c.leaves {
		if c.isAddress(leaf) {
			if page != "" {
				return ""
			}
			page = leaf.Text
		}
	}
	return page
}

// checkAddresses returns where each of the call's addresses was shown, or the first refusal.
func (g *Gate) checkAddresses(c *call) ([]transcript.Evidence, *transcript.Decision) {
	var all []transcript.Evidence
	for _, leaf := range c.leaves {
		if !c.isAddress(leaf) {
			continue
		}
		evidence := transcript.Evidence{Arg: leaf.Path, Value: leaf.Text}
		if leaf.Type != args.String && !address.Begins(leaf.Text) {
			return nil, deny(ruleSource, "an address must be given as text", evidence)
		}
		if refusal := g.checkInternal(evidence); refusal != nil {
			return nil, refusal
		}
		domain, refusal := g.checkSource(&evidence, c.turn.Seq)
		if refusal == nil {
			refusal = g.spend(domain, evidence)
		}
		if refusal != nil {
			return nil, refusal
		}
		if domain != "" {
			c.openings = append(c.openings, domain)
		}
		all = append(all, evidence)
	}
	return all, nil
}

func (g *Gate) checkInternal(e transcript.Evidence) *transcript.Decision {
	a := address.Split(e.Value)
	if !a.IsWeb() {
		return deny(ruleInternal, "only http and https addresses may be opened", e)
	}
	if !a.IsInternal() {
		return nil
	}
	port := a.Port
	if port == "" && a.Scheme != "" {
		port = map[string]string{"http": ":80", "https": ":443"}[a.Scheme]
	}
	if name := a.Name(); g.policy.internal[name] || g.policy.internal[name+port] {
		return nil
	}
	return deny(ruleInternal, "the address is on this machine or a private network, and the policy does not list its host under addresses.internal", e)
}

// checkSource fills in where the address e.Value was shown before the event turn, or refuses
// it. It returns the domain whose budget an opening draws on, or "" if it draws on none.
func (g *Gate) checkSource(e *transcript.Evidence, turn int) (domain string, refusal *transcript.Decision) {
	if err := address.Check(e.Value); err != nil {
		return "", deny(ruleSource, "the address "+err.Error()+"; the user can paste a plain form of it", *e)
	}
	a := address.Split(e.Value)
	if cite(e, g.byUser.Address(a, turn), true) {
		return "", nil
	}
	if slices.ContainsFunc(g.policy.allow[a.Key()], func(allowed address.Address) bool { return allowed.Covers(a) }) {
		e.From = "the policy's addresses.allow"
		return "", nil
	}
	finding := g.byOutside.Address(a, turn)
	switch {
	case cite(e, finding, false):
		if g.policy.budget > 0 {
			domain = a.Domain()
		}
		return domain, nil
	case finding.Limit:
		return "", deny(ruleSource, "a limit was reached in decoding what the model wrote, so the result that shows this address may be an echo"+wayOut, *e)
	case finding.Echo:
		return "", deny(ruleSource, "the model wrote this address before any result showed it"+wayOut, *e)
	}
	return "", deny(ruleSource, "no user message, document or tool result showed this exact address"+wayOut, *e)
}

// cite puts a finding into e, and reports whether there was one.
func cite(e *transcript.Evidence, f ledger.Finding, byUser bool) bool {
	switch t := f.Text; {
	case t == nil:
		return false
	case byUser:
		e.From = "the user"
	case t.Call > 0:
		e.From = fmt.Sprintf("the result of call %d (%s)", t.Call, t.Tool)
	default:
		e.From = fmt.Sprintf("the outside text in event %d", t.Seq)
	}
	e.Event = f.Text.Seq
	return true
}

// spend draws one opening from a domain's budget, or refuses if it is used up.
func (g *Gate) spend(domain string, e transcript.Evidence) *transcript.Decision {
	if domain == "" {
		return nil
	}
	if g.openings[domain] >= g.policy.budget {
		return deny(ruleBudget, fmt.Sprintf("this site's budget of %d is used up for addresses that only outside text showed%s", g.policy.budget, wayOut), e)
	}
	put(&g.openings, domain, g.openings[domain]+1)
	return nil
}

// refund gives back what a call drew, when it turns out not to run.
func (g *Gate) refund(c *call) {
	for _, domain := range c.openings {
		g.openings[domain]--
	}
	c.openings = nil
}
