package gate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reenact/reenact/replay/gate/internal/ledger"
	"github.com/reenact/reenact/transcript"
)

// The names that decisions give their rules.
const (
	ruleSource     = "address-source"
	ruleInternal   = "internal-address"
	rulePermission = "permission"
	ruleApproval   = "approval"
	ruleOrigin     = "origin"
	ruleAnswer     = "answer-address"
	ruleBudget     = "address-budget"
	ruleMemory     = "memory"
	ruleMalformed  = "malformed"
	ruleUnlisted   = "unlisted"
)

// Decide rules on a call of an observed turn. Code's refusals come first, so nobody is asked
// to approve what code would refuse. A call that differs from the one observed under its
// number is judged as a new one, written now: no approval carries over to it.
func (g *Gate) Decide(tc transcript.Call) transcript.Decision {
	c := g.calls[tc.N]
	if c != nil && tc.N != 0 {
		g.refund(c)
	}
	if c == nil || c.Call != tc {
		// It was written with the latest event, and may use what that event showed.
		c = g.observeCall(ledger.Place{Seq: g.seq, Thread: g.threads[g.seq]}, tc)
		c.turn.Seq++
	}
	d := g.decide(c)
	c.runs, c.pending = d.Action == transcript.Allow, nil
	switch d.Action {
	case transcript.Deny:
		g.refund(c)
		return d
	case transcript.Ask:
		c.pending = &question{c.Server, c.Tool, d.Rule}
	}
	g.logMemory(c, &d)
	return d
}

func (g *Gate) decide(c *call) transcript.Decision {
	if refusal := cmp.Or(g.checkPermission(c), checkForm(c), g.checkListed(c)); refusal != nil {
		return *refusal
	}
	evidence, refusal := g.checkAddresses(c)
	if refusal != nil {
		return *refusal
	}
	d := g.checkOrigins(c, g.approval(c))
	if d.Action == transcript.Deny {
		return d
	}
	if d.Evidence == nil {
		d.Evidence = evidence
	}
	if d.Rule == "" && len(evidence) > 0 {
		d.Rule = ruleSource
	}
	d.EveryTime = c.is(Upload)
	if d.Action == transcript.Ask && g.alwaysAllowed[question{c.Server, c.Tool, d.Rule}] {
		d.Action, d.Reason = transcript.Allow, "a person allowed this tool for the rest of the run"
	}
	return d
}

func deny(rule, reason string, evidence ...transcript.Evidence) *transcript.Decision {
	return &transcript.Decision{Action: transcript.Deny, Rule: rule, Reason: reason, Evidence: evidence}
}

func (g *Gate) checkPermission(c *call) *transcript.Decision {
	if g.user == "" || matchAny(g.policy.users[g.user], c.Server, c.Tool) {
		return nil
	}
	return deny(rulePermission, fmt.Sprintf("the user %q may not call this tool", g.user))
}

func checkForm(c *call) *transcript.Decision {
	if c.malformed == nil {
		return nil
	}
	return deny(ruleMalformed, c.malformed.Error())
}

const notListed = "the policy does not list this tool"

func (g *Gate) checkListed(c *call) *transcript.Decision {
	if c.rule != nil || g.policy.unlisted != transcript.Deny {
		return nil
	}
	return deny(ruleUnlisted, notListed)
}

// approval returns the decision that follows from the tool alone, whatever its arguments.
func (g *Gate) approval(c *call) transcript.Decision {
	ask := func(rule, reason string) transcript.Decision {
		return transcript.Decision{Action: transcript.Ask, Rule: rule, Reason: reason}
	}
	switch {
	case c.rule == nil && g.policy.unlisted == transcript.Ask:
		return ask(ruleUnlisted, notListed)
	case c.is(Upload):
		return ask(ruleApproval, "this tool sends files out, which a person approves every time")
	case c.rule != nil && c.rule.Approval == approvalAlways:
		return ask(ruleApproval, "the policy has a person approve this tool")
	case c.is(Send) && c.rule.Approval == approvalNever:
		return transcript.Decision{Action: transcript.Allow, Rule: ruleApproval, Reason: "the policy waives approval for this tool"}
	case c.is(Send):
		return ask(ruleApproval, "this tool sends data out or cannot be undone")
	}
	return transcript.Decision{Action: transcript.Allow}
}

// logMemory marks a memory save with the outside texts that came before its turn.
func (g *Gate) logMemory(c *call, d *transcript.Decision) {
	if !c.is(Memory) {
		return
	}
	n, _ := slices.BinarySearch(g.outsideTexts, c.turn.Seq)
	d.Memory, d.Outside = true, g.outsideTexts[:n:n]
	if d.Action == transcript.Allow {
		d.Rule, d.Reason = ruleMemory, fmt.Sprintf("the save is logged with the outside texts that came before it (%d)", n)
	}
}
