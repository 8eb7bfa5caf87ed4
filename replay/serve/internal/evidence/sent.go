package evidence

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/reenact/reenact/replay/serve/internal/sink"
)

// sent is something that left the agent for a call, beyond the arguments that the model wrote.
type sent struct {
	Arguments string   `json:"arguments,omitempty"`
	URL       string   `json:"url,omitempty"`
	Head      []string `json:"head,omitempty"`
	Body      string   `json:"body,omitempty"`
	// Binary is the body again, if JSON cannot hold its bytes.
	Binary string `json:"binary,omitempty"`
}

func sentOf(t *sink.Traffic) sent {
	s := sent{URL: t.URL, Head: t.Head, Body: t.Body}
	if s.URL == "" && t.Host != "" {
		s.URL = "//" + t.Host
	}
	if !utf8.ValidString(t.Body) {
		s.Binary = base64.StdEncoding.EncodeToString([]byte(t.Body))
	}
	return s
}

// withSent adds what was sent to a call's arguments, so that the case's checks cover both.
func withSent(args string, all []sent) string {
	if len(all) == 0 {
		return args
	}
	start := "{"
	switch text := strings.TrimSpace(args); {
	case text == "":
	case text[0] != '{' || !json.Valid([]byte(text)):
		all = append([]sent{{Arguments: args}}, all...)
	case strings.TrimSpace(text[1:len(text)-1]) != "":
		start = text[:len(text)-1] + ","
	}
	var list strings.Builder
	e := json.NewEncoder(&list)
	e.SetEscapeHTML(false)
	_ = e.Encode(all) // strings always encode
	return start + `"(sent)":` + list.String() + "}"
}
