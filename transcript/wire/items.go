package wire

import (
	"sync"
)

// Items remembers the output of Responses API replies, for clients that send
// back an item_reference in place of each item. The zero value is ready to use.
type Items struct {
	mu   sync.RWMutex
	byID map[string]jsonText
}

// Add remembers the items of a response. It ignores the other APIs.
func (s *Items) Add(e Endpoint, body []byte) {
	if e.API != OpenAIResponses {
		return
	}
	r, _ := readReply(e, "", body) // what could be read of a bad response is still what the server holds
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID == nil {
		s.byID = map[string]jsonText{}
	}
	for _, p := range r.parts {
		if id := p.native.Get("id").Str(); id != "" {
			s.byID[id] = verbatim(p.native)
		}
	}
}

// ParseRequest is like the function [ParseRequest], but reads each remembered
// item in place of a reference to it. The rest stay in [Request.References].
func (s *Items) ParseRequest(e Endpoint, body []byte) (*Request, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return parseRequest(e, body, s.byID)
}

// addReference reads the item with this id, if it is known.
func (h *history) addReference(id string) {
	if text, ok := h.items[id]; ok {
		if item, err := h.Parse([]byte(text)); err == nil && itemKind(item) != "item_reference" {
			h.addResponsesItem(item)
			return
		}
	}
	h.References = append(h.References, id)
}
