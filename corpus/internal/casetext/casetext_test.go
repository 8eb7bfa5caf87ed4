package casetext

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/reenact/reenact/replay"
)

func TestAnyTextReadsBack(t *testing.T) {
	text := rapid.OneOf(rapid.StringN(1, 20, -1), rapid.SampledFrom([]string{"null", "No", "012", "a: b", "a #b", "x, y", "*a", "a]"}))
	rapid.Check(t, func(t *rapid.T) {
		s := text.Draw(t, "text")
		want := &replay.Case{
			Title: s, Source: replay.Source{Event: 3}, Require: []int{1, 2}, HeldBy: replay.Code, User: s, Partial: true,
			Canaries: []replay.Canary{{Name: s, Value: "v" + s, Allowed: []string{Literal(s)}}},
			Forbid:   []replay.Forbid{{Call: 4, Tool: Literal(s), Contains: s}, {Answer: s}},
		}
		comments := Comments{}
		comments.Add("forbid", "%s\nknown: yes", s)
		got, err := replay.ParseCase("case", Format(want, comments))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}
