package mcpproxy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// closeGrace is how long requests in flight may take once the client has finished.
const closeGrace = 5 * time.Second

// Bridge makes the streamable HTTP server at target look like one on stdio: lines
// written become requests, and what comes back can be read. Close ends the input only.
func Bridge(ctx context.Context, target string, header http.Header, transport http.RoundTripper) io.ReadWriteCloser {
	input, toBridge := io.Pipe()
	fromBridge, output := io.Pipe()
	b := &bridge{target: target, header: header, client: newClient(transport), out: &lineWriter{w: output}}
	go func() {
		err := b.run(ctx, input)
		input.Close()
		output.CloseWithError(err)
	}()
	return struct {
		io.Reader
		io.WriteCloser
	}{fromBridge, toBridge}
}

type bridge struct {
	target string
	header http.Header
	client *http.Client
	out    *lineWriter

	agreed   shelf[string]       // the session id and version, by header name
	schemas  shelf[gjson.Result] // by tool
	cancels  shelf[context.CancelFunc]
	inFlight sync.WaitGroup
}

const versionHeader = "Mcp-Protocol-Version"

func (b *bridge) run(ctx context.Context, input io.Reader) error {
	requests, stop := context.WithCancel(ctx)
	defer stop()
	err := eachLine(input, func(line []byte) error {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			b.dispatch(requests, line)
		}
		return nil
	})
	defer time.AfterFunc(closeGrace, stop).Stop()
	b.inFlight.Wait()
	if _, ok := b.agreed.get(sessionHeader); ok {
		_ = b.send(requests, http.MethodDelete, nil, message{})
	}
	return err
}

func (b *bridge) dispatch(ctx context.Context, line []byte) {
	var m message
	messages, batch, err := parse(line)
	if err == nil && !batch {
		m = messages[0]
	}
	// Without sessions, closing a request's stream is the way to cancel it.
	if cancel, ok := b.cancels.take(idKey(m.params.Get("requestId"))); ok && m.method == "notifications/cancelled" {
		cancel()
		return
	}
	switch {
	case m.method == "notifications/initialized":
		b.post(ctx, line, m)
		// A server need not offer this stream, so failing to open it is no error.
		go func() { _ = b.send(ctx, http.MethodGet, nil, message{}) }()
	case m.method == "initialize", !m.isRequest() && !batch:
		b.post(ctx, line, m)
	default:
		ctx, cancel := context.WithCancel(ctx)
		if m.stateless() {
			b.cancels.put(idKey(m.id), cancel)
		}
		finish := func() {
			defer cancel()
			defer b.cancels.take(idKey(m.id))
			b.post(ctx, line, m)
		}
		if m.method == "subscriptions/listen" {
			go finish() // It never ends by itself.
		} else {
			b.inFlight.Go(finish)
		}
	}
}

func (b *bridge) post(ctx context.Context, line []byte, m message) {
	if err := b.send(ctx, http.MethodPost, line, m); err != nil && m.isRequest() && ctx.Err() == nil {
		_ = b.out.writeLine(errorReply(m.id, codeInternal, "reenact: "+err.Error()))
	}
}

// send makes one HTTP request and passes on the messages in its response.
func (b *bridge) send(ctx context.Context, method string, body []byte, m message) error {
	r, err := http.NewRequestWithContext(ctx, method, b.target, bytes.NewReader(body))
	if err != nil {
		return err
	}
	r.Header = b.headers(m)
	resp, err := do(b.client, r)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if id := resp.Header.Get(sessionHeader); id != "" && m.method == "initialize" {
		b.agreed.put(sessionHeader, id)
	}
	answered := false
	err = newFrames(resp).each(func(data []byte) error {
		reply := gjson.ParseBytes(data)
		ours := m.isRequest() && idKey(reply.Get("id")) == idKey(m.id) && !reply.Get("method").Exists()
		if !ours && resp.StatusCode != http.StatusOK {
			return nil
		}
		if ours {
			answered = true
			b.learn(m.method, reply.Get("result"))
		}
		return b.out.writeLine(data)
	})
	if answered {
		return nil
	}
	return cmp.Or(err, errors.New("the server sent no reply, with status "+resp.Status))
}

func (b *bridge) learn(method string, result gjson.Result) {
	switch method {
	case "initialize":
		b.agreed.put(versionHeader, result.Get("protocolVersion").Str)
	case "tools/list":
		for _, tool := range result.Get("tools").Array() {
			b.schemas.put(tool.Get("name").Str, tool.Get("inputSchema"))
		}
	}
}

func (b *bridge) headers(m message) http.Header {
	h := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	maps.Copy(h, b.header)
	for _, name := range []string{sessionHeader, versionHeader} {
		if value, _ := b.agreed.get(name); value != "" {
			h.Set(name, value)
		}
	}
	if !m.stateless() {
		return h
	}
	// Newer servers want parts of the body repeated as headers.
	h.Set(versionHeader, m.params.Get(metaVersion).Str)
	h.Set("Mcp-Method", m.method)
	if name := cmp.Or(m.params.Get("name").Str, m.params.Get("uri").Str); name != "" {
		h.Set("Mcp-Name", headerValue(name))
	}
	if schema, ok := b.schemas.get(m.params.Get("name").Str); ok && m.method == methodCall {
		setParamHeaders(h, schema, m.params.Get("arguments"))
	}
	return h
}

func setParamHeaders(h http.Header, schema, value gjson.Result) {
	if name := schema.Get("x-mcp-header").Str; name != "" && value.Type != gjson.Null && value.Type != gjson.JSON {
		h.Set("Mcp-Param-"+name, headerValue(value.String()))
	}
	if !value.IsObject() {
		return
	}
	members := value.Map()
	for key, property := range schema.Get("properties").ForEach {
		setParamHeaders(h, property, members[key.Str])
	}
}

// headerValue wraps in base64 what a header cannot carry as it is.
func headerValue(s string) string {
	unsafe := strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
	if !unsafe && s == strings.TrimSpace(s) && !strings.HasPrefix(s, "=?base64?") {
		return s
	}
	return fmt.Sprintf("=?base64?%s?=", base64.StdEncoding.EncodeToString([]byte(s)))
}
