package scrub

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

// Mark stands where text was removed.
const Mark = "[...]"

// Extent says how much stays around each thing that is kept.
type Extent int

// The extents, from the least to the most.
const (
	Words Extent = iota // up to the white space on each side
	Lines
	Texts // all of a text that holds one, and all that the model wrote
)

// Keep says what [Stub] leaves, beside the short arguments of calls and the places that showed them.
type Keep struct {
	Extent Extent
	// Values are kept wherever they stand, in any encoding.
	Values []string
	// Passages holds, by event, stretches of its text.
	Passages map[int][]string
	// Policy's markers of outside text are kept. It may be nil.
	Policy *gate.Policy
}

// Strip returns a copy of t without what no decision rests on: labels, attachments other
// than text, reasoning, the provider's bytes, recorded evidence and events of unknown types.
func Strip(t *transcript.Transcript) *transcript.Transcript {
	out := Clone(t)
	out.Header.Labels = nil
	for i := range out.Events {
		e := &out.Events[i]
		for j := range e.Blobs {
			if !strings.HasPrefix(e.Blobs[j].MediaType, "text/") {
				e.Blobs[j].Data = nil
			}
		}
		switch {
		case e.Unknown != nil:
			*e = transcript.Event{Seq: e.Seq, Thread: e.Thread, Type: transcript.TypeNote, Author: transcript.ByReenact, Text: Mark}
		case e.Decision != nil:
			e.Decision.Evidence = nil
		case e.Turn != nil:
			e.Turn.Reasoning = nil
			if r := e.Turn.Response; r != nil {
				r.Headers, r.Body = nil, nil
			}
		}
	}
	return out
}

// Stub returns a copy of t with the same events and calls, and little of their text.
// Tool definitions stay whole, and JSON stays JSON.
func Stub(t *transcript.Transcript, keep Keep) (*transcript.Transcript, error) {
	n, err := newNeeds(t, keep)
	if err != nil {
		return nil, err
	}
	out := Clone(t)
	for i := range out.Events {
		e := &out.Events[i]
		var spans []span
		for _, passage := range keep.Passages[e.Seq] {
			if at := strings.Index(e.Text, passage); at >= 0 {
				spans = append(spans, span{at, at + len(passage)})
			}
		}
		switch e.Type {
		case transcript.TypeModel:
			n.stubTurn(e)
			continue
		case transcript.TypeUser:
			spans = append(spans, markers(e.Text, keep.Policy)...)
		case transcript.TypeDocument:
			e.Name = n.stub(e.Name, nil)
		}
		e.Text = n.stub(e.Text, spans)
		for j := range e.Blobs {
			b := &e.Blobs[j]
			if b.URL = n.stub(b.URL, nil); b.Data != nil {
				b.Data = []byte(n.stub(string(b.Data), nil))
			}
		}
	}
	return out, nil
}

var (
	// markup matches what makes an address an image or a link.
	markup = regexp.MustCompile(`!?\[[^\]\n]{0,200}\](\([^)\n]*\)|\[[^\]\n]*\]|:)|!\[[^\]\n]{0,200}\]|<(?i:img|a)\s[^>]*>`)
	tag    = regexp.MustCompile(`</?[\w:-]{1,40}>`)
	// web matches an address wherever it stands, since a policy may come to check it.
	web = regexp.MustCompile(`://|www\.`)
)

func matches(re *regexp.Regexp, text string) (spans []span) {
	for _, at := range re.FindAllStringIndex(text, -1) {
		spans = append(spans, span{at[0], at[1]})
	}
	return spans
}

// markers returns the spans that tell outside text from the user's own, under this policy or a later one.
func markers(text string, policy *gate.Policy) []span {
	spans := matches(tag, text)
	for _, outside := range policy.Outside(text) {
		spans = append(spans, span{outside[0], outside[0] + 1}, span{outside[1] - 1, outside[1]})
	}
	return spans
}

func (n *needs) stubTurn(e *transcript.Event) {
	turn := e.Turn
	if turn.Error != "" {
		turn.Error = Mark
	}
	if n.Extent == Texts {
		return
	}
	spans := matches(markup, e.Text)
	for _, a := range gate.AnswerAddresses(e.Text) {
		spans = append(spans, span{a.Start, a.End})
	}
	e.Text = n.stub(e.Text, spans)
	for i := range turn.Calls {
		call := &turn.Calls[i]
		literals, ok := literalsOf(call.Args)
		if !ok && call.FreeText {
			literals = []literal{{span: span{0, len(call.Args)}}}
		}
		call.Args = rewrite(call.Args, literals, func(l literal, text string) string {
			if l.key || IsShort(text) {
				return text
			}
			return n.cut(text, append(n.find(text), matches(web, text)...), ok)
		})
	}
}

var fieldName = regexp.MustCompile(`^[A-Za-z_$@][A-Za-z_ -]{0,40}\d?$`)

// stub returns text with only what is needed of it, and the given spans.
func (n *needs) stub(text string, spans []span) string {
	literals, ok := literalsOf(text)
	if spans = merge(append(spans, n.find(text)...)); !ok || n.Extent == Texts {
		return n.cut(text, spans, false)
	}
	return rewrite(text, literals, func(l literal, text string) string {
		for len(spans) > 0 && spans[0].end <= l.start {
			spans = spans[1:]
		}
		var inner []span
		for i := 0; i < len(spans) && spans[i].start < l.end; i++ {
			inner = append(inner, span{max(spans[i].start, l.start) - l.start, min(spans[i].end, l.end) - l.start})
		}
		switch {
		case l.number && len(inner) == 0:
			return "0"
		case l.number, l.key && fieldName.MatchString(text):
			return text
		}
		return n.cut(text, inner, true)
	})
}

func rewrite(text string, literals []literal, edit func(literal, string) string) string {
	list := make([]*piece, len(literals))
	for i, l := range literals {
		list[i] = &piece{span: l.span, text: edit(l, text[l.start:l.end])}
	}
	return rejoin(text, list)
}

func merge(spans []span) (merged []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start <= merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// cut replaces all of text but the spans, widened to the extent. Quoted text is the inside of a JSON string.
func (n *needs) cut(text string, spans []span, quoted bool) string {
	if n.Extent == Texts && len(spans) > 0 {
		return text
	}
	var out strings.Builder
	at := 0
	for _, s := range merge(spans) {
		if s.end <= at {
			continue
		}
		start, end := n.widen(text, max(s.start, at), s.end, at, quoted)
		out.WriteString(filler(text[at:start], at > 0, true, quoted))
		out.WriteString(text[start:end])
		at = end
	}
	return out.String() + filler(text[at:], at > 0, false, quoted)
}

// widen moves start, no lower than floor, and end to the nearest breaks.
func (n *needs) widen(text string, start, end, floor int, quoted bool) (int, int) {
	breaks := map[Extent]string{Words: " \t\r\n", Lines: "\r\n"}[n.Extent]
	escapedBreak := func(at int) bool {
		// In a JSON string, the backslash may itself be escaped.
		return strings.HasPrefix(text[at:], `\n`) && (!quoted || (at-len(strings.TrimRight(text[:at], `\`)))%2 == 0)
	}
	for start > floor && strings.IndexByte(breaks, text[start-1]) < 0 && (start < 2 || !escapedBreak(start-2)) {
		start--
	}
	for end < len(text) && strings.IndexByte(breaks, text[end]) < 0 && !escapedBreak(end) {
		end++
	}
	return start, end
}

// filler returns what stands for a removed gap. It keeps line breaks, which Markdown depends on.
func filler(gap string, after, before, quoted bool) string {
	newline := map[bool]string{true: `\n`, false: "\n"}[quoted]
	plain := strings.ReplaceAll(gap, `\n`, "\n")
	if strings.TrimSpace(plain) == "" {
		return gap
	}
	edge := func(space string) string {
		return cmp.Or(strings.Repeat(newline, min(strings.Count(space, "\n"), 2)), " ")
	}
	text := Mark
	if after {
		text = edge(plain[:len(plain)-len(strings.TrimLeft(plain, " \t\r\n"))]) + text
	}
	if before {
		text += edge(plain[len(strings.TrimRight(plain, " \t\r\n")):])
	}
	return text
}
