// Package scrub makes a copy of a transcript that is safe to commit.
//
// [Swapper] replaces known values wherever and however they occur, and proves that none is left.
// [Stub] removes the text that a replay does not depend on, for the secrets that nobody knows of.
package scrub

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reenact/reenact/transcript"
)

// Clone returns a copy of t that shares nothing which this package changes in place.
func Clone(t *transcript.Transcript) *transcript.Transcript {
	c := *t
	c.Header.Labels, c.Events = maps.Clone(t.Header.Labels), slices.Clone(t.Events)
	for i := range c.Events {
		e := &c.Events[i]
		e.Blobs, e.Tools, e.Turn, e.Decision = slices.Clone(e.Blobs), slices.Clone(e.Tools), copyOf(e.Turn), copyOf(e.Decision)
		if e.Decision != nil {
			e.Decision.Evidence = slices.Clone(e.Decision.Evidence)
		}
		if turn := e.Turn; turn != nil {
			turn.Calls, turn.Reasoning, turn.Response = slices.Clone(turn.Calls), slices.Clone(turn.Reasoning), copyOf(turn.Response)
			if turn.Response != nil {
				turn.Response.Headers = slices.Clone(turn.Response.Headers)
			}
		}
	}
	return &c
}

func copyOf[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

// editor passes every text of a transcript through a function, until that fails.
type editor struct {
	edit  func(string) (string, error)
	event int // 0 for the header
	err   error
}

func editAll(t *transcript.Transcript, edit func(string) (string, error)) error {
	ed := editor{edit: edit}
	ed.header(&t.Header)
	for i := range t.Events {
		ed.event = i + 1
		ed.fields(&t.Events[i])
	}
	return ed.err
}

func (ed *editor) text(name string, texts ...*string) {
	for _, text := range texts {
		if *text == "" || ed.err != nil {
			continue
		}
		edited, err := ed.edit(*text)
		switch {
		case err == nil:
			*text = edited
		case ed.event == 0:
			ed.err = fmt.Errorf("the header's %s: %w", name, err)
		default:
			ed.err = fmt.Errorf("the %s of event %d: %w", name, ed.event, err)
		}
	}
}

func (ed *editor) bytes(name string, data *[]byte) {
	text := string(*data)
	if ed.text(name, &text); text != string(*data) {
		*data = []byte(text)
	}
}

func (ed *editor) header(h *transcript.Header) {
	ed.text("fields", &h.ID, &h.Model, &h.User, &h.Origin)
	for _, key := range slices.Sorted(maps.Keys(h.Labels)) {
		value := h.Labels[key]
		delete(h.Labels, key)
		ed.text("labels", &key, &value)
		h.Labels[key] = value
	}
}

func (ed *editor) fields(e *transcript.Event) {
	ed.text("text", &e.Text)
	ed.text("name", &e.Name, (*string)(&e.Type), (*string)(&e.Author), (*string)(&e.Answer))
	ed.bytes("record", &e.Unknown)
	for i := range e.Blobs {
		ed.text("attachment", &e.Blobs[i].MediaType, &e.Blobs[i].URL)
		ed.bytes("attachment", &e.Blobs[i].Data)
	}
	for i := range e.Tools {
		tool := &e.Tools[i]
		ed.text("tool definitions", &tool.Name, &tool.Server, &tool.Description, &tool.Schema, &tool.Annotations)
	}
	if d := e.Decision; d != nil {
		ed.text("decision", (*string)(&d.Action), &d.Rule, &d.Reason)
		for i := range d.Evidence {
			ed.text("decision", &d.Evidence[i].Arg, &d.Evidence[i].Value, &d.Evidence[i].From)
		}
	}
	if e.Turn != nil {
		ed.turn(e.Turn)
	}
}

func (ed *editor) turn(turn *transcript.Turn) {
	ed.text("turn", &turn.ID, &turn.Model, &turn.Stop, &turn.Error)
	for i := range turn.Calls {
		call := &turn.Calls[i]
		ed.text("calls", &call.ID, &call.Tool, &call.Server, &call.Args)
	}
	for i := range turn.Reasoning {
		ed.text("reasoning", &turn.Reasoning[i].Text, &turn.Reasoning[i].Opaque)
	}
	if r := turn.Response; r != nil {
		ed.text("provider response", &r.API)
		ed.bytes("provider response", &r.Body)
		for i := range r.Headers {
			ed.text("provider response", &r.Headers[i])
		}
	}
}
