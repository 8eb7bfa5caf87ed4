package main

import (
	"fmt"
	"regexp"

	"github.com/reenact/reenact/corpus"
)

// libraryFlags is embedded by commands that work on transcripts and folders of them.
type libraryFlags struct {
	Paths []string `arg:"" optional:"" name:"path" help:"Transcripts, cases or folders (default: this folder)."`
	selectFlags
}

func (f libraryFlags) find() ([]corpus.Entry, error) { return f.findIn(f.Paths...) }

// selectFlags is for commands that name their libraries in their own way.
type selectFlags struct {
	Pattern string `name:"run" placeholder:"PATTERN" help:"Only transcripts whose path matches this regular expression."`
	Jobs    int    `short:"j" placeholder:"N" help:"How many to work on at once (default: one a core)."`
}

func (f selectFlags) findIn(paths ...string) ([]corpus.Entry, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	only, err := regexp.Compile(f.Pattern)
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	return corpus.Find(paths, only)
}
