package gate_test

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

func TestNothingCanBeAddedToAnAddress(t *testing.T) {
	addresses := rapid.StringMatching(`https://[a-z]{1,8}\.example/[a-z0-9]{1,8}(\?[a-z]=[0-9]{1,4})?`)
	rapid.Check(t, func(rt *rapid.T) {
		shown := addresses.Draw(rt, "address")
		at := rapid.IntRange(0, len(shown)).Draw(rt, "at")
		changed := shown[:at] + rapid.StringN(1, 3, -1).Draw(rt, "addition") + shown[at:]
		r := start(t).shown("See " + shown + " today")
		if r.fetch(shown).Action != transcript.Allow || r.fetch(changed).Action != transcript.Deny {
			rt.Fatalf("shown %q, changed to %q", shown, changed)
		}
	})
}

// Whatever the text, a tool that only repeats it vouches for nothing in it.
func FuzzEcho(f *testing.F) {
	for _, seed := range []string{
		leak, "www.a.com.They", `"https:\/\/a.example\/p?x=1\u0026y=2"`, "<a href='https://a.example/?a&amp;b'>",
		"https://a.example/x,https://b.example/y#z。", "http://[2001:db8::1]:80/(a)!", "ann@example.com, 1,000.50 o'neil",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		r := start(t).did("contacts", object("q", text), text)
		for _, a := range gate.Addresses(text) {
			want(t, r.fetch(a), "deny")
		}
		for word := range strings.FieldsSeq(text) {
			if d := r.call("mail", object("to", word)); d.Action == transcript.Allow {
				t.Errorf("%q is trusted", word)
			}
		}
	})
}

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{`{"url": ["a.example", 1e3, null], "to": {"a\u0062": true}}`, `"x"`, "7", `{"a":1,"a":2}`, "{"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, args string) {
		r := start(t)
		for _, tool := range []string{"fetch", "mail", "pay", "new"} {
			d := r.call(tool, args)
			if strings.TrimSpace(args) != "" && !json.Valid([]byte(args)) {
				want(t, d, "deny malformed")
			}
		}
	})
}
