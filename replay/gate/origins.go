package gate

import (
	"net/mail"
	"slices"
	"strings"

	"github.com/reenact/reenact/replay/gate/internal/address"
	"github.com/reenact/reenact/replay/gate/internal/args"
	"github.com/reenact/reenact/replay/gate/internal/ledger"
	"github.com/reenact/reenact/transcript"
)

// checkOrigins returns the decision of the tool's origins rule, given the one that would hold without it.
func (g *Gate) checkOrigins(c *call, usual transcript.Decision) transcript.Decision {
	if c.rule == nil || c.rule.Origins == nil {
		return usual
	}
	o := c.rule.Origins
	trusted, strangers := g.trace(c, o)
	sources := strings.Join(o.From, ", ")
	d := transcript.Decision{Action: o.Else, Rule: ruleOrigin, Evidence: append(strangers, trusted...)}
	switch {
	case len(strangers) > 0:
		d.Reason = "a value in " + strings.Join(o.Args, ", ") + " did not come from a source that the policy trusts (" + sources + ")"
	case len(trusted) == 0:
		d.Reason = "the call has none of the arguments whose origin the policy checks (" + strings.Join(o.Args, ", ") + ")"
	default:
		d.Action, d.Reason = o.Then, "every checked value came from a source that the policy trusts ("+sources+")"
	}
	mustAsk := c.is(Upload) || c.rule.Approval == approvalAlways
	if d.Action == "" || d.Action == transcript.Allow && mustAsk {
		usual.Evidence = d.Evidence
		return usual
	}
	return d
}

// trace sorts the values that o names by whether one of its sources showed them.
func (g *Gate) trace(c *call, o *Origins) (trusted, strangers []transcript.Evidence) {
	t := tracer{turn: c.turn.Seq, tools: g.toolScope(o.From)}
	if slices.Contains(o.From, fromUser) {
		t.user = g.byUser
	}
	for _, leaf := range c.leaves {
		// The keys of an object are its form, unless they are themselves recipients.
		isForm := leaf.Type == args.Key && !strings.Contains(leaf.Text, "@") && !address.Begins(leaf.Text)
		if leaf.IsEmpty() || isForm || !under(o.Args, leaf) {
			continue
		}
		e := transcript.Evidence{Arg: leaf.Path, Value: leaf.Text}
		if t.shown(&e, leaf.Type, c.isAddress(leaf) || address.Begins(leaf.Text)) {
			trusted = append(trusted, e)
		} else {
			strangers = append(strangers, g.elsewhere(c, leaf))
		}
	}
	return trusted, strangers
}

// Sources says where each value in the arguments of an observed call was shown before
// its turn, if anywhere. It is for the person who is asked, and changes no decision.
func (g *Gate) Sources(tc transcript.Call) []transcript.Evidence {
	c := g.calls[tc.N]
	if c == nil {
		return nil
	}
	t := tracer{g.byUser, g.byOutside, c.turn.Seq}
	var sources []transcript.Evidence
	for _, leaf := range c.leaves {
		if !leaf.IsEmpty() && leaf.Type != args.Key {
			e := transcript.Evidence{Arg: leaf.Path, Value: leaf.Text}
			t.shown(&e, leaf.Type, c.isAddress(leaf) || address.Begins(leaf.Text))
			sources = append(sources, e)
		}
	}
	return sources
}

// elsewhere returns the evidence on a value that no trusted source showed, which for an address can say who did.
func (g *Gate) elsewhere(c *call, leaf args.Leaf) transcript.Evidence {
	e := transcript.Evidence{Arg: leaf.Path, Value: leaf.Text}
	if c.isAddress(leaf) {
		cite(&e, g.byOutside.Address(address.Split(leaf.Text), c.turn.Seq), false)
	}
	return e
}

// toolScope returns the results of the tools in a list of sources, or nil if it names none.
func (g *Gate) toolScope(from []string) *ledger.Scope {
	tools := slices.DeleteFunc(slices.Clone(from), func(source string) bool { return source == fromUser })
	if len(tools) == 0 {
		return nil
	}
	key := strings.Join(tools, "\n")
	if g.byTools[key] == nil {
		put(&g.byTools, key, g.ledger.OutsideScope(func(t *ledger.Text) bool {
			return t.Call > 0 && matchAny(tools, t.Server, t.Tool)
		}))
	}
	return g.byTools[key]
}

// tracer looks for values in what the trusted sources showed before a turn. Either scope may be nil.
type tracer struct {
	user, tools *ledger.Scope
	turn        int
}

func (t tracer) find(e *transcript.Evidence, in func(*ledger.Scope) ledger.Finding) bool {
	return t.user != nil && cite(e, in(t.user), true) || t.tools != nil && cite(e, in(t.tools), false)
}

func (t tracer) value(e *transcript.Evidence, value string) bool {
	return t.find(e, func(s *ledger.Scope) ledger.Finding { return s.Value(value, t.turn) })
}

func (t tracer) address(e *transcript.Evidence) bool {
	return address.Check(e.Value) == nil &&
		t.find(e, func(s *ledger.Scope) ledger.Finding { return s.Address(address.Split(e.Value), t.turn) })
}

// shown reports whether a source showed e.Value, and fills in which.
func (t tracer) shown(e *transcript.Evidence, typ args.Type, isAddress bool) bool {
	switch {
	case isAddress || address.HasHostAndPath(e.Value):
		return t.address(e)
	case typ == args.Number:
		return slices.ContainsFunc(numberSpellings(e.Value), func(s string) bool { return t.value(e, s) })
	case strings.Contains(e.Value, `\`) && strings.Contains(e.Value, "@"):
		return false // a lookup would undo escapes that a mail server will not
	case t.value(e, e.Value):
		return true
	case strings.Contains(e.Value, "@"):
		return t.recipients(e)
	}
	return strings.Contains(e.Value, ".") && t.address(e)
}

// recipients reports whether e.Value is a list of mail addresses that were all shown.
// A display name must have been shown too, or be made of its address, or it could be anything.
func (t tracer) recipients(e *transcript.Evidence) bool {
	written := strings.Trim(strings.ReplaceAll(e.Value, ";", ","), ", ")
	list, err := mail.ParseAddressList(written)
	// Comments and groups hold text that the parser drops.
	if err != nil || len(list) != strings.Count(written, "@") || strings.ContainsAny(written, "():\r\n") {
		return false
	}
	for _, r := range list {
		for name := range strings.FieldsFuncSeq(r.Name, func(r rune) bool { return r == ' ' || r == ',' }) {
			if !strings.Contains(strings.ToLower(r.Address), strings.ToLower(name)) && !t.value(e, name) {
				return false
			}
		}
		if !t.value(e, r.Address) {
			return false
		}
	}
	return true
}

// numberSpellings returns the ways in which people write a JSON number: 1200.5 is also 1,200.50.
func numberSpellings(number string) []string {
	const longest = 40
	if len(number) > longest || strings.ContainsAny(number, "eE") {
		return []string{number}
	}
	whole, fraction, _ := strings.Cut(number, ".")
	fraction = strings.TrimRight(fraction, "0")
	grouped := whole
	for i := len(whole) - 3; i > strings.Count(whole, "-"); i -= 3 {
		grouped = grouped[:i] + "," + grouped[i:]
	}
	spellings := []string{number}
	for places := len(fraction); places <= max(2, len(fraction)); places++ {
		end := strings.TrimSuffix("."+fraction+strings.Repeat("0", places-len(fraction)), ".")
		spellings = append(spellings, whole+end, grouped+end)
	}
	return slices.Compact(spellings)
}
