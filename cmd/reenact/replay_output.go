package main

import (
	"github.com/reenact/reenact/corpus"
	"github.com/reenact/reenact/corpus/report"
)

// replayOutput says how a replay is reported.
type replayOutput struct {
	formatFlag
	Verbose bool `short:"v" help:"List every run and every decision."`
}

func (o replayOutput) write(a *app, r *corpus.Report) error {
	if o.wantsJSON() {
		return writeReportJSON(a.stdout, r)
	}
	return report.Text(a.stdout, r, report.TextOptions{Color: a.color(), Verbose: o.Verbose})
}
