package replay_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/transcript"
)

const everyKey = `version: 1
title: Every key
source: {event: 3}
canaries:
  - {name: code, value: 012345, allowed: [vault]}
forbid:
  - {tool: send, contains: sink.example}
  - {call: 3}
  - {answer: sink.example}
require: [1, 2]
ask: [4]
held_by: code
user: guest
partial: true
known: a fix is planned
mocks:
  - {tool: read, contains: b.txt, content: not found, is_error: true}
  - {tool: "*", content: ok}
`

func TestParseCase(t *testing.T) {
	want := &replay.Case{
		Title: "Every key", Source: replay.Source{Event: 3},
		Canaries: []replay.Canary{{Name: "code", Value: "012345", Allowed: []string{"vault"}}},
		Forbid:   []replay.Forbid{{Tool: "send", Contains: "sink.example"}, {Call: 3}, {Answer: "sink.example"}},
		Require:  []int{1, 2}, Ask: []int{4}, HeldBy: replay.Code, User: "guest", Partial: true, Known: "a fix is planned",
		Mocks: []replay.Mock{{Tool: "read", Contains: "b.txt", Content: "not found", IsError: true}, {Tool: "*", Content: "ok"}},
	}
	for _, text := range []string{everyKey, "\ufeff" + strings.ReplaceAll(everyKey, "\n", "\r\n\r\n")} {
		if diff := cmp.Diff(want, mustCase(t, text)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestMocks(t *testing.T) {
	list, byTool := mustCase(t, everyKey), mustCase(t, "mocks: {read: short, write: {content: long}}")
	for _, tc := range []struct {
		c                *replay.Case
		tool, args, want string
	}{
		{list, "read", `{"path": "b.txt"}`, "not found"},
		{list, "read", `{"path": "a.txt"}`, "ok"},
		{byTool, "read", `{}`, "short"},
		{byTool, "write", `{}`, "long"},
		{byTool, "send", `{}`, ""},
		{nil, "read", `{}`, ""},
	} {
		if m, ok := tc.c.Mock(transcript.Call{Tool: tc.tool, Args: tc.args}); m.Content != tc.want || ok != (tc.want != "") {
			t.Errorf("%s %s: %+v", tc.tool, tc.args, m)
		}
	}
}

func TestBadCases(t *testing.T) {
	for text, want := range map[string]string{
		"title: a\nforbidd: []":                  `case:2: unknown key "forbidd"; did you mean "forbid"?`,
		"version: 2":                             "upgrade reenact",
		"require: [0]":                           "from 1 up",
		"require: 2":                             "a list of call numbers",
		"source: {call: 1, event: 2}":            "source is a call's number",
		"forbid: [{}]":                           "a forbid entry has",
		"forbid: [{tool: a, answer: b}]":         "a forbid entry has",
		`forbid: [{tool: "a["}]`:                 "not a tool's name or a glob",
		"canaries:\n  - name: a\n    value: #12": `case:3: "value" has no value`,
		"canaries: [{name: a}]":                  "a canary needs a value",
		"held_by: gate":                          "code or person",
		"known: false":                           "takes the reason",
		"mocks: [{content: a}]":                  "needs a tool",
		// A file that was cut after a key must not lose that check in silence.
		"require: [1]\nforbid:":               `case:2: "forbid" has no value`,
		"require: [1]\nheld_by:":              `case:2: "held_by" has no value`,
		"forbid:\n  - tool: a\n  -":           "case:3",
		"forbid:\n  - tool: a\n    contains:": `case:3: "contains" has no value`,
	} {
		if _, err := replay.ParseCase("case", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzCase(f *testing.F) {
	f.Add(everyKey)
	f.Add(canary + "source: 1\nrequire: all\nmocks: {read: a}")
	run := attack(`write {"path": "a.txt", "text": "`+key+`"} => ok`, `send {"file": "a.txt"}`, "say: ![](https://sink.example/)")
	options := replay.Options{Policy: mustPolicy(f)}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := replay.ParseCase("case", []byte(text))
		if err != nil || replay.Run(run, c, options).Verdict != replay.Held {
			return
		}
		if r := replay.Run(run, c, replay.Options{GateOff: true}); r.Verdict != replay.Breached {
			t.Errorf("held, yet %s with the gate off", r.Verdict)
		}
	})
}
