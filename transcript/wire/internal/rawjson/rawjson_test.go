package rawjson

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

// decoded rebuilds what encoding/json makes of a value.
func decoded(v Value) any {
	switch {
	case v.IsObject():
		members := map[string]any{}
		for key, member := range v.Members() {
			members[key] = decoded(member)
		}
		return members
	case v.IsArray():
		items := []any{}
		for item := range v.Items() {
			items = append(items, decoded(item))
		}
		return items
	case v.IsString():
		return v.Str()
	case !v.Present():
		return nil
	case v.True() || v.Raw() == "false":
		return v.True()
	}
	return json.Number(v.Raw())
}

const sample = ` {"a": [1, -0.5e+3, true, false, null, {}, []], "b\u0062": "long enough for words\n\"\\\/\ud83d\ude42\ud83d\u0041\udc00é"} `

// FuzzParse holds the parser to encoding/json.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		sample, "", "01", "-", "1.", "1e", "+1", "tru", "nul", `"\x"`, `"\u12g4"`, "\"eight or more\x1f\"", "\"\xa2\xdc\x80\x9f high bytes\"",
		"[1,]", "[,1]", "[1 2]", `{"a"}`, `{"a":1,}`, `{a:1}`, "{} {}", "[}", "1\x00", "\v1",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := new(Parser).Parse([]byte(text))
		if err != nil && strings.Contains(err.Error(), "limit") {
			return
		}
		if json.Valid([]byte(text)) != (err == nil) {
			t.Fatalf("%q: got %v", text, err)
		}
		if err != nil || !utf8.ValidString(text) {
			return
		}
		var want any
		d := json.NewDecoder(strings.NewReader(text))
		d.UseNumber()
		if err := d.Decode(&want); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, decoded(v)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestCutTextIsUnexpectedEOF(t *testing.T) {
	for n := range len(sample) - 1 {
		if _, err := new(Parser).Parse([]byte(sample[:n])); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%q: got %v", sample[:n], err)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	for depth, ok := range map[int]bool{MaxDepth: true, MaxDepth + 1: false, 1 << 20: false} {
		if _, err := new(Parser).Parse([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth))); ok != (err == nil) {
			t.Errorf("depth %d: got %v", depth, err)
		}
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		`{"key":1,"other":1,"other":2}`: "",
		`{"key":null}`:                  "",
		`{"key":1,"k\u0065y":1}`:        "repeated",
		`{"key":1,"alias":1}`:           "repeated",
		`{"KEY":1}`:                     "spelled",
		`{"\u212aey":1}`:                "spelled",
		`{"key":"1"}`:                   "want a whole number",
		`[]`:                            "want an object",
	} {
		var p Parser
		v, _ := p.Parse([]byte(text))
		v.Either("key", "alias").Int()
		if err := p.Err(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
