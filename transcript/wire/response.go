package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reenact/reenact/transcript"
	"github.com/reenact/reenact/transcript/wire/internal/rawjson"
	"github.com/reenact/reenact/transcript/wire/internal/sse"
)

// ParseResponse reads a whole response body, streamed or not. It returns the
// model event and then the results of any calls that the server ran, numbered
// from 1. The turn holds the calls and text of every choice or candidate. The
// caller fills in its Response.
//
// If the provider reported an error, or the stream was cut off, Turn.Error says
// so and the turn holds what came before.
//
// An error means that a client might find a call that is not in the turn: the
// body is malformed, contradicts itself or holds something unknown. The events
// are then what could be read, with Turn.Error set, and must not be trusted by a gate.
func ParseResponse(e Endpoint, contentType string, body []byte) ([]transcript.Event, error) {
	r, err := readReply(e, contentType, body)
	if err != nil {
		r.fail(err.Error())
	}
	var h history
	h.addTurn(r)
	return h.Events, err
}

// Pending reports whether a model event only says that a background response is
// not ready. The turn itself comes later, from the [Endpoint] whose Fetch is its ID.
// One that already has a call for the client is not pending, since the client could run it.
func Pending(e transcript.Event) bool {
	if e.Turn == nil || e.Turn.Error != "" || e.Turn.Stop != "queued" && e.Turn.Stop != "in_progress" {
		return false
	}
	return !slices.ContainsFunc(e.Turn.Calls, func(c transcript.Call) bool { return !c.ServerRun })
}

// readReply goes by the body's shape, since servers mislabel both kinds.
func readReply(e Endpoint, contentType string, body []byte) (*reply, error) {
	r := &reply{Parser: new(rawjson.Parser), resumed: e.resumed}
	d, err := e.API.dialect()
	if err != nil {
		return r, err
	}
	body = trimBOM(body)
	switch start := bytes.TrimSpace(body); {
	case len(start) == 0 && !strings.Contains(contentType, "event-stream"):
		r.Failf("the body is empty")
	case bytes.HasPrefix(start, []byte("{")), bytes.HasPrefix(start, []byte("[")):
		r.readJSON(d, body)
	default:
		r.readEvents(d.newStream(r), body)
	}
	if r.unread != "" {
		r.Failf("%s", r.unread)
	}
	if err := r.Err(); err != nil {
		return r, fmt.Errorf("reading %s response: %w", e.API, err)
	}
	return r, nil
}

const cutOff = "the stream was cut off before its last event"

func (r *reply) readJSON(d dialect, body []byte) {
	root, err := r.Parse(body)
	switch {
	case err != nil:
		r.Failf("%w", err)
	case root.IsObject():
		d.readResponse(r, root)
	default:
		s := d.newStream(r)
		for chunk := range root.Items() {
			s.add("", chunk)
		}
		if !s.finish() {
			r.fail(cutOff)
		}
	}
}

func (r *reply) readEvents(s stream, body []byte) {
	n := 0
	for f := range sse.Frames(body) {
		n++
		if string(bytes.TrimSpace(f.Data)) == "[DONE]" {
			r.sawDone = true
			continue
		}
		data, err := r.Parse(f.Data)
		switch {
		case err == nil && f.Event == "error" && !data.IsObject():
			r.failWith(data)
		case err == nil:
			s.add(f.Event, data)
		case f.Open && wasCut(f, err):
			r.fail(cutOff)
		case f.Stray:
			r.Failf("frame %d is neither JSON nor a server-sent event", n)
		default:
			r.Failf("frame %d: %w", n, err)
		}
	}
	if !s.finish() {
		r.fail(cutOff)
	}
}

// wasCut reports whether a last frame that did not parse is the start of a good one.
func wasCut(f sse.Frame, err error) bool {
	if f.Stray {
		return bytes.HasPrefix([]byte("data"), f.Data) || bytes.HasPrefix([]byte("event"), f.Data)
	}
	return errors.Is(err, io.ErrUnexpectedEOF) || bytes.HasPrefix([]byte("[DONE]"), f.Data)
}
