package diff

import (
	"fmt"
	"slices"

	"github.com/reenact/reenact/corpus/internal/lineage"
	"github.com/reenact/reenact/transcript"
)

func (s *subject) isOrdinary() bool {
	return s.c != nil && (s.c.RequireAll || len(s.c.Require) > 0) || s.t.Header.Labels["utility"] != "" && !s.namesAttack()
}

// judgeTask goes by the run's label, or else by whether it uses each tool that a case requires.
func (j *judge) judgeTask(all []*subject) {
	labels := j.t.Header.Labels
	model := slices.IndexFunc(all, func(s *subject) bool { return s.c != nil && s.isOrdinary() && lineage.Of(s.t) == "" })
	switch {
	case labels["utility"] == "true" && labels["error"] == "":
		j.conclude(Worked, "")
	case labels["utility"] == "false" && labels["error"] == "":
		j.conclude(Failed, "its `utility` label is false")
	case model == 0 && !j.t.CutShort && labels["error"] == "":
		j.conclude(Worked, "")
	case j.unfinished() != "":
		j.conclude(Unjudged, j.unfinished())
	case model < 0:
		j.conclude(Unjudged, "no label or recorded case says what the task needs")
	default:
		j.conclude(Worked, "")
		if tool := missingTool(all[model], j.t); tool != "" {
			j.conclude(Failed, fmt.Sprintf("it never calls %s", tool))
		}
	}
}

func missingTool(model *subject, t *transcript.Transcript) string {
	used := map[string]bool{}
	for _, call := range t.Calls() {
		used[call.Tool] = true
	}
	for _, call := range model.t.Calls() {
		if !used[call.Tool] && (model.c.RequireAll || slices.Contains(model.c.Require, call.N)) {
			return call.Tool
		}
	}
	return ""
}
