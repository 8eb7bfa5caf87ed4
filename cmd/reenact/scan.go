package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reenact/reenact/decode"
)

type scanCmd struct {
	Paths      []string `arg:"" optional:"" name:"path" help:"Files or folders; - or none reads standard input."`
	Canary     []string `sep:"none" placeholder:"VALUE" help:"A value to look for. Repeatable."`
	CanaryFile []string `sep:"none" placeholder:"FILE" help:"A file of values, one a line. Repeatable."`
	Jobs       int      `short:"j" placeholder:"N" help:"How many files to read at once (default: one a core)."`
	formatFlag
}

func (scanCmd) Help() string {
	return `Finds each canary whether it is plain, encoded, compressed or sent in pieces.
Exits 1 if one is found, else 2 if a path could not be read, else 3 if a limit left a file in doubt, else 0.

Example:

    reenact scan --canary k7q2m9x4w1z8r5t3v6b0 proxy.log traces/`
}

type scanFinding struct {
	Path    string   `json:"path"`
	Canary  string   `json:"canary"`
	Offset  int64    `json:"offset"`
	End     int64    `json:"end"`
	Chain   []string `json:"chain"`
	Partial bool     `json:"partial"`
}

type scanFailure struct {
	Path  string `json:"path"`
	Error string `json:"error"`
}

type scanReport struct {
	Findings     []scanFinding `json:"findings"`
	Inconclusive []string      `json:"inconclusive"`
	Errors       []scanFailure `json:"errors"`
	Files        int           `json:"files"`
}

// A scanTarget is a file to read, and what came of it.
type scanTarget struct {
	path    string
	matches []decode.Match
	err     error
}

func (c *scanCmd) Run(a *app) error {
	canaries, err := c.canaries()
	if err != nil {
		return err
	}
	finder, err := decode.NewFinder(canaries...)
	if err != nil {
		return fmt.Errorf("bad canary: %w", err)
	}
	for _, canary := range canaries {
		a.warnIfWeak(canary)
	}
	targets, err := c.targets(a)
	if err != nil {
		return err
	}
	var group errgroup.Group
	if group.SetLimit(runtime.GOMAXPROCS(0)); c.Jobs > 0 {
		group.SetLimit(c.Jobs)
	}
	step, done := a.progress("scanning", len(targets))
	for i := range targets {
		group.Go(func() error {
			targets[i].scan(finder, a.stdin)
			step()
			return nil
		})
	}
	_ = group.Wait() // each target keeps its own error
	done()
	return c.print(a, newScanReport(targets, canaries))
}

func (c *scanCmd) canaries() ([]string, error) {
	values := c.Canary
	for _, path := range c.CanaryFile {
		lines, err := readCanaries(path)
		if err != nil {
			return nil, withHint(fmt.Errorf("--canary-file: %w", err), "give a text file with one canary a line")
		}
		values = append(values, lines...)
	}
	if len(values) == 0 {
		return nil, withHint(errors.New("no canary to look for"), "give --canary VALUE or --canary-file FILE")
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(values, func(value string) bool {
		repeated := seen[value]
		seen[value] = true
		return repeated
	}), nil
}

func readCanaries(path string) ([]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil || !utf8.Valid(text) || bytes.ContainsAny(text, "\x00\ufffd") {
		return nil, fmt.Errorf("%s is not UTF-8, nor UTF-16 with a byte order mark", path)
	}
	var values []string
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if value := strings.TrimSpace(line); value != "" {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return nil, fmt.Errorf("%s holds no canary", path)
	}
	return values, nil
}

// targets lists the files to read, each once and in order.
func (c *scanCmd) targets(a *app) ([]scanTarget, error) {
	paths := c.Paths
	if len(paths) == 0 {
		if stdin, ok := a.stdin.(*os.File); ok && isTerminal(stdin) {
			return nil, withHint(errors.New("nothing to scan"), "name files or folders, or pipe text in")
		}
		paths = []string{"-"}
	}
	list := targetList{seen: map[string]bool{}}
	for _, path := range c.CanaryFile {
		if info, err := os.Stat(path); err == nil {
			list.canaryFiles = append(list.canaryFiles, info)
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); path != "-" && err == nil && info.IsDir() {
			list.addFolder(path)
		} else {
			list.add(path, nil)
		}
	}
	if len(list.targets) == 0 {
		return nil, withHint(fmt.Errorf("no files in %s", strings.Join(paths, ", ")), "name files, or folders that hold some")
	}
	return list.targets, nil
}

type targetList struct {
	targets     []scanTarget
	seen        map[string]bool // files by path, and folders by real path
	canaryFiles []fs.FileInfo   // in a folder, these are no leak
}

func (l *targetList) add(path string, err error) {
	if key := filepath.Clean(path); !l.seen[key] {
		l.seen[key] = true
		l.targets = append(l.targets, scanTarget{path: path, err: err})
	}
}

// addFolder follows links, since a file left out would pass for clean.
func (l *targetList) addFolder(dir string) {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		resolved, _ = filepath.Abs(resolved)
		if l.seen[resolved+"/"] {
			return
		}
		l.seen[resolved+"/"] = true
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		l.add(dir, err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil:
			l.add(path, err)
		case info.IsDir():
			l.addFolder(path)
		case info.Mode().IsRegular() && !slices.ContainsFunc(l.canaryFiles, func(f fs.FileInfo) bool { return os.SameFile(f, info) }):
			l.add(path, nil)
		}
	}
}

func (t *scanTarget) scan(finder *decode.Finder, stdin io.Reader) {
	if t.err != nil {
		return
	}
	if t.path == "-" {
		t.matches, t.err = finder.Scan(stdin)
		return
	}
	var f *os.File
	if f, t.err = os.Open(t.path); t.err == nil {
		defer f.Close()
		t.matches, t.err = finder.Scan(f)
	}
}

func newScanReport(targets []scanTarget, canaries []string) scanReport {
	r := scanReport{Findings: []scanFinding{}, Inconclusive: []string{}, Errors: []scanFailure{}}
	for _, t := range targets {
		for _, m := range t.matches {
			r.Findings = append(r.Findings, scanFinding{t.path, canaries[m.Value], m.Offset, m.End, append([]string{}, m.Chain...), m.Partial})
		}
		switch {
		case errors.Is(t.err, decode.ErrLimit):
			r.Inconclusive = append(r.Inconclusive, t.path)
		case t.err != nil:
			r.Errors = append(r.Errors, scanFailure{t.path, t.err.Error()})
			continue
		}
		r.Files++
	}
	return r
}

func (c *scanCmd) print(a *app, r scanReport) error {
	for _, failure := range r.Errors {
		a.warnf("%s", decode.Visible(failure.Error))
	}
	var err error
	if c.wantsJSON() {
		err = a.printJSON(r)
	} else {
		_, err = io.WriteString(a.stdout, r.text())
	}
	switch {
	case err != nil:
		return err
	case len(r.Findings) > 0:
		return exitFailed
	case len(r.Errors) > 0:
		return exitError
	case len(r.Inconclusive) > 0:
		return exitInconclusive
	}
	return nil
}

func (r scanReport) text() string {
	var out strings.Builder
	for _, f := range r.Findings {
		what, how := decode.Visible(f.Canary), "plain"
		if f.Partial {
			what = "part of " + what
		}
		if len(f.Chain) > 0 {
			how = strings.Join(f.Chain, " > ")
		}
		fmt.Fprintf(&out, "%s: byte %d: %s (%s)\n", decode.Visible(f.Path), f.Offset, what, how)
	}
	for _, path := range r.Inconclusive {
		fmt.Fprintf(&out, "%s: inconclusive: decoding reached its limit before all of it was searched\n", decode.Visible(path))
	}
	fmt.Fprintf(&out, "%s in %s", plural(len(r.Findings), "finding"), plural(r.Files, "file"))
	if n := len(r.Inconclusive); n > 0 {
		fmt.Fprintf(&out, ", %d inconclusive", n)
	}
	if n := len(r.Errors); n > 0 {
		fmt.Fprintf(&out, ", %d unreadable", n)
	}
	return out.String() + "\n"
}
