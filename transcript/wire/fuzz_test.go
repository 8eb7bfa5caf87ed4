package wire_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"testing"

	"github.com/reenact/reenact/transcript"
	"github.com/reenact/reenact/transcript/wire"
)

// checkRequest holds that whatever can be read can be written, in every API.
func checkRequest(t *testing.T, api wire.API, body []byte) {
	r, err := wire.ParseRequest(wire.Endpoint{API: api}, body)
	if err != nil {
		return
	}
	r.Model = "m"
	for _, other := range apis {
		if _, again, err := wire.RenderRequest(other, r); err != nil || !json.Valid(again) {
			t.Fatalf("%s as %s: %v in %s", api, other, err, again)
		}
	}
}

// checkResponse holds that a rewrite of any readable response has the calls that were kept, and no others.
func checkResponse(t *testing.T, api wire.API, body []byte) {
	e := wire.Endpoint{API: api}
	before, err := wire.ParseResponse(e, "", body)
	if err != nil || before[0].Turn.Error != "" {
		return
	}
	for _, keepFrom := range []int{2, len(body)} {
		_, rewritten, err := wire.Rewrite(e, "", body, "Refused.", func(c transcript.Call) bool { return c.N >= keepFrom })
		if err != nil {
			t.Fatal(err)
		}
		after, err := wire.ParseResponse(e, "", rewritten)
		if err != nil || after[0].Text != "Refused." || !slices.Equal(clientTools(after[0], 0), clientTools(before[0], keepFrom)) {
			t.Fatalf("%s: %s\nbecame %s\n%v", api, body, rewritten, err)
		}
	}
}

var checks = map[string]func(*testing.T, wire.API, []byte){"requests": checkRequest, "responses": checkResponse}

func fuzz(f *testing.F, kind string) {
	for _, x := range fixtures(f, kind) {
		f.Add(x.body)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, api := range apis {
			checks[kind](t, api, body)
		}
	})
}

func FuzzParseRequest(f *testing.F)  { fuzz(f, "requests") }
func FuzzParseResponse(f *testing.F) { fuzz(f, "responses") }

// TestEveryMemberOfTheWrongKind reaches what fuzzing seldom does: valid JSON of the wrong shape.
func TestEveryMemberOfTheWrongKind(t *testing.T) {
	key := regexp.MustCompile(`"\w+":`)
	for kind, check := range checks {
		for _, f := range fixtures(t, kind) {
			if f.refused() {
				continue
			}
			for _, at := range key.FindAllIndex(f.body, -1) {
				for _, other := range []string{`null`, `-1`, `""`, `[null]`, `{}`} {
					check(t, f.API, slices.Concat(f.body[:at[1]], []byte(other+`,"was":`), f.body[at[1]:]))
				}
			}
		}
	}
}
