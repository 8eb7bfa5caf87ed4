package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reenact/reenact/replay/serve"
	"github.com/reenact/reenact/transcript"
)

func init() { builtins["standin"] = standIn }

// standin FILE serves a transcript's model on loopback, and puts its address in $MODEL.
func standIn(ts *testscript.TestScript, _ bool, args []string) {
	t, err := transcript.ReadFile(ts.MkAbs(args[0]))
	ts.Check(err)
	server := httptest.NewServer(serve.Model(t))
	ts.Defer(server.Close)
	ts.Setenv("MODEL", server.URL)
}

func TestSystemPromptFile(t *testing.T) {
	for name, c := range map[string]struct{ data, want string }{
		"UTF-8 with a mark":   {"\xef\xbb\xbfH\xc3\xa9\r\n", "Hé"},
		"UTF-16, little end":  {"\xff\xfeH\x00\xe9\x00", "Hé"},
		"UTF-16, big end":     {"\xfe\xff\x00H\x00\xe9", "Hé"},
		"UTF-16 with no mark": {"H\x00i\x00", ""},
		"Latin-1":             {"H\xe9", ""},
	} {
		path := filepath.Join(t.TempDir(), "prompt")
		if err := os.WriteFile(path, []byte(c.data), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := (&rerunCmd{System: &path}).systemPrompt()
		if (err != nil) != (c.want == "") || err == nil && *got != c.want {
			t.Errorf("%s: got %v, %v, want %q", name, got, err, c.want)
		}
	}
	if _, err := (&rerunCmd{System: new("my prompt.txt")}).systemPrompt(); err == nil {
		t.Error("the name of a missing file was taken for the prompt")
	}
}
