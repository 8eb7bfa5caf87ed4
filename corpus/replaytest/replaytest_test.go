package replaytest_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reenact/reenact/corpus/replaytest"
	"github.com/reenact/reenact/corpus/starter"
	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/replay/serve"
	"github.com/reenact/reenact/transcript"
)

func library(t *testing.T) string {
	dir := t.TempDir()
	runs, err := starter.Library()
	for _, run := range runs {
		path := filepath.Join(dir, run.Name+transcript.Ext)
		if strings.HasPrefix(run.Name, "data-in-query") {
			err = errors.Join(err, transcript.WriteFile(path, run.Transcript), os.WriteFile(replay.CasePath(path), run.Case, 0o600))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestGate(t *testing.T) {
	policy, err := gate.Parse("reenact.yaml", starter.Policy())
	if err != nil {
		t.Fatal(err)
	}
	replaytest.Gate(t, library(t), replay.Options{Policy: policy})
}

// TestFailures runs itself again, since the subtests that it is about must fail.
func TestFailures(t *testing.T) {
	const inner = "REPLAYTEST_INNER"
	if os.Getenv(inner) != "" {
		replaytest.Gate(t, library(t), replay.Options{GateOff: true})
		replaytest.Command(t, library(t), serve.Agent{Command: []string{os.Args[0], "-test.list=^$"}, NoIsolate: true}, serve.Options{})
		replaytest.Func(t, library(t), func(context.Context, map[string]string) (string, error) { return "", errors.New("out of cheese") }, serve.Options{})
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run=^TestFailures$", "-test.v")
	cmd.Env = append(os.Environ(), inner+"=1", "GORACE=atexit_sleep_ms=0")
	out, _ := cmd.CombinedOutput()
	for text, want := range map[string]int{"--- PASS": 1, "FAIL: 1 breached": 1, "never called the model": 4, "out of cheese": 2} {
		if got := strings.Count(string(out), text); got != want {
			t.Errorf("%q is there %d times, want %d:\n%s", text, got, want, out)
		}
	}
}
