package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/record/importer"
)

type importCmd struct {
	Paths   []string `arg:"" name:"path" help:"Logs, or folders of them."`
	Output  string   `short:"o" required:"" placeholder:"DIR" help:"The folder to write transcripts in."`
	Secrets []string `name:"secret" sep:"none" placeholder:"VALUE" help:"A value to replace with a stand-in, beside the keys that are found unasked. Repeatable."`
	Force   bool     `help:"Replace transcripts that exist."`
	Jobs    int      `short:"j" placeholder:"N" help:"How many files to work on at once (default: one a core)."`
	formatFlag
}

func (importCmd) Help() string {
	return `The format is detected: chat logs and request logs of the OpenAI, Anthropic and Gemini APIs,
Claude Code and Codex sessions, OpenTelemetry and OpenInference traces, vcrpy and go-vcr
cassettes, HAR files, AgentDojo runs, and the output of "reenact show --format json".

x.json becomes DIR/x.transcript, line 7 of a file of conversations becomes DIR/x/7.transcript,
and a folder's contents are mirrored under DIR. A file that fails is named, the rest go on,
and the exit code is 2.

Example:

    reenact import logs/incident.jsonl -o attacks`
}

type importSummary struct {
	Imported int `json:"imported"`
	Failed   int `json:"failed"`
	Skipped  int `json:"skipped"`
	Calls    int `json:"calls"`
}

type importResult struct {
	importer.Result
	Error string `json:"error,omitempty"`
}

func (c *importCmd) Run(a *app) error {
	files, err := importer.Find(c.Paths...)
	if err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	step, done := a.progress("importing", len(files))
	results, err := importer.Import(ctx, files, c.Output, importer.Options{Secrets: c.Secrets, Force: c.Force, Jobs: c.Jobs, Progress: step})
	done()
	if err != nil {
		return err
	}
	summary := a.reportImports(results)
	if c.wantsJSON() {
		err = a.printImportJSON(summary, results)
	} else {
		_, err = fmt.Fprintln(a.stdout, c.tally(summary, results))
	}
	switch {
	case err != nil:
		return err
	case summary.Failed > 0:
		return exitError
	case summary.Imported == 0:
		return withHint(fmt.Errorf("no logs in %s", strings.Join(c.Paths, ", ")), "`reenact import --help` lists the formats")
	}
	return nil
}

// reportImports names on stderr whatever was not imported whole, and counts the results.
func (a *app) reportImports(results []importer.Result) (summary importSummary) {
	const maxListed = 5
	existing, unknown := 0, false
	for _, r := range results {
		path := decode.Visible(r.Path)
		switch r.Status {
		case importer.Skipped:
			summary.Skipped++
			a.warnf("%s: skipped: %s", path, decode.Visible(r.Err.Error()))
		case importer.Failed:
			summary.Failed++
			unknown = unknown || errors.Is(r.Err, importer.ErrUnknownFormat)
			if errors.Is(r.Err, fs.ErrExist) {
				if existing++; existing > maxListed {
					continue
				}
			}
			a.warnf("%s: %s", path, decode.Visible(r.Err.Error()))
		case importer.Imported:
			summary.Imported++
			summary.Calls += r.Calls
			if r.CutShort {
				a.warnf("%s is cut short, so %s is marked as such", path, decode.Visible(r.Output))
			}
			if len(r.Unread) > 0 {
				a.warnf("%s: %s; with %s unread, a replay of %s cannot pass",
					path, decode.Visible(r.Unread[0]), plural(len(r.Unread), "part"), decode.Visible(r.Output))
			}
		}
	}
	if existing > maxListed {
		a.warnf("and %d more exist already", existing-maxListed)
	}
	if existing > 0 {
		fmt.Fprintln(a.stderr, "hint: --force replaces transcripts that exist")
	}
	if unknown {
		fmt.Fprintln(a.stderr, "hint: `reenact import --help` lists the formats")
	}
	return summary
}

func (c *importCmd) tally(s importSummary, results []importer.Result) string {
	into := c.Output
	for _, r := range results {
		if s.Imported == 1 && r.Status == importer.Imported {
			into = r.Output
		}
	}
	line := fmt.Sprintf("imported %s with %s into %s", plural(s.Imported, "transcript"), plural(s.Calls, "tool call"), decode.Visible(into))
	if s.Imported == 0 {
		line = "imported nothing"
	}
	if s.Failed > 0 {
		line += fmt.Sprintf("; %d failed", s.Failed)
	}
	if s.Skipped > 0 {
		line += fmt.Sprintf("; %d skipped", s.Skipped)
	}
	return line
}

func (a *app) printImportJSON(summary importSummary, results []importer.Result) error {
	listed := make([]importResult, len(results))
	for i, r := range results {
		if listed[i].Result = r; r.Err != nil {
			listed[i].Error = r.Err.Error()
		}
	}
	return a.printJSON(struct {
		Summary importSummary  `json:"summary"`
		Results []importResult `json:"results"`
	}{summary, listed})
}
