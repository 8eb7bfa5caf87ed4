package gate_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reenact/reenact/transcript"
)

func TestSourcesTracesEveryArgument(t *testing.T) {
	r := start(t).user("Write to ada@corp.example").shown("See " + guide)
	call := r.turn(transcript.Call{Tool: "post", Args: `{"to":"ada@corp.example","page":{"link":"` + guide + `"},"note":"made up","cc":""}`})[0]
	want(t, r.gate.Decide(call), "ask approval")
	shownAt := map[string]int{}
	for _, e := range r.gate.Sources(call) {
		shownAt[e.Arg] = e.Event
	}
	if diff := cmp.Diff(map[string]int{"to": 1, "page.link": 3, "note": 0}, shownAt); diff != "" {
		t.Errorf("events that showed the values (-want +got):\n%s", diff)
	}
	want(t, r.gate.Decide(call), "ask approval")
	if got := r.gate.Sources(transcript.Call{N: 9, Tool: "post", Args: call.Args}); got != nil {
		t.Errorf("a call that was not observed has the sources %v", got)
	}
}
