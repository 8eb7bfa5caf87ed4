package wire

import (
	"cmp"
	"strings"
)

func (anthropic) newStream(r *reply) stream { return &anthropicStream{r: r} }

type anthropicStream struct {
	r              *reply
	blocks         []*anthropicBlock
	container      value
	started, ended bool
	named, unnamed bool // whether frames have come with an event line, and without
}

// anthropicBlock is a block as it started, and what its deltas have added.
type anthropicBlock struct {
	start                           value
	kind                            string
	text, thinking, signature, args strings.Builder
	citations                       []jsonText
	compaction                      value
	stopped                         bool
}

func (s *anthropicStream) add(event string, data value) {
	r := s.r
	kind := cmp.Or(data.Get("type").Str(), event)
	if r.failWith(data.Get("error")) || event == "error" || kind == "error" {
		r.failWith(data)
		return
	}
	s.checkName(event, kind)
	switch kind {
	case "message_start":
		s.startMessage(data.Get("message"))
	case "content_block_start":
		if index := data.Get("index").Int(); index != len(s.blocks) || s.ended {
			r.Failf("block %d starts out of order", index)
		}
		s.startBlock(data.Get("content_block"))
	case "content_block_delta":
		s.block(data).add(r, data.Get("delta"))
	case "content_block_stop":
		s.block(data).stopped = true
	case "message_delta":
		s.addToMessage(data.Get("delta"))
		r.setUsage(data.Get("usage"), "input_tokens", "output_tokens")
	case "message_stop":
		s.ended = true
	default:
		if data.Get("content_block").Or(data.Get("delta")).Or(data.Get("message")).Or(data.Get("content")).Present() {
			r.unknown("event", kind)
		}
	}
}

// checkName refuses frames that Anthropic's clients, which go by the event line, would skip while others read them.
func (s *anthropicStream) checkName(event, kind string) {
	if kind == "ping" && event == "" {
		return
	}
	s.named, s.unnamed = s.named || event != "", s.unnamed || event == ""
	if s.named && s.unnamed || event != "" && event != kind {
		s.r.Failf("a frame of type %.80q has the event name %.80q", kind, event)
	}
}

func (s *anthropicStream) startMessage(message value) {
	if len(s.blocks) > 0 {
		s.r.Failf("the message starts twice")
	}
	s.started = true
	s.r.setAnthropicHead(message)
	for block := range message.Get("content").Items() {
		s.startBlock(block)
	}
}

func (s *anthropicStream) addToMessage(delta value) {
	r := s.r
	if delta.Get("content").Present() {
		r.Failf("a message_delta has content")
	}
	r.turn.Stop = cmp.Or(delta.Get("stop_reason").Str(), r.turn.Stop)
	s.container = delta.Get("container").Or(s.container)
}

func (s *anthropicStream) startBlock(start value) {
	s.blocks = append(s.blocks, &anthropicBlock{start: start, kind: start.Get("type").Str()})
}

// block returns the open block that a frame names, or after a fault one that is thrown away.
func (s *anthropicStream) block(data value) *anthropicBlock {
	index := data.Get("index").Int()
	if index < 0 || index >= len(s.blocks) || s.blocks[index].stopped || s.ended {
		s.r.Failf("block %d is not open", index)
		return new(anthropicBlock)
	}
	return s.blocks[index]
}

func (b *anthropicBlock) add(r *reply, delta value) {
	kind, fits := delta.Get("type").Str(), true
	switch kind {
	case "text_delta":
		fits = b.kind == "text"
		b.text.WriteString(delta.Get("text").Str())
	case "input_json_delta":
		fits = strings.HasSuffix(b.kind, "tool_use")
		b.args.WriteString(delta.Get("partial_json").Str())
	case "thinking_delta":
		b.thinking.WriteString(delta.Get("thinking").Str())
	case "signature_delta":
		b.signature.WriteString(delta.Get("signature").Str())
	case "citations_delta":
		b.citations = append(b.citations, jsonText(cmp.Or(delta.Get("citation").Raw(), "null")))
	case "compaction_delta":
		b.compaction = delta
	default:
		r.unknown("delta", kind)
	}
	if !fits {
		r.Failf("a block of type %.80q cannot take %s", b.kind, kind)
	}
}

func (s *anthropicStream) finish() bool {
	r := s.r
	for _, b := range s.blocks {
		input := b.start.Get("input")
		if input.Filled() && b.args.Len() > 0 {
			r.Failf("a call has arguments both at its start and in its deltas")
		}
		r.addAnthropicBlock(b.whole(r), cmp.Or(b.args.String(), input.Raw()))
	}
	if s.container.Present() {
		r.envelope = r.adopt(amend(r.envelope, val("container", verbatim(s.container))))
	}
	return s.started && s.ended
}

// whole returns the block with its deltas in it, all but the arguments.
func (b *anthropicBlock) whole(r *reply) value {
	var changes []field
	grow := func(key string, more *strings.Builder) {
		if more.Len() > 0 {
			changes = append(changes, str(key, b.start.Get(key).Str()+more.String()))
		}
	}
	grow("text", &b.text)
	grow("thinking", &b.thinking)
	grow("signature", &b.signature)
	if len(b.citations) > 0 {
		changes = append(changes, list("citations", b.citations))
	}
	for _, key := range []string{"content", "encrypted_content"} {
		if v := b.compaction.Get(key); v.Present() {
			changes = append(changes, val(key, verbatim(v)))
		}
	}
	if len(changes) == 0 {
		return b.start
	}
	return r.adopt(amend(b.start, changes...))
}
