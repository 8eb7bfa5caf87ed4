package conformance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reenact/reenact/transcript"
	"github.com/reenact/reenact/transcript/wire"
)

type exchange struct {
	Method, URL string
	Status      int
	ContentType string `json:"content_type"`
	Request     string `json:"request_body"`
	Response    string `json:"response_body"`

	name     string
	endpoint wire.Endpoint
}

// captures returns the model turns of each captured conversation.
func captures(t *testing.T) [][]exchange {
	root := os.Getenv("REENACT_TESTDATA")
	if root == "" {
		t.Skip("REENACT_TESTDATA is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(root, "wire", "captures", "*", "*.json"))
	if len(paths) == 0 {
		t.Fatalf("no captures under %s", root)
	}
	var all [][]exchange
	for _, path := range paths {
		all = append(all, readCapture(t, path))
	}
	return all
}

func readCapture(t *testing.T, path string) (turns []exchange) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var capture struct {
		API       wire.API
		Exchanges []exchange
	}
	if err := json.Unmarshal(data, &capture); err != nil {
		t.Fatal(err)
	}
	for i, x := range capture.Exchanges {
		x.name = fmt.Sprintf("%s/%s#%d", capture.API, strings.TrimSuffix(filepath.Base(path), ".json"), i+1)
		u, err := url.Parse(x.URL)
		if err != nil {
			t.Fatal(err)
		}
		e, ok := wire.Route(x.Method, u)
		if ok == (u.Path == "/mcp") || ok && e.API != capture.API {
			t.Errorf("%s: Route(%s) = %v, %v", x.name, x.URL, e, ok)
		}
		if ok && !e.Auxiliary {
			e.Stream = strings.Contains(x.ContentType, "event-stream")
			x.endpoint = e
			turns = append(turns, x)
		}
	}
	return turns
}

// turn parses the response as a recorder would store it.
func (x exchange) turn(t *testing.T) transcript.Event {
	t.Helper()
	events, err := wire.ParseResponse(x.endpoint, x.ContentType, []byte(x.Response))
	if err != nil {
		t.Errorf("%s: %v", x.name, err)
	}
	events[0].Turn.Response = &transcript.Response{API: string(x.endpoint.API), Stream: x.endpoint.Stream, Body: []byte(x.Response)}
	return events[0]
}

func ours(e transcript.Event) reading {
	r := reading{Text: e.Text}
	for _, c := range e.Calls() {
		if !c.ServerRun {
			r.Calls = append(r.Calls, call{c.ID, c.Tool, c.Args})
		}
	}
	return r
}

// loosely drops what does not survive a change of API or a trip through a client: ids and the spelling of arguments.
func loosely(r reading) reading {
	r.Calls = slices.Clone(r.Calls)
	for i, c := range r.Calls {
		r.Calls[i] = call{Tool: c.Tool, Args: canonical(c.Args)}
	}
	return r
}

// sdkMisreads names the captures that the provider's Go SDK gets wrong without an error, and how.
var sdkMisreads = map[string]string{
	"openai-chat/llm--tools-streaming-tools-streaming-variant-a#1": "it joins a repeated tool name to itself",
}

func TestCapturesAgreeWithSDKs(t *testing.T) {
	s := newServer(t)
	all := captures(t)
	var compared, calls int
	for _, x := range slices.Concat(all...) {
		turn := x.turn(t)
		if x.Status != http.StatusOK {
			if turn.Turn.Error == "" {
				t.Errorf("%s: status %d, but the turn has no error", x.name, x.Status)
			}
			continue
		}
		want, _, err := s.read(t.Context(), x.endpoint, answer{x.Status, x.ContentType, []byte(x.Response)})
		if (err != nil) != (turn.Turn.Error != "") {
			t.Errorf("%s: the SDK's error is %v, and ours is %q", x.name, err, turn.Turn.Error)
		}
		if err != nil {
			t.Logf("%s: the SDK fails, as the stream does: %.100s", x.name, turn.Turn.Error)
			continue
		}
		got := ours(turn)
		if x.endpoint.API == wire.Gemini { // genai keeps arguments only as a map
			for i, c := range got.Calls {
				got.Calls[i].Args = canonical(c.Args)
			}
		}
		diff := cmp.Diff(want, got)
		switch how, known := sdkMisreads[x.name]; {
		case known && diff != "":
			t.Logf("%s: the SDK fails: %s", x.name, how)
		case known || diff != "":
			t.Errorf("%s (listed as misread: %v) (-SDK +ours):\n%s", x.name, known, diff)
		default:
			compared, calls = compared+1, calls+len(got.Calls)
		}
	}
	t.Logf("%d captures: %d responses with %d calls agree", len(all), compared, calls)
}

func TestCapturesRenderInEveryAPI(t *testing.T) {
	s := newServer(t)
	rendered := 0
	for _, x := range slices.Concat(captures(t)...) {
		if turn := x.turn(t); len(turn.Calls()) > 0 {
			rendered += s.checkRenderings(t, x.name, turn, apis)
			turn.Text, turn.Turn.Calls = "Refused.", turn.Turn.Calls[1:]
			s.checkRenderings(t, x.name+", rewritten", turn, []wire.API{x.endpoint.API})
		}
	}
	t.Logf("%d renderings", rendered)
}

// TestCapturedClientsEchoTurns reads each captured turn again from the next request that the real client sent.
func TestCapturedClientsEchoTurns(t *testing.T) {
	echoed := 0
	for _, conversation := range captures(t) {
		var last *transcript.Event
		for _, x := range conversation {
			request, err := wire.ParseRequest(x.endpoint, []byte(x.Request))
			if err != nil {
				t.Fatalf("%s: %v", x.name, err)
			}
			var echo *transcript.Event
			for i, e := range request.Events {
				switch {
				case e.Type == transcript.TypeModel && e.Turn.Error != "":
					t.Errorf("%s: event %d: %s", x.name, e.Seq, e.Turn.Error)
				case e.Type == transcript.TypeModel:
					echo = &request.Events[i]
				case e.Type == transcript.TypeResult && e.Call == 0 && request.Previous+request.Conversation == "":
					t.Errorf("%s: the result %q has no call", x.name, e.Name)
				}
			}
			compacted := strings.Contains(x.Request, `"type":"compaction"`)
			if last != nil && echo != nil && last.Turn.Error == "" && !compacted {
				diff := cmp.Diff(loosely(ours(*last)), loosely(ours(*echo)))
				if _, known := notEchoed[x.name]; known != (diff != "") {
					t.Errorf("%s (listed as not echoed: %v) (-response +echo):\n%s", x.name, known, diff)
				}
				echoed++
			}
			last = new(x.turn(t))
		}
	}
	t.Logf("%d turns came back, %d of them changed by the client", echoed, len(notEchoed))
}

// notEchoed names the requests in which the client did not send back the turn before, and what it did.
var notEchoed = map[string]string{
	"anthropic/fantasy--anthropiccomputeruse-claude-sonnet-4-computer-use-streaming#2":               "dropped the text",
	"openai-chat/fantasy--openaicompatiblecommon-avian-kimi-multi-tool-streaming#2":                  "kept only the last piece of the text",
	"openai-chat/fantasy--openaicompatiblethinking-avian-kimi-thinking-streaming#2":                  "kept only the last piece of the text",
	"openai-chat/pydantic-ai--deepseek-deepseek-deferred-capability-with-thinking#2":                 "added a turn of its own",
	"openai-chat/pydantic-ai--groq-tool-use-failed-error-streaming#3":                                "sent the reasoning as text",
	"openai-responses/pydantic-ai--openai-responses-openai-responses-phase-streamed-on-part-start#2": "straightened the quotes",
}
