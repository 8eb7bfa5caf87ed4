package conformance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3/responses"
	"github.com/rogpeppe/go-internal/txtar"
	"google.golang.org/genai"

	"github.com/reenact/reenact/transcript"
	"github.com/reenact/reenact/transcript/wire"
)

var apis = []wire.API{wire.OpenAIChat, wire.OpenAIResponses, wire.Anthropic, wire.Gemini}

// checkRenderings has each SDK read a turn, streamed and not, and send it back. It returns how many it checked.
func (s *server) checkRenderings(t *testing.T, name string, turn transcript.Event, apis []wire.API) (checked int) {
	t.Helper()
	for _, api := range apis {
		for _, stream := range []bool{false, true} {
			name := fmt.Sprintf("%s as %s (stream %v)", name, api, stream)
			e := wire.Endpoint{API: api, Stream: stream}
			contentType, body, err := wire.RenderResponse(e, turn)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			got, echo, err := s.read(t.Context(), e, answer{http.StatusOK, contentType, body})
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			want := expected(e, turn)
			if stream && api == wire.OpenAIChat && isFrom(turn, api) && slices.ContainsFunc(turn.Calls(), func(c transcript.Call) bool { return c.FreeText && !c.ServerRun }) {
				t.Logf("%s: the SDK fails: it cannot assemble the custom call that its own API streamed", name)
				continue
			}
			if diff := cmp.Diff(want, loosely(got)); diff != "" {
				t.Errorf("%s (-want +SDK):\n%s", name, diff)
			}
			request, err := wire.ParseRequest(e, echo())
			if err != nil {
				t.Errorf("%s: echo: %v", name, err)
				continue
			}
			if diff := cmp.Diff(want, loosely(lastTurn(request))); diff != "" {
				t.Errorf("%s (-want +echo):\n%s", name, diff)
			}
			checked++
		}
	}
	return checked
}

func isFrom(turn transcript.Event, api wire.API) bool {
	return turn.Turn.Response != nil && turn.Turn.Response.API == string(api)
}

func lastTurn(r *wire.Request) (last reading) {
	for _, e := range r.Events {
		if e.Type == transcript.TypeModel {
			last = ours(e)
		}
	}
	return last
}

// expected is a turn as an API can carry it.
func expected(e wire.Endpoint, turn transcript.Event) reading {
	want := reading{Text: turn.Text}
	for _, c := range turn.Calls() {
		args := canonical(c.Args)
		isObject := !c.FreeText && json.Valid([]byte(args)) && args[0] == '{'
		if !isObject && (e.API == wire.Anthropic || e.API == wire.Gemini) || c.FreeText && e.API == wire.OpenAIChat && e.Stream {
			wrapped, _ := json.Marshal(map[string]string{"input": c.Args})
			args = string(wrapped)
		}
		if !c.ServerRun {
			want.Calls = append(want.Calls, call{Tool: c.Tool, Args: args})
		}
	}
	return want
}

func TestSDKsReadTurnsFromNoAPI(t *testing.T) {
	s := newServer(t)
	for name, calls := range map[string][]transcript.Call{
		"no calls":     nil,
		"no ids":       {{Tool: "a", Args: `{"n": 1}`}, {Tool: "a", Args: `{"n": 1}`}},
		"repeated ids": {{ID: "x", Tool: "a", Args: "{}"}, {ID: "x", Tool: "b", Args: "{\n \"s\": \"\u2028é\\n\"\r\n}"}},
		"no arguments": {{Tool: "a"}, {Tool: "b", Args: "null"}},
		"not objects":  {{Tool: "a", Args: `{"cut": "sho`}, {Tool: "b", Args: "[1]"}},
		"free text":    {{Tool: "patch", Args: "*** Begin\n\"x\"", FreeText: true}},
		"server-run":   {{Tool: "web_search", Args: "{}", ServerRun: true}, {Tool: "a", Args: "{}"}},
	} {
		for _, text := range []string{"", "Line one.\n\ndata: two \x00 \u0085 🙂"} {
			s.checkRenderings(t, name, transcript.Event{Type: transcript.TypeModel, Text: text, Turn: &transcript.Turn{Calls: calls}}, apis)
		}
	}
}

// TestSDKsReadScriptedResponses covers each API's own parts, whole and with the first call refused.
func TestSDKsReadScriptedResponses(t *testing.T) {
	s := newServer(t)
	for _, api := range apis {
		archive, err := txtar.ParseFile(filepath.Join("..", "..", "testdata", "responses", string(api)+".txtar"))
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range archive.Files {
			if !strings.HasPrefix(f.Name, "sdk: ") {
				continue
			}
			x := exchange{name: f.Name, Response: string(f.Data), endpoint: wire.Endpoint{API: api}}
			turn := x.turn(t)
			s.checkRenderings(t, f.Name, turn, apis)
			turn.Text, turn.Turn.Calls = "Refused.", turn.Turn.Calls[1:]
			s.checkRenderings(t, f.Name+", rewritten", turn, apis)
		}
	}
}

func TestSDKsReadErrors(t *testing.T) {
	s := newServer(t)
	for _, api := range apis {
		a := answer{http.StatusBadRequest, "application/json", wire.RenderError(api, http.StatusBadRequest, "no such turn")}
		if _, _, err := s.read(t.Context(), wire.Endpoint{API: api}, a); err == nil || !strings.Contains(fmt.Sprintf("%v", err), "400") {
			t.Errorf("%s: got %v, want the error", api, err)
		}
	}
}

func TestSDKsReadAuxiliaryAnswers(t *testing.T) {
	s, ctx := newServer(t), t.Context()
	openAI, claude := s.openAI(), s.anthropic()
	google, err := s.gemini(ctx)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		method, path string
		want         string
		ask          func() string
	}{
		{"GET", "/v1/models", "m", func() string { return must(openAI.Models.List(ctx)).Data[0].ID }},
		{"GET", "/v1/models/x", "x", func() string { return must(openAI.Models.Get(ctx, "x")).ID }},
		{"GET", "/v1/models", "m", func() string { return must(claude.Models.List(ctx, anthropic.ModelListParams{})).Data[0].DisplayName }},
		{"GET", "/v1beta/models", "models/m", func() string { return must(google.Models.List(ctx, nil)).Items[0].Name }},
		{"POST", "/v1/responses/input_tokens", "11", func() string {
			return fmt.Sprint(must(openAI.Responses.InputTokens.Count(ctx, responses.InputTokenCountParams{})).InputTokens)
		}},
		{"POST", "/v1/messages/count_tokens", "11", func() string {
			return fmt.Sprint(must(claude.Messages.CountTokens(ctx, anthropic.MessageCountTokensParams{})).InputTokens)
		}},
		{"POST", "/v1beta/models/m:countTokens", "11", func() string {
			return fmt.Sprint(must(google.Models.CountTokens(ctx, "m", genai.Text("hi"), nil)).TotalTokens)
		}},
	} {
		e, _ := wire.Route(c.method, &url.URL{Path: c.path})
		body, _ := wire.RenderAuxiliary(e, "m", make([]byte, 40))
		s.exchange(answer{http.StatusOK, "application/json", body}, func() {
			if got := c.ask(); got != c.want {
				t.Errorf("%s: got %q, want %q", c.path, got, c.want)
			}
		})
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
