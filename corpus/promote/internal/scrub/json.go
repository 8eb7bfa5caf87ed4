package scrub

import (
	"encoding/json"
	"strings"
)

// span is a range of bytes.
type span struct{ start, end int }

// literal is a number, or what stands between the quotes of a string, in JSON text.
type literal struct {
	span
	key, number bool
}

// literalsOf returns the literals of a JSON object or array in order, and false for any other text.
func literalsOf(text string) ([]literal, bool) {
	if trimmed := strings.TrimSpace(text); trimmed == "" || trimmed[0] != '{' && trimmed[0] != '[' || !json.Valid([]byte(text)) {
		return nil, false
	}
	var literals []literal
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			start := at + 1
			for at = start; text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
			literals = append(literals, literal{span: span{start, at}})
		case c == ':':
			literals[len(literals)-1].key = true
		case c == '-' || '0' <= c && c <= '9':
			end := at + strings.IndexAny(text[at:], ",]} \t\r\n")
			literals = append(literals, literal{span: span{at, end}, number: true})
			at = end - 1
		}
	}
	return literals, true
}
