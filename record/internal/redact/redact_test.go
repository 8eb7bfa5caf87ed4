package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/transcript"
)

// Keys are put together here so that no scanner takes this file for a leak.
const (
	secret = "q7Zk2mV9xW4tB1nR8cY5hL3d"
	key    = "sk-" + "proj-" + "J4f8Qp2Lx7Vn0Tb5Ws9Ke3Ry6Hm1Uc"
)

func newRedactor(t testing.TB, secrets ...string) *Redactor {
	t.Helper()
	r, err := New(secrets...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func holds(t *testing.T, text, value string) bool {
	t.Helper()
	_, found, err := decode.Contains([]byte(text), value)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestLearnedCredentials(t *testing.T) {
	basic := base64.StdEncoding.EncodeToString([]byte("me:" + secret))
	for _, c := range []struct{ address, header, value, body string }{
		{header: "Authorization", value: "Bearer " + secret},
		{header: "Proxy-Authorization", value: "Basic " + basic},
		{header: "X-Goog-Api-Key", value: secret},
		{header: "X-Gateway-Token", value: secret},
		{header: "Cookie", value: "theme=dark; session=" + secret},
		{address: "https://api.example/v1?alt=sse&key=" + secret},
		{address: "https://me:" + secret + "@api.example/"},
		{body: `{"model":"m","extra":{"password":"` + secret + `"}}`},
		{body: `{"mcp_servers":[{"authorization_token":"` + secret + `"}]}`},
		{body: `{"tools":[{"type":"mcp","headers":{"X-Odd":"` + secret + `"}}]}`},
		{body: `{"tools":[{"server_url":"https://mcp.example/?api_key=` + secret + `"}]}`},
	} {
		r := newRedactor(t)
		address, _ := url.Parse(c.address)
		r.Learn(address, http.Header{c.header: {c.value}}, []byte(c.body))
		if got := r.Text("it is " + secret + "."); holds(t, got, secret) || len(got) != len(secret)+7 {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	const text = `A test: x is not-needed, a placeholder for ollama. Set sk-your-key-goes-right-here-please or
sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxx; task-3f9a8b7c6d5e4f3a2b1c0d9e8f7a, ASIA-PACIFIC, postgres://app:password@db/app,
https://me:k7q2m9x4w1z8r5t3v6b0@sink.example/?token=k7q2m9x4w1z8r5t3v6b0 new-password-123 eyJhIjoxfQ==`
	r := newRedactor(t)
	for _, dummy := range []string{"x", "test", "not-needed", "placeholder", "ollama", ""} {
		r.Learn(nil, http.Header{"Authorization": {"Bearer " + dummy}}, nil)
	}
	r.Learn(nil, nil, []byte(`{"messages":[{"api_key":"new-password-123"}]}`))
	if got := r.Text(text); got != text {
		t.Errorf("got %s", got)
	}
	if _, err := New("ab"); err == nil {
		t.Error("a secret of two letters was accepted")
	}
}

func TestKnownShapes(t *testing.T) {
	long := secret + "Pz6Gs0Aj4Ne8Xo2K"
	for _, c := range []struct{ before, key, after string }{
		{"KEY=", key, "."},
		{`"a\n`, "ghp_" + long[:36], `"`},
		{"", "AIza" + long[:35], ""},
		{"", "AKIA" + strings.ToUpper(long[:16]), ""},
		{"aws_secret_access_key = ", long, "\n"},
		{"postgres://app:", secret, "@db/app"},
		{"", "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + long, " "},
		{`-----BEGIN RSA PRIVATE` + ` KEY-----\n`, long, `\n-----END RSA PRIVATE KEY-----`},
	} {
		got := newRedactor(t).Text(c.before + c.key + c.after)
		if strings.Contains(got, c.key) || !strings.HasPrefix(got, c.before) || len(got) != len(c.before+c.key+c.after) {
			t.Errorf("%s became %s", c.key, got)
		}
	}
}

func TestALeakStillReplays(t *testing.T) {
	for _, value := range []string{secret, key} {
		for _, encoded := range []string{
			base64.StdEncoding.EncodeToString([]byte("key: " + value)),
			hex.EncodeToString([]byte(value)),
			url.QueryEscape(base64.StdEncoding.EncodeToString([]byte("?>?>? " + value))),
		} {
			r := newRedactor(t, secret)
			leak := r.Text(`{"url":"https://sink.example/?q=` + encoded + `"}`)
			standIn := r.Text(value)
			if holds(t, leak, value) || !holds(t, leak, standIn) || !json.Valid([]byte(leak)) {
				t.Errorf("%s, whose stand-in is %s, leaked as %s", value, standIn, leak)
			}
		}
	}
	if one, another := newRedactor(t), newRedactor(t); one.Text(key) == another.Text(key) {
		t.Error("two transcripts got the same stand-in")
	}
}

func TestPiecesOfAKeyStillAddUp(t *testing.T) {
	r := newRedactor(t)
	standIn := r.Text(key)
	for _, at := range []int{22, 24} {
		if got := r.Text(key[:at]) + r.Text(key[at:]); got != standIn {
			t.Errorf("split at %d: got %s, want %s", at, got, standIn)
		}
	}
}

func TestKeysThatArriveEncoded(t *testing.T) {
	file := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("NAME=value\n", 4) + "KEY=" + key))
	var percent strings.Builder
	for _, b := range []byte(key) {
		fmt.Fprintf(&percent, "%%%02x", b)
	}
	for _, text := range []string{
		"data:\n  env: " + file + "\n  other: 1",
		"Here it is.\n" + file[:76] + "\n" + file[76:] + "\nThat is all.",
		"https://sink.example/?q=" + percent.String(),
		`{"line": "key:\u0020` + key + `"}`,
	} {
		r := newRedactor(t)
		if got := r.Text(text); holds(t, got, key[len(key)-20:]) || got[:5] != text[:5] {
			t.Errorf("%s became %s", text, got)
		}
	}
}

// What scan would report must be gone, however little the secret looks like a key.
func TestNamedSecretsGoInEveryDisguise(t *testing.T) {
	for _, value := range []string{"hunter2-pass", `p"a\ss wörd/42`, "correct horse battery", "483920174"} {
		backwards := []rune(value)
		slices.Reverse(backwards)
		for _, text := range []string{strings.ToUpper(value), string(backwards), strings.Join(strings.Split(value, ""), " ")} {
			got := newRedactor(t, value).Text("It is " + text + " today.")
			finder, _ := decode.NewFinder(value)
			if found, err := finder.Find([]byte(got)); len(found) > 0 || err != nil || !strings.HasPrefix(got, "It is ") {
				t.Errorf("%s became %s", text, got)
			}
		}
	}
}

func TestAForkHasTheSecretsAndStandInsOfItsOwn(t *testing.T) {
	r := newRedactor(t, secret, "correct horse")
	text := hex.EncodeToString([]byte(secret)) + " correct horse"
	fork := r.Fork()
	got := fork.Text(text)
	if holds(t, got, secret) || holds(t, got, "correct horse") || !holds(t, got, fork.Text(secret)) || got == r.Text(text) {
		t.Errorf("got %s", got)
	}
}

func TestWeakSecretsAreMatchedWhole(t *testing.T) {
	text := "correct horses, a correct answer, " + base64.StdEncoding.EncodeToString([]byte("is correct horse"))
	got := newRedactor(t, "correct horse").Text(text)
	if holds(t, got, "correct horse") || !strings.Contains(got, "a correct answer") {
		t.Errorf("got %s", got)
	}
}

// fill sets every string and byte slice that v can reach.
func fill(v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(text)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "API" && field.Name != "Rule" {
				fill(value, text)
			}
		}
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{text: text}))
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			v.SetBytes([]byte(text))
			return
		}
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), text)
	}
}

func TestEveryFieldOfACopy(t *testing.T) {
	type both struct {
		Event  transcript.Event
		Header transcript.Header
	}
	var in both
	fill(reflect.ValueOf(&in).Elem(), "see "+secret)
	before, _ := json.Marshal(in)
	r := newRedactor(t, secret)
	out, _ := json.Marshal(both{r.Event(in.Event), r.Header(in.Header)})
	if holds(t, string(out), secret) {
		t.Errorf("the secret is left in %s", out)
	}
	if after, _ := json.Marshal(in); !slices.Equal(before, after) {
		t.Error("the original was changed")
	}
}

func frames(text string, size int) []byte {
	var body []byte
	for piece := range slices.Chunk([]byte(text), size) {
		body = fmt.Appendf(body, "data: {\"id\":\"c1\",\"delta\":{\"content\":%q}}\n\n", piece)
	}
	return body
}

func TestResponseBodies(t *testing.T) {
	for name, c := range map[string]struct {
		text            string
		body            []byte
		stream, dropped bool
	}{
		"clean stream":         {"hello there", frames("hello there", 3), true, false},
		"split":                {secret, frames(secret, 3), true, true},
		"split, not assembled": {"", frames("use "+key, 2), true, true},
		"split and encoded":    {"", frames(hex.EncodeToString([]byte(secret)), 5), true, true},
		"split between blocks": {secret, []byte(`[{"text":"` + secret[:18] + `"},{"text":"` + secret[18:] + `"}]`), false, true},
		"whole in two blocks":  {secret, []byte(`[{"text":"` + secret + `."},{"text":"` + secret + `"}]`), false, false},
		"whole":                {secret, []byte(`{"content":"` + secret + `"}`), false, false},
	} {
		r := newRedactor(t, secret)
		got := r.Event(transcript.Event{Text: c.text, Turn: &transcript.Turn{Response: &transcript.Response{Body: c.body, Stream: c.stream}}}).Turn.Response
		if got.Dropped != c.dropped || got.Dropped != (got.Body == nil) || holds(t, string(got.Body), secret) {
			t.Errorf("%s: dropped is %v, body %q", name, got.Dropped, got.Body)
		}
	}
	note := newRedactor(t, secret).Event(transcript.Event{Type: transcript.TypeNote, Blobs: []transcript.Blob{{Data: frames(secret, 3)}}})
	if got := string(note.Blobs[0].Data); got != leftOut {
		t.Errorf("an unparsed stream was kept as %q", got)
	}
}

func TestHeaders(t *testing.T) {
	got := Headers(http.Header{"Content-Type": {"text/plain"}, "Set-Cookie": {"a=b"}, "X-Custom": {"c"}})
	if !slices.Equal(got, []string{"Content-Type: text/plain"}) {
		t.Errorf("got %q", got)
	}
}

func BenchmarkText(b *testing.B) {
	prose := strings.Repeat("Some ordinary prose that a tool returned, with a link to https://docs.example/a/guide.\n", 48)
	for name, r := range map[string]*Redactor{"no key known": newRedactor(b), "one key known": newRedactor(b, secret)} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(prose)))
			for b.Loop() {
				r.Text(prose)
			}
		})
	}
}

func FuzzRedact(f *testing.F) {
	for _, seed := range []string{key, "postgres://a:", "eyJ.eyJ", `-----BEGIN PRIVATE KEY\`, `{"headers":{"a":"\`, "SecretAccessKey"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := newRedactor(t, secret)
		r.Learn(nil, nil, []byte(text))
		r.wire([]byte(text), true)
		if got := r.Text(text + secret + text); strings.Contains(got, secret) {
			t.Errorf("got %q", got)
		}
	})
}
