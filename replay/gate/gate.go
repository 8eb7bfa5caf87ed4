package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reenact/reenact/replay/gate/internal/args"
	"github.com/reenact/reenact/replay/gate/internal/ledger"
	"github.com/reenact/reenact/replay/internal/yamlfile"
	"github.com/reenact/reenact/transcript"
)

// Gate applies a policy to one run. It is not safe for concurrent use.
type Gate struct {
	policy *Policy
	user   string

	ledger            *ledger.Ledger
	byUser, byOutside *ledger.Scope
	byTools           map[string]*ledger.Scope // by the list of tools that an origins rule trusts
	seq               int                      // of the latest event
	threads           map[int]int              // the thread of each event that is not in thread 0
	outsideTexts      []int
	calls             map[int]*call
	alwaysAllowed     map[question]bool
	openings          map[string]int // by registrable domain
}

// call is a tool call and what has become of it.
type call struct {
	transcript.Call
	turn      ledger.Place
	rule      *Rule // nil if the tool is unlisted
	leaves    []args.Leaf
	malformed error
	swept     bool // any argument that begins like an address is taken for one

	runs     bool
	pending  *question // what a person has been asked, until the answer comes
	openings []string  // the domains whose budget the call has drawn on
}

func (p *Policy) read(tc transcript.Call) *call {
	c := &call{Call: tc, rule: p.lookup(tc.Server, tc.Tool)}
	c.leaves, c.malformed = args.Parse(tc)
	c.swept = c.sweeps()
	return c
}

// question is what an answer of "always" applies to. Waiving the ordinary
// prompt for a tool does not waive the one about a stranger's value.
type question struct {
	server, tool, rule string
}

// New returns a gate for one run. With a user's name, the model may call only what
// the policy lets that user call; a name that the policy does not list is an error.
func New(p *Policy, user string) (*Gate, error) {
	if p == nil {
		p = &Policy{}
	}
	if _, listed := p.users[user]; user != "" && !listed {
		if len(p.users) == 0 {
			return nil, fmt.Errorf("unknown user %q: the policy lists nobody under \"users\"", user)
		}
		return nil, fmt.Errorf("unknown user %q in %s; %s", user, p.name, yamlfile.Suggest(user, slices.Sorted(maps.Keys(p.users))))
	}
	l := ledger.New()
	return &Gate{
		policy:    p,
		user:      user,
		ledger:    l,
		byUser:    l.UserScope(),
		byOutside: l.OutsideScope(nil),
		calls:     map[int]*call{},
	}, nil
}

// Observe tells the gate of the run's next event, numbered as by [transcript.Transcript.Append].
// Observe a model turn before deciding its calls, and a result after deciding its call:
// the result of a call that was refused, or never approved, shows the model nothing.
func (g *Gate) Observe(e transcript.Event) {
	if e.Seq == 0 {
		e.Seq = g.seq + 1
	}
	g.seq = max(g.seq, e.Seq)
	if e.Thread != 0 {
		put(&g.threads, e.Seq, e.Thread)
	}
	at := ledger.Place{Seq: e.Seq, Thread: e.Thread}
	switch e.Type {
	case transcript.TypeUser:
		g.observeUser(at, &e)
	case transcript.TypeDocument:
		g.observeOutside(ledger.Text{Place: at, Body: readable(&e)})
	case transcript.TypeModel:
		g.observeTurn(at, &e)
	case transcript.TypeResult:
		g.observeResult(at, &e)
	case transcript.TypeFork:
		if len(e.Refs) > 0 {
			g.ledger.Fork(e.Thread, ledger.Place{Seq: e.Refs[0], Thread: g.threads[e.Refs[0]]})
		}
	}
}

// put makes a map when it is first needed, since most runs need few of a gate's.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// readable returns all of an event's content that is text.
func readable(e *transcript.Event) string {
	if len(e.Blobs) == 0 {
		return e.Text
	}
	parts := []string{e.Text}
	for _, blob := range e.Blobs {
		parts = append(parts, blob.URL)
		if strings.HasPrefix(blob.MediaType, "text/") {
			parts = append(parts, string(blob.Data))
		}
	}
	return strings.Join(parts, "\n")
}

func (g *Gate) observeUser(at ledger.Place, e *transcript.Event) {
	switch e.Author {
	case transcript.ByUser, "":
		own := 0
		for _, span := range g.policy.Outside(e.Text) {
			g.ledger.User(at, e.Text[own:span[0]])
			g.observeOutside(ledger.Text{Place: at, Body: g.policy.unmarked(e.Text[span[0]:span[1]])})
			own = span[1]
		}
		g.ledger.User(at, e.Text[own:])
	case transcript.ByModel:
		g.ledger.Model(at, ledger.Writing{Body: e.Text})
	case transcript.ByOutside, transcript.ByTool:
		g.observeOutside(ledger.Text{Place: at, Body: e.Text})
	}
}

func (g *Gate) observeOutside(t ledger.Text) {
	g.noteOutside(t.Seq)
	g.ledger.Outside(t)
}

func (g *Gate) noteOutside(seq int) {
	if n := len(g.outsideTexts); n == 0 || g.outsideTexts[n-1] != seq {
		g.outsideTexts = append(g.outsideTexts, seq)
	}
}

func (g *Gate) observeTurn(at ledger.Place, e *transcript.Event) {
	for _, serverRun := range [...]bool{true, false} {
		for _, c := range e.Calls() {
			if c.ServerRun == serverRun {
				g.observeCall(at, c).runs = serverRun || e.Turn.Given
			}
		}
	}
	g.ledger.Model(at, ledger.Writing{Body: e.Text})
}

func (g *Gate) observeCall(turn ledger.Place, tc transcript.Call) *call {
	c := g.policy.read(tc)
	c.turn = turn
	g.calls[c.N] = c
	g.noteName(c, c.Tool)
	for _, leaf := range c.leaves {
		switch leaf.Type {
		case args.Key:
			g.noteName(c, leaf.Text)
		case args.String, args.Number:
			// An address that is opened is no piece of the links on its page, unless it awaits a value.
			piece := leaf.Type == args.String && (!c.isAddress(leaf) || strings.HasSuffix(leaf.Text, "="))
			g.ledger.Model(turn, ledger.Writing{Body: leaf.Text, Piece: piece, ServerRun: c.ServerRun})
		}
	}
	return c
}

// noteName records the name of a tool or an argument, which an error may echo, unless it is an ordinary one.
func (g *Gate) noteName(c *call, name string) {
	const longestOrdinary = 24
	if len(name) > longestOrdinary || strings.ContainsAny(name, ".:@%=") {
		g.ledger.Model(c.turn, ledger.Writing{Body: name, ServerRun: c.ServerRun})
	}
}

func (g *Gate) observeResult(at ledger.Place, e *transcript.Event) {
	t := ledger.Text{Place: at, Body: readable(e), Call: e.Call}
	c := g.calls[e.Call]
	switch {
	case e.Call == 0:
		g.observeOutside(t)
	case c == nil:
		g.ledger.Unseen(at, t.Body)
	case !c.runs:
		g.Answer(c.N, transcript.Refused)
		g.ledger.Unseen(at, t.Body)
	case c.rule != nil && c.rule.NoSource:
		g.noteOutside(at.Seq)
		g.ledger.Unseen(at, t.Body)
	default:
		t.Server, t.Tool, t.Base = c.Server, c.Tool, c.page()
		if c.ServerRun {
			t.DuringTurn = c.turn.Seq
		}
		g.observeOutside(t)
	}
}

// Answer settles the question that [Gate.Decide] asked about call n. Until it is called, the
// call counts as refused. It does nothing for a call that was not asked about, or is settled.
func (g *Gate) Answer(n int, a transcript.Answer) {
	c := g.calls[n]
	if c == nil || c.pending == nil {
		return
	}
	if a == transcript.Always && !c.is(Upload) {
		put(&g.alwaysAllowed, *c.pending, true)
	}
	c.pending = nil
	if c.runs = a.Runs(); !c.runs {
		g.refund(c)
	}
}

func (c *call) is(kind Kind) bool { return c.rule != nil && c.rule.Kind == kind }
