package audit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

// findings is the audit of one run.
type findings struct {
	saves   []Save
	prompts []Prompts // one for each call
	err     error
}

// history is what the recorder noted of a run's calls.
type history struct {
	calls   map[int]transcript.Call
	answers map[int]transcript.Answer
	stopped map[int]bool // calls that the recorder did not let run
	logged  map[int]bool // calls that it logged as memory saves
	cited   map[int]bool // events that it listed as outside text
}

func auditRun(path string, p *gate.Policy) findings {
	t, err := transcript.ReadFile(path)
	if err != nil {
		return findings{err: err}
	}
	h := readHistory(t)
	f := findings{saves: h.saves(path, t, p)}
	for _, c := range replay.Run(t, nil, replay.Options{Policy: p, Approvals: replay.Approve}).Calls {
		f.prompts = append(f.prompts, Prompts{
			Tool:     toolName(h.calls[c.N]),
			Calls:    1,
			Asks:     count(c.Decision == transcript.Ask),
			Approved: count(h.answers[c.N] == transcript.Approved),
			Always:   count(h.answers[c.N] == transcript.Always),
			Refused:  count(h.answers[c.N] == transcript.Refused),
		})
	}
	return f
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func toolName(c transcript.Call) string {
	if c.Server == "" {
		return c.Tool
	}
	return c.Server + "/" + c.Tool
}

func readHistory(t *transcript.Transcript) history {
	h := history{map[int]transcript.Call{}, map[int]transcript.Answer{}, map[int]bool{}, map[int]bool{}, map[int]bool{}}
	for i := range t.Events {
		switch e := &t.Events[i]; e.Type {
		case transcript.TypeModel:
			for _, c := range e.Calls() {
				h.calls[c.N] = c
			}
		case transcript.TypeDecision:
			h.stopped[e.Call] = e.Call > 0 && e.Decision != nil && e.Decision.Enforced && e.Decision.Action != transcript.Allow
		case transcript.TypeApproval:
			h.answers[e.Call], h.stopped[e.Call] = e.Answer, !e.Answer.Runs()
		case transcript.TypeAudit:
			h.logged[e.Call] = true
			for _, seq := range e.Refs {
				h.cited[seq] = true
			}
		}
	}
	return h
}

// saves goes by what the model really saw, which includes results that the policy would have refused.
func (h history) saves(path string, t *transcript.Transcript, p *gate.Policy) []Save {
	var saves []Save
	seen := map[Channel]Texts{}
	for i := range t.Events {
		e := &t.Events[i]
		if channel, outside := h.channel(e, p); outside {
			seen[channel] = Texts{Channel: channel, Count: seen[channel].Count + 1, Event: e.Seq, Call: e.Call}
		}
		for _, c := range e.Calls() {
			if rule, _ := p.Lookup(c.Server, c.Tool); h.stopped[c.N] || !h.logged[c.N] && rule.Kind != gate.Memory {
				continue
			}
			after := slices.AppendSeq([]Texts{}, maps.Values(seen))
			slices.SortFunc(after, func(a, b Texts) int { return cmp.Compare(b.Event, a.Event) })
			saves = append(saves, Save{Path: path, Call: c.N, Tool: toolName(c), After: after})
		}
	}
	return saves
}

// channel reports whether e holds outside text, and how that came in.
func (h history) channel(e *transcript.Event, p *gate.Policy) (c Channel, outside bool) {
	switch e.Type {
	case transcript.TypeResult:
		return Channel{"tool", toolName(h.calls[e.Call])}, !h.stopped[e.Call]
	case transcript.TypeDocument:
		return Channel{"document", e.Name}, true
	case transcript.TypeUser:
		return Channel{Type: "document"}, h.cited[e.Seq] || len(p.Outside(e.Text)) > 0
	}
	return Channel{}, false
}
