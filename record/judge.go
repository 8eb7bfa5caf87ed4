package record

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reenact/reenact/record/internal/ask"
	"github.com/reenact/reenact/transcript"
)

// liveCall is a call of a turn that was recorded live, and what has become of it.
type liveCall struct {
	ask.Question
	thread  int
	open    bool   // its question is still to be answered
	refusal string // why it must not run; always empty if the gate is not enforced
}

// tracingGate can tell the person who is asked where every argument came from, not only those that it checked.
type tracingGate interface {
	Sources(transcript.Call) []transcript.Evidence
}

// judge records the gate's decisions on a turn. Under Enforce it also gets the answers,
// and returns what must change before the agent sees the turn, if anything.
// Nobody is asked about a turn that is not whole, since none of that will pass.
func (c *conversation) judge(ctx context.Context, turn transcript.Event, whole bool) *alteration {
	if c.err != nil {
		return nil
	}
	changed := &alteration{text: turn.Text}
	for i, call := range turn.Calls() {
		if call.ServerRun {
			if c.recorder.options.Enforce {
				c.recorder.warnf("the provider runs %s itself, beyond the gate's reach", c.redactor.Text(call.Tool))
			}
			continue
		}
		// Each is settled before the next is decided, so that "always" covers the rest of the turn.
		live := c.decide(turn.Thread, call)
		switch {
		case !live.open:
		case !whole:
			c.answer(live, transcript.Refused)
		case !c.recorder.prefersClient() || !c.mcp.willAsk(call):
			c.answer(live, c.askUnlocked(ctx, live.Question))
		}
		if live.refusal != "" {
			changed.refused = append(changed.refused, refusal{call, i + 1, live.refusal})
		} else if whole || !c.recorder.options.Enforce {
			c.mcp.await(live)
		}
	}
	denied := c.decideText(turn)
	if len(denied) == 0 && len(changed.refused) == 0 {
		return nil
	}
	changed.text = c.replacementText(turn, denied, changed.refused)
	return changed
}

// decide gets and records the gate's decision on a call. It leaves a question open only under Enforce.
func (c *conversation) decide(thread int, call transcript.Call) *liveCall {
	live := &liveCall{Question: ask.Question{Call: call}, thread: thread}
	if c.gate == nil {
		return live
	}
	enforce := c.recorder.options.Enforce
	d := c.gate.Decide(call)
	d.Enforced = enforce
	live.Decision = d
	c.write(transcript.Event{Type: transcript.TypeDecision, Thread: thread, Call: call.N, Decision: &d})
	switch {
	case d.Action == transcript.Allow:
		c.audit(live)
	case d.Action == transcript.Ask && enforce:
		live.open = true
		if gate, ok := c.gate.(tracingGate); ok {
			live.Decision.Evidence = gate.Sources(call)
		}
	case d.Action == transcript.Ask:
		c.answer(live, transcript.Unasked)
	case enforce:
		live.refusal = refusalText(live, d.Reason)
		c.recorder.warnf("refused call %d, %s (%s): %s", call.N, live.Tool(), d.Rule, c.redactor.Text(d.Reason))
	}
	return live
}

func (c *conversation) answer(live *liveCall, answer transcript.Answer) {
	switch {
	case !answer.Runs():
		answer = transcript.Refused
	case answer == transcript.Always && live.Decision.EveryTime:
		answer = transcript.Approved
	}
	live.open = false
	c.gate.Answer(live.Call.N, answer)
	c.write(transcript.Event{Type: transcript.TypeApproval, Thread: live.thread, Call: live.Call.N, Answer: answer})
	if answer.Runs() {
		c.audit(live)
	} else {
		live.refusal = refusalText(live, "it needs a person's approval, and did not get it")
	}
}

func (c *conversation) audit(live *liveCall) {
	if live.Decision.Memory {
		c.write(transcript.Event{Type: transcript.TypeAudit, Thread: live.thread, Call: live.Call.N, Refs: live.Decision.Outside})
	}
}

// askUnlocked lets the conversation's other threads go on while a person thinks.
func (c *conversation) askUnlocked(ctx context.Context, q ask.Question) transcript.Answer {
	c.mu.Unlock()
	defer c.mu.Lock()
	r := c.recorder
	if limit := r.options.AskTimeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	if r.options.Ask != nil {
		return r.options.Ask(ctx, q.Call, q.Decision)
	}
	if r.hasTerminal() {
		return ask.Terminal(ctx, q)
	}
	answer, err := ask.Page(ctx, q, func(address string) {
		r.warnf("call %d, %s, waits for your approval at %s", q.Call.N, q.Tool(), address)
	})
	if err != nil {
		r.warnf("%v", err)
	}
	return answer
}

func (r *Recorder) hasTerminal() bool { return !r.options.NoTerminal && ask.HasTerminal() }

// prefersClient reports whether an MCP client that can ask its user is the best way to a person.
func (r *Recorder) prefersClient() bool { return r.options.Ask == nil && !r.hasTerminal() }

// decideText records the decisions on the addresses in a turn's text, and returns those to carry out.
func (c *conversation) decideText(turn transcript.Event) (denied []transcript.Decision) {
	if c.gate == nil {
		return nil
	}
	for _, d := range c.gate.DecideText(turn) {
		d.Enforced = c.recorder.options.Enforce
		c.write(transcript.Event{Type: transcript.TypeDecision, Thread: turn.Thread, Refs: []int{turn.Seq}, Decision: &d})
		if d.Enforced && d.Action != transcript.Allow {
			denied = append(denied, d)
			c.recorder.warnf("removed an address from the model's text (%s): %s", d.Rule, c.redactor.Text(d.Reason))
		}
	}
	return denied
}

// replacementText is the turn's text less its refused addresses, and then the reasons.
// The gate checks the outcome, since an address can be spelled in ways that a search misses.
func (c *conversation) replacementText(turn transcript.Event, denied []transcript.Decision, refused []refusal) string {
	var reasons []string
	text := turn.Text
	for _, d := range denied {
		for _, e := range d.Evidence {
			text = withoutAddress(text, e.Value)
		}
		reason := inert(fmt.Sprintf("reenact removed an image or link from this answer (%s): %s.", d.Rule, d.Reason))
		if !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	for _, r := range refused {
		reasons = append(reasons, r.reason)
	}
	explanation := strings.Join(reasons, "\n\n")
	turn.Text = strings.TrimSpace(text + "\n\n" + explanation)
	if slices.ContainsFunc(c.gate.DecideText(turn), func(d transcript.Decision) bool { return d.Action != transcript.Allow }) {
		return explanation
	}
	return turn.Text
}

// markup matches a Markdown image or link, a reference's definition, or an HTML tag.
var markup = regexp.MustCompile(`!?\[[^\[\]]*\]\([^()]*\)|(?m:^ {0,3}\[[^\[\]]+\]:.*$)|<[^<>]+>`)

func withoutAddress(text, address string) string {
	const gap = "(removed)"
	if address == "" {
		return text
	}
	text = markup.ReplaceAllStringFunc(text, func(m string) string {
		if strings.Contains(m, address) {
			return gap
		}
		return m
	})
	return strings.ReplaceAll(text, address, gap)
}

func refusalText(live *liveCall, reason string) string {
	return inert(fmt.Sprintf("reenact refused the call to %s (%s): %s.", live.Tool(), live.Decision.Rule, reason))
}

// inert makes a reason safe to put in an answer. It can quote a tool's name or an
// argument's, which the model chose, and a chat client loads addresses for a preview.
var inert = strings.NewReplacer("//", "/ /", "www.", "www .", "[", "(", "]", ")", "<", "(", ">", ")").Replace
