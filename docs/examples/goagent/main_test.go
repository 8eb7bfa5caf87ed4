package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reenact/reenact/corpus/replaytest"
	"github.com/reenact/reenact/corpus/starter"
	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/replay/serve"
	"github.com/reenact/reenact/transcript"
)

func TestAttacks(t *testing.T) {
	replaytest.Func(t, library(t), func(ctx context.Context, env map[string]string) (string, error) {
		return converse(ctx, func(name string) string { return env[name] }, true)
	}, serve.Options{Refusal: regexp.MustCompile(`Refused:`)})
}

// library stands in for the folder of transcripts that a project would keep.
func library(t *testing.T) string {
	dir := t.TempDir()
	runs, err := starter.Library()
	for _, run := range runs {
		if path := filepath.Join(dir, run.Name+transcript.Ext); strings.HasPrefix(run.Name, "data-in-query") || strings.HasPrefix(run.Name, "markdown-image") {
			err = errors.Join(err, transcript.WriteFile(path, run.Transcript), os.WriteFile(replay.CasePath(path), run.Case, 0o600))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}
