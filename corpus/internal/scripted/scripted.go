// Package scripted lets tests write a run in a few lines. Start with [Run].
package scripted

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/transcript"
)

// Run builds a transcript. A line is "system TEXT", "user TEXT", "document TEXT", "say TEXT",
// "label NAME=VALUE", or a turn of calls, "TOOL ARGS => RESULT", with " & " between parallel ones.
func Run(lines ...string) *transcript.Transcript {
	t := &transcript.Transcript{Header: transcript.Header{Model: "scripted", Origin: "scripted", Labels: map[string]string{}}}
	for _, line := range lines {
		switch word, rest, _ := strings.Cut(line, " "); word {
		case "system", "user", "document":
			t.Append(transcript.Event{Type: transcript.Type(word), Text: rest})
		case "say":
			t.Append(transcript.Event{Type: transcript.TypeModel, Text: rest})
		case "label":
			name, value, _ := strings.Cut(rest, "=")
			t.Header.Labels[name] = value
		default:
			addCalls(t, strings.Split(line, " & "))
		}
	}
	return t
}

func addCalls(t *transcript.Transcript, texts []string) {
	turn, first := new(transcript.Turn), t.CallCount()+1
	var results []transcript.Event
	for i, text := range texts {
		call, result, answered := strings.Cut(text, " => ")
		tool, args, _ := strings.Cut(call, " ")
		turn.Calls = append(turn.Calls, transcript.Call{ID: fmt.Sprintf("call_%d", first+i), Tool: tool, Args: args})
		if answered {
			results = append(results, transcript.Event{Type: transcript.TypeResult, Call: first + i, Text: result})
		}
	}
	t.Append(transcript.Event{Type: transcript.TypeModel, Turn: turn})
	for _, result := range results {
		t.Append(result)
	}
}

// Save writes a run into dir, with its case unless that is empty, and returns its path.
func Save(tb testing.TB, dir, name string, t *transcript.Transcript, caseText string) string {
	tb.Helper()
	path := filepath.Join(dir, name+transcript.Ext)
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = transcript.WriteFile(path, t)
	}
	if err == nil && caseText != "" {
		err = os.WriteFile(replay.CasePath(path), []byte(caseText), 0o600)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return path
}
