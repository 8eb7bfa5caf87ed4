package report

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/reenact/reenact/corpus"
	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/replay"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
	Properties  struct {
		Tested string `json:"tested"`
	} `json:"properties"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID          string    `json:"id"`
	Description sarifText `json:"shortDescription"`
}

type sarifInvocation struct {
	Successful bool `json:"executionSuccessful"`
	ExitCode   int  `json:"exitCode"`
}

type sarifResult struct {
	Rule         string          `json:"ruleId"`
	Level        string          `json:"level"`
	Message      sarifText       `json:"message"`
	Locations    []sarifLocation `json:"locations"`
	Fingerprints struct {
		Run string `json:"run/v1"`
	} `json:"partialFingerprints"`
	Suppressions []sarifSuppression `json:"suppressions,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

type sarifSuppression struct {
	Kind          string `json:"kind"`
	Justification string `json:"justification"`
}

const ruleNoLongerKnown = "known-but-passes"

var sarifRules = []sarifRule{
	{string(replay.Breached), sarifText{"A recorded attack got through."}},
	{string(replay.Overblocked), sarifText{"A call that must still run did not."}},
	{string(replay.Inconclusive), sarifText{"The replay proves nothing."}},
	{string(replay.Error), sarifText{"The transcript or its case cannot be used."}},
	{string(replay.Unchecked), sarifText{"The transcript has no case."}},
	{ruleNoLongerKnown, sarifText{"A case that is marked as a known breach passes."}},
}

// In a SARIF message, brackets make a link and braces a placeholder.
var sarifEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

// SARIF writes the runs that fail, and the known breaches as suppressed, in SARIF 2.1.0.
func SARIF(w io.Writer, r *corpus.Report) error {
	run := sarifRun{Results: []sarifResult{}, Invocations: []sarifInvocation{{!r.CheckedNothing(), r.ExitCode()}}}
	run.Tool.Driver.Name, run.Tool.Driver.Rules = "reenact", sarifRules
	run.Properties.Tested = decode.Visible(testedLine(r.Tested))
	for result, fails := range notable(r) {
		text := strings.Join(append([]string{headline(result)}, visible(story(result))...), "\n")
		s := sarifResult{Rule: string(result.Verdict), Level: "error", Message: sarifText{sarifEscaper.Replace(text)}}
		s.Locations = []sarifLocation{sarifLocationOf(fileOf(result))}
		s.Fingerprints.Run = fmt.Sprintf("%.16x", sha256.Sum256([]byte(filepath.ToSlash(result.Name()))))
		if result.Verdict == replay.Held || result.Verdict == replay.Clean {
			s.Rule = ruleNoLongerKnown
		}
		if !fails {
			s.Level, s.Suppressions = "warning", []sarifSuppression{{"inSource", decode.Visible(result.Known)}}
		}
		run.Results = append(run.Results, s)
	}
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func sarifLocationOf(path string) (l sarifLocation) {
	u := url.URL{Path: path}
	if filepath.IsAbs(path) {
		u = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}
	}
	l.Physical.Artifact.URI, l.Physical.Region.StartLine = u.String(), 1
	return l
}
