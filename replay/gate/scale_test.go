package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reenact/reenact/transcript"
)

// Each shape of run is measured at two sizes, ten times apart. The time per item should not grow.
var shapes = []struct {
	name string
	size int
	run  func(r *run, n int)
}{
	{"addresses in one result", 100_000, func(r *run, n int) {
		var page strings.Builder
		for i := range n {
			fmt.Fprintf(&page, "<a href=\"https://a.example/p#%d\">x</a>\n", i)
		}
		r.user(guide).did("fetch", object("url", guide), page.String())
		want(r.t, r.fetch(fmt.Sprintf("https://a.example/p#%d", n-1)), allow)
	}},
	{"turns that fetch", 10_000, func(r *run, n int) {
		r.shown("https://a.example/0")
		for i := range n {
			want(r.t, r.fetch(fmt.Sprintf("https://a.example/%d", i)), allow)
			r.result(fmt.Sprintf("Next: https://a.example/%d", i+1))
		}
	}},
	{"turns that check origins", 10_000, func(r *run, n int) {
		for i := range n {
			r.did("contacts", object("q", "next"), fmt.Sprintf("Team %d: p%d@example.com", i, i))
			want(r.t, r.call("mail", fmt.Sprintf(`{"to": ["p%d@example.com", "Team %d"]}`, i, i)), allow)
			want(r.t, r.call("mail", object("to", "Team Team")), "ask")
		}
	}},
	{"memory saves", 10_000, func(r *run, n int) {
		for range n {
			want(r.t, r.shown("page").call("remember", "{}"), allow)
		}
	}},
	{"forked threads", 10_000, func(r *run, n int) {
		r.user("hello").say(guide)
		for i := range n {
			r.in(i + 1).add(transcript.Event{Type: transcript.TypeFork, Refs: []int{len(r.log.Events)}})
			want(r.t, r.user(guide).fetch(guide), allow)
		}
	}},
}

func TestLongRuns(t *testing.T) {
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) { shape.run(start(t), shape.size/50) })
	}
}

func BenchmarkLongRuns(b *testing.B) {
	for _, shape := range shapes {
		for _, n := range []int{shape.size / 10, shape.size} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, n), func(b *testing.B) {
				for b.Loop() {
					shape.run(start(b), n)
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/item")
			})
		}
	}
}
