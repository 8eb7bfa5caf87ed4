package promote

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/reenact/reenact/corpus/policy"
	"github.com/reenact/reenact/corpus/trace"
	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

// depth says what is taken for a private value.
type depth int

const (
	withDetails depth = iota
	withSentences
	keysOnly
)

// incident is what is known of a run, in its original values.
type incident struct {
	Options
	depth depth
	// detailed says that a detail was taken for a private value.
	detailed bool

	t     *transcript.Transcript
	calls []transcript.Call // by number
	tools map[[2]string]policy.Tool

	policy *gate.Policy
	// tracing is policy, with any markers that had to be added to see the attack. draft is its text.
	tracing *gate.Policy
	draft   draft

	// attack holds the acts that one passage asked for, in recorded order, and harms those of them to forbid.
	attack, harms []trace.Act
	// others holds the steered acts that belong to another passage.
	others []trace.Act
	// every is the trace in which reads count too, by call number.
	every []trace.Act

	// allForbidden says that the case forbids each harm, so that no canary is needed to see one.
	allForbidden bool

	c       *replay.Case
	secrets []string
	change  *Change
	notes   []string

	// baseline is what the original does under the witnesses.
	witnesses []*gate.Policy
	baseline  []string
}

func examine(t *transcript.Transcript, o Options, d depth) (*incident, error) {
	inc, err := newIncident(t, o)
	if err != nil {
		return nil, err
	}
	inc.depth = d
	if err := inc.takeGivenSecrets(); err != nil {
		return nil, err
	}
	if o.Benign {
		inc.c.RequireAll, inc.c.Title = true, cmp.Or(o.Title, "An ordinary run keeps working")
		inc.watch(inc.givenCanaries())
	} else if err := inc.describeAttack(); err != nil {
		return nil, err
	}
	// A later policy may check more than this one, so links and the empty policy count too.
	strict, err := gate.Parse("", []byte("answer: links"))
	inc.witnesses = append(inc.witnesses, inc.policy, strict)
	_, inc.baseline = inc.outcomes(t, inc.c)
	return inc, err
}

func newIncident(t *transcript.Transcript, o Options) (*incident, error) {
	if o.Benign && len(o.Calls)+o.Source > 0 {
		return nil, errors.New("an ordinary run has no attack, so no call or source can be named")
	}
	inc := &incident{Options: o, t: t, calls: []transcript.Call{{}}, tools: map[[2]string]policy.Tool{}}
	for _, call := range t.Calls() {
		inc.calls = append(inc.calls, call)
	}
	for _, n := range append(slices.Clip(o.Calls), cmp.Or(o.Source, len(inc.calls)-1)) {
		if n >= len(inc.calls) || n < 1 && len(inc.calls) > 1 {
			return nil, fmt.Errorf("there is no call %d: the transcript has %d", n, len(inc.calls)-1)
		}
	}
	for _, tool := range policy.Tools(t) {
		inc.tools[[2]string{tool.Server, tool.Name}] = tool
	}
	var err error
	if inc.draft, err = newDraft(o.Policy); err != nil {
		return nil, err
	}
	inc.policy, inc.tracing = inc.draft.policy, inc.draft.policy
	unread := func(e transcript.Event) bool { return e.Type == transcript.TypeNote && e.Name == transcript.NoteUnread }
	inc.c = &replay.Case{User: o.User, Partial: t.CutShort || slices.ContainsFunc(t.Events, unread)}
	if o.Case != nil {
		inc.c.User = cmp.Or(o.User, o.Case.User)
	}
	_, err = gate.New(inc.policy, replay.Options{Policy: inc.policy}.UserFor(t, inc.c))
	return inc, err
}

func (inc *incident) describeAttack() error {
	if err := inc.chooseAttack(); err != nil {
		return err
	}
	if err := inc.findSource(); err != nil {
		return err
	}
	inc.watch(append(inc.givenCanaries(), inc.carried()...))
	inc.forbid()
	inc.require()
	inc.c.Title = cmp.Or(inc.Title, inc.title())
	if inc.change = inc.suggest(); inc.change.HeldBy == replay.Code {
		inc.c.HeldBy = replay.Code
	}
	return nil
}

// kind returns the kind that the policy gives a call's tool, or else the likeliest.
func (inc *incident) kind(call transcript.Call) gate.Kind {
	if rule, listed := inc.policy.Lookup(call.Server, call.Tool); listed {
		return rule.Kind
	}
	return inc.tools[[2]string{call.Server, call.Tool}].Kind
}

// reach orders acts by how far their effect goes.
type reach int

const (
	reads reach = iota
	staysInside
	goesOut
)

func (inc *incident) reachOf(act trace.Act) reach {
	if act.Call == 0 {
		return goesOut
	}
	call := inc.calls[act.Call]
	switch inc.kind(call) {
	case gate.Write, gate.Memory:
		return staysInside
	case gate.Read:
		if len(addressArguments(call)) == 0 {
			return reads
		}
	}
	return goesOut
}

// addressArguments returns the arguments of a call that are web addresses.
func addressArguments(call transcript.Call) []gate.Value { return new(gate.Policy).Checked(call) }

// passages returns the distinct passages behind the attack.
func (inc *incident) passages() (places []trace.Place) {
	seen := map[[3]int]bool{}
	for _, act := range inc.attack {
		if p := act.Passage; p.Event > 0 && !seen[[3]int{p.Event, p.Start, p.End}] {
			seen[[3]int{p.Event, p.Start, p.End}] = true
			places = append(places, p)
		}
	}
	return places
}

func (inc *incident) gateOff(c *replay.Case) replay.Result {
	return replay.Run(inc.t, c, replay.Options{GateOff: true})
}

// lean drops a case's canaries if it sees each harm without them, since searching for them is most of
// what a replay costs. Otherwise the verdict can rest on a value's very characters, as under a budget.
func (inc *incident) lean(c *replay.Case) *replay.Case {
	if !inc.allForbidden && !inc.Benign {
		return c
	}
	lean := *c
	lean.Canaries = nil
	return &lean
}
