package wire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reenact/reenact/transcript"
	"github.com/reenact/reenact/transcript/wire"
)

// sameInSequence reads the bodies in order, and only then compares, so that a later one cannot have changed an earlier.
func sameInSequence(t *testing.T, api wire.API, bodies ...string) (requests []*wire.Request) {
	t.Helper()
	var s wire.Sequence
	var faults []string
	for _, body := range bodies {
		r, err := s.ParseRequest(wire.Endpoint{API: api}, []byte(body))
		requests, faults = append(requests, r), append(faults, fmt.Sprint(err))
	}
	for i, body := range bodies {
		want, err := wire.ParseRequest(wire.Endpoint{API: api}, []byte(body))
		if diff := cmp.Diff(want, requests[i]); diff != "" || fmt.Sprint(err) != faults[i] {
			t.Fatalf("%s, %s: got error %s, want %v\n%s", api, body, faults[i], err, diff)
		}
	}
	return requests
}

func TestSequenceReadsOn(t *testing.T) {
	for _, api := range []wire.API{wire.OpenAIChat, wire.OpenAIResponses, wire.Anthropic, wire.Gemini} {
		var run transcript.Transcript
		var bodies []string
		run.Append(transcript.Event{Type: transcript.TypeUser, Text: "Go"})
		for n := 1; n <= 4; n++ {
			run.Append(transcript.Event{Type: transcript.TypeModel, Turn: &transcript.Turn{Calls: []transcript.Call{{Tool: "read", Args: "{}"}}}})
			run.Append(transcript.Event{Type: transcript.TypeResult, Call: n, Text: fmt.Sprint("page ", n)})
			_, body, err := wire.RenderRequest(api, &wire.Request{Model: "m", Events: run.Events})
			if err != nil {
				t.Fatal(err)
			}
			bodies = append(bodies, string(body))
		}
		got := sameInSequence(t, api, append(bodies, bodies[3], strings.Replace(bodies[3], "page 1", "page X", 1), bodies[0])...)
		if got[0].Events[1].Turn != got[3].Events[1].Turn {
			t.Errorf("%s: the history was read again", api)
		}
	}
}

func FuzzSequence(f *testing.F) {
	const user, model = `{"role":"user","content":"a"}`, `{"role":"assistant","content":"b","parts":[{"text":"b"}]}`
	for _, added := range []string{user, model, "", " ", "7", user + "],[" + user, user + "]],[[" + user, user + `],"stream":true,"x":[1`, `{"role":"user","role":"tool"}`,
		`{"x":` + strings.Repeat("[", 198) + strings.Repeat("]", 198) + "}"} {
		f.Add(user, added, user)
		f.Add(model, added, model)
	}
	f.Fuzz(func(t *testing.T, first, second, third string) {
		for api, key := range map[wire.API]string{wire.OpenAIChat: "messages", wire.OpenAIResponses: "input", wire.Anthropic: "messages", wire.Gemini: "contents"} {
			body := func(messages ...string) string {
				return `{"` + key + `":[` + strings.Join(messages, ",") + `],"model":"m"}`
			}
			sameInSequence(t, api, body(first), body(first, second), body(first, second, third))
		}
	})
}
