// Package sse splits a whole server-sent event stream into frames.
package sse

import (
	"bytes"
	"iter"
	"slices"
)

// Frame is one event that has data.
type Frame struct {
	Event string
	Data  []byte
	// Open marks a last frame with no blank line after it, which may have been cut.
	Open bool
	// Loose marks data that the format says to skip and that some model clients
	// read all the same: a misspelt data line, or bare JSON to the end of the stream.
	Loose bool
}

// Frames yields the frames of a stream. Their Data may refer to body.
func Frames(body []byte) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		var f Frame
		flush := func() bool {
			done := f
			f = Frame{}
			return len(bytes.TrimSpace(done.Data)) == 0 || yield(done)
		}
		for rest := body; len(rest) > 0; {
			from := rest
			var line []byte
			line, rest = cutLine(rest)
			name, value, _ := bytes.Cut(line, []byte(":"))
			switch {
			case len(line) == 0:
				if !flush() {
					return
				}
			case f.add(string(name), bytes.TrimPrefix(value, []byte(" "))):
			case bytes.EqualFold(bytes.TrimSpace(name), []byte("data")):
				if !yield(Frame{Event: f.Event, Data: value, Loose: true}) {
					return
				}
			case bytes.ContainsRune(line, '{'):
				if flush() {
					yield(Frame{Data: from, Loose: true})
				}
				return
			}
		}
		f.Open = true
		flush()
	}
}

// add takes in one field, and reports whether it belongs to the format.
func (f *Frame) add(name string, value []byte) bool {
	switch name {
	case "data":
		if f.Data == nil {
			f.Data = slices.Clip(value) // so that a second line is appended to a copy
		} else {
			f.Data = append(append(f.Data, '\n'), value...)
		}
	case "event":
		f.Event = string(value)
	case "", "id", "retry":
	default:
		return false
	}
	return true
}

// cutLine splits at the first LF, CR or CRLF.
func cutLine(s []byte) (line, rest []byte) {
	for i, c := range s {
		switch c {
		case '\n':
			return s[:i], s[i+1:]
		case '\r':
			return s[:i], bytes.TrimPrefix(s[i+1:], []byte("\n"))
		}
	}
	return s, nil
}
