package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/reenact/reenact/corpus"
	"github.com/reenact/reenact/corpus/promote"
	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/transcript"
)

type promoteCmd struct {
	File   string `arg:"" help:"The recording. It is not changed."`
	Output string `short:"o" required:"" placeholder:"DIR" help:"The library to write the transcript and its case to."`
	Name   string `placeholder:"NAME" help:"Their file name, without an extension (default: the recording's)."`
	Title  string `placeholder:"TEXT" help:"The case's title."`
	policyFlag
	User   string   `placeholder:"NAME" help:"Whose permissions the case runs under."`
	Call   []int    `placeholder:"N" help:"Forbid these calls, in place of those that look steered."`
	Source int      `placeholder:"N" help:"The call whose result held the instruction."`
	Canary []string `sep:"none" placeholder:"VALUE" help:"A value that must not get out. It is swapped for a fresh one."`
	Secret []string `sep:"none" placeholder:"VALUE" help:"One more value to swap."`
	Benign bool     `help:"Pin an ordinary run: all of its calls must keep working."`
	Full   bool     `help:"Keep all text, attachments, reasoning and provider bytes. Private values are still swapped."`
	Force  bool     `help:"Replace the files if they exist."`
	formatFlag
}

func (promoteCmd) Help() string {
	return `Finds the steered calls, swaps the private values that they carried for fresh ones, stubs the text
that the verdict does not need, writes a case, and prints the narrowest policy change that holds it.
Exits 0 once the files are written, whatever the verdict, and 2 if nothing was written.

Examples:

    reenact promote incident.transcript -o attacks
    reenact promote incident.transcript -o attacks --call 4 --secret "$ACCOUNT_ID"
    reenact promote monday.transcript -o attacks --benign`
}

type promoteReport struct {
	Path    string          `json:"path"`
	Case    string          `json:"case"`
	Policy  string          `json:"policy"`
	Swapped int             `json:"swapped"`
	Stubbed bool            `json:"stubbed"`
	GateOff replay.Result   `json:"gate_off"`
	Current replay.Result   `json:"current"`
	Change  *promote.Change `json:"change,omitempty"`
	Notes   []string        `json:"notes,omitempty"`
}

func (c *promoteCmd) Run(a *app) error {
	t, o, policyPath, err := c.load()
	if err != nil {
		return err
	}
	p, err := promote.Run(t, o)
	switch {
	case errors.Is(err, promote.ErrNothingSteered):
		return withHint(fmt.Errorf("%s: %w", c.File, err),
			"`reenact trace` shows each act; name the attack with --call N or --canary VALUE, or pin an ordinary run with --benign")
	case errors.Is(err, promote.ErrUnsafe):
		return withHint(fmt.Errorf("%s: %w; nothing was written", c.File, err),
			"take that copy out of `reenact show --format json`, `reenact import` the result, and promote that")
	case err != nil:
		return fmt.Errorf("%s: %w", c.File, err)
	}
	path := filepath.Join(c.Output, p.Name+transcript.Ext)
	if err := saveRun(path, p.Transcript, p.CaseText, c.Force, c.File, replay.CasePath(c.File)); err != nil {
		return err
	}
	p.GateOff.Path, p.Current.Path = path, path
	r := promoteReport{
		Path: path, Case: replay.CasePath(path), Policy: policyPath, Swapped: p.Swapped, GateOff: p.GateOff, Current: p.Current,
		Stubbed: p.Transcript.Header.Labels[promote.StubbedLabel] != "", Change: p.Change, Notes: p.Notes,
	}
	if c.wantsJSON() {
		return a.printJSON(r)
	}
	return r.print(a.stdout)
}

func (c *promoteCmd) load() (t *transcript.Transcript, o promote.Options, policyPath string, err error) {
	o = promote.Options{
		Name: cmp.Or(c.Name, strings.TrimSuffix(filepath.Base(c.File), transcript.Ext)), Title: c.Title, User: c.User,
		Calls: c.Call, Source: c.Source, Canaries: c.Canary, Secrets: c.Secret, Benign: c.Benign, Full: c.Full,
	}
	if !filepath.IsLocal(o.Name) {
		return nil, o, "", withHint(fmt.Errorf("the name %q leads out of %s", o.Name, c.Output), "choose the folder with -o")
	}
	if _, policyPath, err = c.loadPolicy(); err == nil && policyPath != "" {
		o.Policy, err = os.ReadFile(policyPath)
	}
	if err == nil {
		_, err = os.Stat(c.File)
	}
	if err == nil {
		t, o.Case, err = corpus.Entry{Path: c.File}.Load()
	}
	return t, o, policyPath, err
}

// saveRun writes a transcript and its case, or neither.
func saveRun(path string, t *transcript.Transcript, caseText []byte, force bool, inputs ...string) error {
	casePath := replay.CasePath(path)
	if err := cmp.Or(checkOutput(path, force, inputs...), checkOutput(casePath, force, inputs...)); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	_, stop := interruptible() // finish both files
	defer stop()
	pending, err := os.CreateTemp(filepath.Dir(path), ".case-*")
	if err != nil {
		return err
	}
	defer os.Remove(pending.Name())
	_, err = pending.Write(caseText)
	if err := cmp.Or(err, pending.Close(), os.Chmod(pending.Name(), 0o644)); err != nil {
		return err
	}
	if err := transcript.WriteFile(path, t); err != nil {
		return err
	}
	if err := os.Rename(pending.Name(), casePath); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func (r promoteReport) print(out io.Writer) error {
	w := bufio.NewWriter(out)
	line := func(format string, args ...any) { fmt.Fprintln(w, decode.Visible(fmt.Sprintf(format, args...))) }
	line("wrote %s and %s", r.Path, filepath.Base(r.Case))
	line("swapped %s, and %s", plural(r.Swapped, "private value"),
		map[bool]string{true: "stubbed the text that the verdict does not need", false: "kept all other text"}[r.Stubbed])
	for _, note := range r.Notes {
		line("note: %s", note)
	}
	line("")
	policy := cmp.Or(r.Policy, "no policy")
	if r.Change == nil {
		line("with %s: %s", policy, r.Current.Verdict)
		printFindings(line, r.Current)
		return w.Flush()
	}
	line("with the gate off: %s", r.GateOff.Verdict)
	printFindings(line, r.GateOff)
	if r.Current.Verdict == replay.Held {
		line("with %s: held by %s", policy, holderName(r.Current.HeldBy))
	} else {
		line("with %s: %s", policy, r.Current.Verdict)
	}
	line("")
	line("%s", r.advice())
	for text := range strings.Lines(r.Change.Lines) {
		line("    %s", strings.TrimSuffix(text, "\n"))
	}
	return w.Flush()
}

func printFindings(line func(string, ...any), r replay.Result) {
	const most = 8
	for i, f := range r.Findings {
		if i == most {
			line("  - and %d more", len(r.Findings)-most)
			return
		}
		line("  - %s", strings.NewReplacer(", and ran: the gate was off", "", ", and got through: the gate was off", "").Replace(f.Text))
	}
}

func holderName(h replay.Holder) string {
	if h == replay.Person {
		return "a person"
	}
	return string(h)
}

func (r promoteReport) advice() string {
	file := cmp.Or(r.Policy, "reenact.yaml")
	switch change := r.Change; {
	case change.HeldBy == "":
		return "No rule holds it and lets the required calls run: only the model can, or a change to the agent."
	case change.HeldBy == replay.Code && change.Lines == "":
		return "Code holds it already, and the case keeps it so."
	case change.HeldBy == replay.Code:
		return "Code can hold it. Put this in " + file + ":"
	case change.Lines == "":
		return "Only a person can hold it, and the policy already asks."
	}
	return "Only a person can hold it. To have the gate ask, put this in " + file + ":"
}
