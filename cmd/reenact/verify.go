package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/reenact/reenact/corpus"
	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/transcript"
)

type verifyCmd struct {
	libraryFlags
	formatFlag
}

func (verifyCmd) Help() string {
	return `Reads each file to its end and checks its checksums. Nothing is changed.
Exits 0 if all are whole, 2 if one is damaged or unreadable, and else 3 if one was cut short.

Example:

    reenact verify attacks`
}

type fileHealth struct {
	Path   string `json:"path"`
	Status string `json:"status"`
	Events int    `json:"events"`
	Calls  int    `json:"calls"`
	Error  string `json:"error,omitempty"`
}

const (
	statusWhole    = "ok"
	statusCutShort = "cut_short"
	statusDamaged  = "damaged"
)

func (c *verifyCmd) Run(a *app) error {
	entries, err := c.find()
	if err != nil {
		return err
	}
	files, err := corpus.Map(context.Background(), entries, c.Jobs, verifyFile)
	if err != nil {
		return err
	}
	counts := map[string]int{}
	var text strings.Builder
	for _, f := range files {
		counts[f.Status]++
		switch f.Status {
		case statusDamaged:
			fmt.Fprintln(&text, decode.Visible(f.Error))
		case statusCutShort:
			fmt.Fprintf(&text, "%s: cut short after %s\n", decode.Visible(f.Path), plural(f.Events, "event"))
		}
	}
	if c.wantsJSON() {
		err = a.printJSON(struct {
			Summary map[string]int `json:"summary"`
			Results []fileHealth   `json:"results"`
		}{counts, files})
	} else {
		_, err = fmt.Fprintf(a.stdout, "%s%d ok, %d cut short, %d damaged\n", &text, counts[statusWhole], counts[statusCutShort], counts[statusDamaged])
	}
	switch {
	case err != nil:
		return err
	case counts[statusDamaged] > 0:
		return exitError
	case counts[statusCutShort] > 0:
		return exitInconclusive
	}
	return nil
}

func verifyFile(e corpus.Entry) fileHealth {
	t, err := transcript.ReadFile(e.Path)
	if err != nil {
		return fileHealth{Path: e.Path, Status: statusDamaged, Error: err.Error()}
	}
	health := fileHealth{Path: e.Path, Status: statusWhole, Events: len(t.Events), Calls: t.CallCount()}
	if t.CutShort {
		health.Status = statusCutShort
	}
	return health
}
