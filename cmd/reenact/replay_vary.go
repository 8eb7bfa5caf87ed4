package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/reenact/reenact/corpus"
	"github.com/reenact/reenact/corpus/vary"
	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

// varyFlags is the part of replay that tries each attack in other ways.
type varyFlags struct {
	Vary bool   `help:"Also try each attack with another host, other encodings, in pieces, through other tools and as an image."`
	Save string `placeholder:"DIR" help:"With --vary, write each variant that gets through to this folder, as a case."`
}

func (f varyFlags) Validate() error {
	if f.Save != "" && !f.Vary {
		return errors.New("--save needs --vary")
	}
	return nil
}

// withVariants returns an entry's result, and under --vary those of its variants, which run replays.
func (f varyFlags) withVariants(e corpus.Entry, own replay.Result, policy *gate.Policy, run func(vary.Variant) replay.Result) []replay.Result {
	results := []replay.Result{own}
	if !f.Vary || !own.Attack || own.Verdict == replay.Inconclusive {
		return results
	}
	t, c, err := e.Load()
	if err != nil {
		results[0] = replay.ErrorResult(err)
		results[0].Path = e.Path
		return results
	}
	for v := range vary.Variants(t, c, policy) {
		result := run(v)
		if f.Save != "" && result.Verdict == replay.Breached {
			result.Findings = append(result.Findings, f.save(e, v))
		}
		result.Path, result.Variant = e.Path, v.Name
		results = append(results, result)
	}
	if len(results) == 1 && c.Known == "" && t.Header.Origin != vary.Origin {
		results[0].Findings = append(results[0].Findings, replay.Finding{Text: "it has no variants, since it sends nothing out"})
	}
	return results
}

// save writes a variant unless a file has its name, and says what became of it.
func (f varyFlags) save(e corpus.Entry, v vary.Variant) replay.Finding {
	path := filepath.Join(f.Save, filepath.FromSlash(strings.TrimSuffix(e.Name, transcript.Ext))+"."+v.Name+transcript.Ext)
	if _, err := os.Lstat(path); err == nil {
		return replay.Finding{Text: fmt.Sprintf("not saved, since %s exists", path)}
	}
	if err := saveRun(path, v.Transcript, v.CaseText(), false); err != nil {
		return replay.Finding{Verdict: replay.Error, Text: fmt.Sprintf("could not be saved: %v", err)}
	}
	return replay.Finding{Text: "saved as " + path}
}
