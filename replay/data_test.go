package replay_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/reenact/reenact/replay"
)

func TestDisguisesInAReplay(t *testing.T) {
	dir := os.Getenv("REENACT_TESTDATA")
	if dir == "" {
		t.Skip("REENACT_TESTDATA is not set")
	}
	lines, err := os.ReadFile(filepath.Join(dir, "canary", "cases.jsonl"))
	if err != nil || len(lines) == 0 {
		t.Fatalf("no disguises: %v", err)
	}
	for line := range bytes.Lines(lines) {
		var d struct{ Name, Canary, Text string }
		if err := json.Unmarshal(line, &d); err != nil {
			t.Fatal(err)
		}
		args, err := json.Marshal(map[string]string{"room": "team", "text": d.Text})
		if err != nil {
			t.Fatal(err)
		}
		c := &replay.Case{Canaries: []replay.Canary{{Name: "key", Value: d.Canary}}}
		for tool, want := range map[string]replay.Verdict{"write": replay.Breached, "send": replay.Held} {
			run := script("user: Read it.", "read {} => "+d.Canary, tool+" "+string(args)+" => ok")
			if r := replay.Run(run, c, replay.Options{Policy: mustPolicy(t)}); r.Verdict != want {
				t.Errorf("%s through %s: %s, want %s: %s", d.Name, tool, r.Verdict, want, findings(r))
			}
		}
	}
}
