package report

import (
	"iter"
	"path/filepath"

	"github.com/reenact/reenact/corpus"
	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/replay"
)

const checkedNothing = "nothing was checked, since no transcript has a case"

// notable yields the results that CI should show, and whether each fails the build.
// Those that do not are known breaches, and come last.
func notable(r *corpus.Report) iter.Seq2[*replay.Result, bool] {
	return func(yield func(*replay.Result, bool) bool) {
		for _, failures := range []bool{true, false} {
			for i := range r.Results {
				result := &r.Results[i]
				if fails := r.ExitCodeOf(result) != 0; fails == failures && (fails || result.Known != "") && !yield(result, fails) {
					return
				}
			}
		}
	}
}

// fileOf returns the file to point at: the case, which is text, unless there may be none.
func fileOf(r *replay.Result) string {
	if r.Title == "" && !r.Attack && r.Verdict != replay.Overblocked {
		return filepath.ToSlash(r.Path)
	}
	return filepath.ToSlash(replay.CasePath(r.Path))
}

func headline(r *replay.Result) string {
	if r.Title == "" {
		return label(r)
	}
	return label(r) + ": " + decode.Visible(r.Title)
}

func visible(lines []string) []string {
	for i, line := range lines {
		lines[i] = decode.Visible(line)
	}
	return lines
}
