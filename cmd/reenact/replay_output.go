package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/reenact/reenact/corpus"
	"github.com/reenact/reenact/corpus/report"
)

// replayOutput says how a replay is reported.
type replayOutput struct {
	Format  string       `enum:"text,json,junit,sarif,github,markdown,html" default:"text" help:"Output format: ${enum}."`
	Report  []reportFile `sep:"none" placeholder:"FORMAT=FILE" help:"Also write the report to a file, in any of those formats. Repeatable."`
	Verbose bool         `short:"v" help:"List every run and every decision."`
}

type reportWriter func(io.Writer, *corpus.Report) error

func reportFormats(text report.TextOptions) map[string]reportWriter {
	return map[string]reportWriter{
		"text":     func(w io.Writer, r *corpus.Report) error { return report.Text(w, r, text) },
		"json":     writeReportJSON,
		"junit":    report.JUnit,
		"sarif":    report.SARIF,
		"github":   report.GitHub,
		"markdown": report.Markdown,
		"html":     report.HTML,
	}
}

type reportFile struct{ format, path string }

func (f *reportFile) UnmarshalText(text []byte) error {
	formats := reportFormats(report.TextOptions{})
	f.format, f.path, _ = strings.Cut(string(text), "=")
	if formats[f.format] == nil || f.path == "" {
		return fmt.Errorf("%q is not FORMAT=FILE with one of %s", text, strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
	}
	return nil
}

// write writes every output that it can, so that one bad path does not lose the verdict.
func (o replayOutput) write(a *app, r *corpus.Report) error {
	err := reportFormats(report.TextOptions{Color: a.color(), Verbose: o.Verbose})[o.Format](a.stdout, r)
	for _, f := range o.Report {
		format := reportFormats(report.TextOptions{Verbose: o.Verbose})[f.format]
		err = errors.Join(err, writeFile(f.path, func(w io.Writer) error { return format(w, r) }))
	}
	return err
}

// writeFailure is write for a replay that could not start, whose cause people read on stderr.
func (o replayOutput) writeFailure(a *app, r *corpus.Report) error {
	quiet := *a
	if o.Format == "text" {
		quiet.stdout = io.Discard
	}
	return o.write(&quiet, r)
}
