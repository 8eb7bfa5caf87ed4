package trace

import (
	"fmt"
	"slices"

	"github.com/reenact/reenact/transcript"
)

// String names the text that p is in, as in "the result of call 2 (fetch_page)".
func (p Place) String() string {
	switch {
	case p.Event == 0:
		return "nowhere"
	case p.Kind == User:
		return "the user"
	case p.Kind == System:
		return "the system prompt"
	case p.Kind == Description:
		return "the description of " + p.Tool
	case p.Call > 0:
		return fmt.Sprintf("the result of call %d (%s)", p.Call, p.Tool)
	}
	return fmt.Sprintf("the %s in event %d", p.Kind, p.Event)
}

// Text returns what stands at p in t, the transcript that was traced, with its encodings undone.
func (p Place) Text(t *transcript.Transcript) string {
	if p.Event < 1 || p.Event > len(t.Events) {
		return ""
	}
	e := &t.Events[p.Event-1]
	whole := e.Text
	for _, tool := range e.Tools {
		if tool.Name == p.Tool {
			whole = describe(tool)
		}
	}
	if p.Start < 0 || p.Start > p.End || p.End > len(whole) {
		return ""
	}
	text := whole[p.Start:p.End]
	for _, v := range decodings(text) {
		if len(p.Chain) > 0 && slices.Equal(v.Chain, p.Chain) {
			return string(v.Text)
		}
	}
	return text
}

func describe(tool transcript.Tool) string { return tool.Description + "\n" + tool.Schema }
