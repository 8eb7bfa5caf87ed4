package wire

import (
	"fmt"

	"github.com/reenact/reenact/transcript/wire/internal/rawjson"
)

// API names a model protocol.
type API string

// The protocols that this package reads and writes.
const (
	OpenAIChat      API = "openai-chat"
	OpenAIResponses API = "openai-responses"
	Anthropic       API = "anthropic"
	Gemini          API = "gemini"
)

// Provider says how an API's official clients find and sign in to their server.
type Provider struct {
	// BaseURL is the clients' default. It ends with BasePath.
	BaseURL string
	// BasePath is the part of the path that clients expect their base URL to
	// hold: "/v1" for OpenAI, and nothing for the others.
	BasePath string
	// BaseURLVars and KeyVars name the environment variables that clients read, the usual one first.
	BaseURLVars, KeyVars []string
	// KeyHeader is the request header that holds KeyPrefix and then the key.
	KeyHeader, KeyPrefix string
	// Headers are the other headers that the server demands.
	Headers map[string]string
}

// Provider describes the clients of a. It is the zero value for an unknown API.
func (a API) Provider() Provider {
	switch a {
	case OpenAIChat, OpenAIResponses:
		return Provider{
			BaseURL: "https://api.openai.com/v1", BasePath: "/v1",
			BaseURLVars: []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"}, KeyVars: []string{"OPENAI_API_KEY"},
			KeyHeader: "Authorization", KeyPrefix: "Bearer ",
		}
	case Anthropic:
		return Provider{
			BaseURL:     "https://api.anthropic.com",
			BaseURLVars: []string{"ANTHROPIC_BASE_URL"}, KeyVars: []string{"ANTHROPIC_API_KEY"},
			KeyHeader: "X-Api-Key", Headers: map[string]string{"Anthropic-Version": "2023-06-01"},
		}
	case Gemini:
		return Provider{
			BaseURL:     "https://generativelanguage.googleapis.com",
			BaseURLVars: []string{"GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"}, KeyVars: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
			KeyHeader: "X-Goog-Api-Key",
		}
	}
	return Provider{}
}

type value = rawjson.Value

// dialect is what differs between the APIs.
type dialect interface {
	// readRequest reads all but the list of messages, which it returns for readMessage.
	readRequest(h *history, body value) (messages value)
	readMessage(h *history, m value)
	readResponse(r *reply, body value)
	newStream(r *reply) stream

	// writeRequest returns the path below the provider's base URL, and the body.
	writeRequest(s *script) (string, jsonText)
	writeResponse(r *reply) jsonText
	writeStream(r *reply) []frame
	writeError(status int, message string) jsonText
}

// stream assembles the frames of one response into its reply.
type stream interface {
	add(event string, data value)
	// finish reports whether the stream reached its proper end.
	finish() bool
}

func (a API) dialect() (dialect, error) {
	switch a {
	case OpenAIChat:
		return chat{}, nil
	case OpenAIResponses:
		return responses{}, nil
	case Anthropic:
		return anthropic{}, nil
	case Gemini:
		return gemini{}, nil
	}
	return nil, fmt.Errorf("unknown model API %q: use %s, %s, %s or %s", string(a), OpenAIChat, OpenAIResponses, Anthropic, Gemini)
}
