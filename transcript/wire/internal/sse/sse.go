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
	// Stray marks Data as the rest of the stream, from a line that is no field of
	// the format. Browsers skip such a line, but some model clients read it as JSON.
	Stray bool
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
			switch {
			case len(line) == 0:
				if !flush() {
					return
				}
			case !f.add(line):
				if flush() {
					yield(Frame{Data: from, Stray: true, Open: len(line) == len(from)})
				}
				return
			}
		}
		f.Open = true
		flush()
	}
}

// add takes in one line, and reports whether it belongs to the format.
func (f *Frame) add(line []byte) bool {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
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
		return len(bytes.TrimSpace(line)) == 0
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
