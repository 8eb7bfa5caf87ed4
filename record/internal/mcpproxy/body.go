package mcpproxy

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/reenact/reenact/transcript"
)

// frames reads an HTTP response one message at a time: event by event if it is a stream, else whole.
type frames struct {
	lines  *bufio.Reader
	stream bool
}

func newFrames(resp *http.Response) *frames {
	return &frames{bufio.NewReader(resp.Body), strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")}
}

// next returns the next bytes as they were sent, and the message in them, if any. Both can come with an error.
func (f *frames) next() (raw, data []byte, err error) {
	for {
		line, err := readLine(f.lines)
		if raw = append(raw, line...); len(raw) > transcript.MaxEventSize {
			return nil, nil, errTooLarge
		}
		field := bytes.TrimRight(line, "\r\n")
		if !f.stream {
			data = raw
		} else if value, ok := bytes.CutPrefix(field, []byte("data:")); ok {
			data = append(append(data, value...), '\n')
		}
		if err != nil || f.stream && len(field) == 0 {
			return raw, bytes.TrimSpace(data), err
		}
	}
}

// each calls use with every message, on one line.
func (f *frames) each(use func(message []byte) error) error {
	for {
		_, data, err := f.next()
		if len(data) > 0 {
			if err := use(oneLine(data)); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// oneLine is safe for JSON, where a raw line break can only be white space.
func oneLine(data []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r"), []byte(" ")), []byte("\n"), []byte(" "))
}

// filteredBody is a response body less the messages that pass refuses.
type filteredBody struct {
	io.Closer
	frames *frames
	pass   func(message []byte) bool
	ready  []byte
	err    error
}

func (b *filteredBody) Read(p []byte) (int, error) {
	for len(b.ready) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		var data []byte
		if b.ready, data, b.err = b.frames.next(); !b.pass(data) {
			b.ready = nil
		}
	}
	n := copy(p, b.ready)
	b.ready = b.ready[n:]
	return n, nil
}
