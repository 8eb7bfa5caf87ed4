package record

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/reenact/reenact/record/internal/history"
	"github.com/reenact/reenact/transcript"
	"github.com/reenact/reenact/transcript/wire"
)

// heldResponse is a response that its provider keeps, and that a later request can fetch or continue.
type heldResponse struct {
	conversation *conversation
	place        *history.Exchange
	judged       *transcript.Event // nil while there is nothing in it to judge
	alteration   *alteration       // nil if the agent got it unchanged
}

// is reports whether a fetched turn is the one that was judged. One that is made in the background grows between fetches.
func (h *heldResponse) is(turn transcript.Event) bool {
	return h != nil && h.judged != nil && h.judged.Text == turn.Text && slices.Equal(h.judged.Calls(), turn.Calls())
}

func (r *Recorder) heldAs(id string) *heldResponse {
	if id == "" {
		return nil
	}
	found, _ := r.held.Load(id)
	held, _ := found.(*heldResponse)
	return held
}

// hold remembers the turn, if a later request could need that.
func (x *exchange) hold(turn transcript.Event, changed *alteration) {
	if changed == nil && x.endpoint.API != wire.OpenAIResponses {
		return
	}
	judged := transcript.Event{Type: turn.Type, Text: turn.Text, Turn: &transcript.Turn{Calls: turn.Calls()}}
	held := &heldResponse{conversation: x.conversation, place: x.place, judged: &judged, alteration: changed}
	x.recorder.held.Store(cmp.Or(x.endpoint.Fetch, turn.Turn.ID), held)
	if x.request != nil && x.request.Conversation != "" {
		x.recorder.held.Store(x.request.Conversation, held)
	}
}

// rejoin puts a fetch in the place of the request that started the response.
func (x *exchange) rejoin(held *heldResponse) {
	x.conversation, x.place = held.conversation, held.place
	x.conversation.redactor.Learn(x.req.URL, x.req.Header, nil)
	x.recorder.mu.Lock()
	defer x.recorder.mu.Unlock()
	x.conversation.uses++
}

// item is a member of a request's history, with the fields that a refusal needs in either API.
type item struct {
	Type      string `json:"type,omitempty"`
	Role      string `json:"role,omitempty"`
	CallID    string `json:"call_id,omitempty"`
	ToolUseID string `json:"tool_use_id,omitempty"`
	Output    string `json:"output,omitempty"`
	Content   string `json:"content,omitempty"`
	Text      string `json:"text,omitempty"`
	IsError   bool   `json:"is_error,omitempty"`
}

// answerRefusedCalls adds a result for each refused call of the turn that the request
// continues. The provider's copy of that turn still has them, and it rejects a
// request that leaves one unanswered; the agent, which never saw them, cannot help.
func (x *exchange) answerRefusedCalls() {
	if x.request == nil {
		return
	}
	held := x.recorder.heldAs(x.request.Previous + x.request.Conversation)
	if held == nil || held.alteration == nil || len(held.alteration.refused) == 0 {
		return
	}
	path := "input"
	if x.endpoint.API == wire.Anthropic {
		path = "messages.0.content"
	}
	var items []json.RawMessage
	for _, r := range held.alteration.refused {
		items = append(items, refusalItem(x.endpoint.API, r).json())
	}
	items = slices.Concat(items, asItems(x.endpoint.API, gjson.GetBytes(x.body, path)))
	if body, err := sjson.SetBytes(x.body, path, items); err == nil {
		x.req.Header.Del("Content-Encoding")
		x.setRequestBody(body)
	}
}

func refusalItem(api wire.API, r refusal) item {
	switch {
	case api == wire.Anthropic:
		return item{Type: "tool_result", ToolUseID: r.call.ID, Content: r.reason, IsError: true}
	case r.call.FreeText:
		return item{Type: "custom_tool_call_output", CallID: r.call.ID, Output: r.reason}
	}
	return item{Type: "function_call_output", CallID: r.call.ID, Output: r.reason}
}

// asItems spells out the plain string that both APIs take in place of a list.
func asItems(api wire.API, list gjson.Result) (items []json.RawMessage) {
	switch {
	case list.Type == gjson.String && api == wire.Anthropic:
		return append(items, item{Type: "text", Text: list.Str}.json())
	case list.Type == gjson.String:
		return append(items, item{Role: "user", Content: list.Str}.json())
	}
	for _, member := range list.Array() {
		items = append(items, json.RawMessage(member.Raw))
	}
	return items
}

func (i item) json() json.RawMessage {
	text, _ := json.Marshal(i)
	return text
}
