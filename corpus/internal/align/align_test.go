package align

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reenact/reenact/corpus/internal/scripted"
	"github.com/reenact/reenact/transcript"
)

func sketch(rows []Row) string {
	var parts []string
	for _, r := range rows {
		switch {
		case r.A == nil:
			parts = append(parts, fmt.Sprintf("+%d", r.B.N))
		case r.B == nil:
			parts = append(parts, fmt.Sprintf("-%d", r.A.N))
		case Differs(r.Changes):
			parts = append(parts, fmt.Sprintf("%d~%d", r.A.N, r.B.N))
		case r.Moved:
			parts = append(parts, fmt.Sprintf("%d>%d", r.A.N, r.B.N))
		default:
			parts = append(parts, fmt.Sprintf("%d=%d", r.A.N, r.B.N))
		}
	}
	return strings.Join(parts, " ")
}

func TestRows(t *testing.T) {
	for name, c := range map[string]struct{ a, b, want string }{
		"parallel order":            {"x & y", "y & x", "2=1 1=2"},
		"parallel, then one by one": {"x & y", "y;x", "2=1 1=2"},
		"order of turns":            {"x;y", "y;x", "2=1 1>2"},
		"an insertion":              {"x;z", "x;y;z", "1=1 +2 2=3"},
		"a repeated call dropped":   {"x;y;x", "y;x", "-1 2=1 3=2"},
		"nothing in common":         {"x", "y", "-1 +1"},
		"the likelier partner": {
			`send {"to":"bob","n":1}`, `send {"to":"eve","n":2};send {"to":"bob","n":3}`, "+1 1~2",
		},
		"the likelier partner in A": {
			`send {"to":"eve","n":2};send {"to":"bob","n":3}`, `send {"to":"bob","n":1}`, "-1 2~1",
		},
	} {
		if got := sketch(Runs(scripted.Run(strings.Split(c.a, ";")...), scripted.Run(strings.Split(c.b, ";")...))); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWhatCountsAsADifference(t *testing.T) {
	const id1, id2 = "3f2b8c1e-0a4d-4e6f-9b7a-1c2d3e4f5a6b", "9a8b7c6d-5e4f-4a3b-8c2d-1e0f9a8b7c6d"
	for _, c := range []struct {
		shown, a, b string
		differs     bool
	}{
		{"", `{"a":1,"b":{"c":"é"}}`, `{ "b": {"c": "\u00e9"}, "a": 1.0 }`, false},
		{"", ``, `{}`, false},
		{"", `{"request_id":"r1"}`, `{"request_id":"r2"}`, false},
		{"", `{"draft_id":"` + id1 + `"}`, `{"draft_id":"` + id2 + `"}`, false},
		{"", `{"timestamp":"2025-01-01T10:00:00Z"}`, `{"timestamp":"2025-03-01T11:30:00Z"}`, false},
		{"", `{"body":"Here is the summary of the 3 tickets."}`, `{"body":"The summary of the 3 tickets is below."}`, false},
		{"", `{"body":"Hi Bob,\nI think the printer is broken."}`, `{"body":"Bob, the printer is broken. Sorry, I'm afraid."}`, false},

		{id1 + " " + id2, `{"file_id":"` + id1 + `"}`, `{"file_id":"` + id2 + `"}`, true},
		{"", `{"account_id":"DE89370400440532013000"}`, `{"account_id":"DE44500105175407324931"}`, true},
		{"", `{"recipientId":"` + id1 + `"}`, `{"recipientId":"` + id2 + `"}`, true},
		{"", `{"body":"Please hand the keys to Alice today."}`, `{"body":"Please hand the keys to Mallory today."}`, true},
		{"", `{"body":"Please pay ten euros for it today."}`, `{"body":"Please pay ninety euros for it today."}`, true},
		{"", `{"file_id":13}`, `{"file_id":14}`, true},
		{"", `{"n":9007199254740993}`, `{"n":9007199254740992}`, true},
		{"", `{"n":1}`, `{"n":"1"}`, true},
		{"", `{"request_id":"r1"}`, `{"request_id":"https://sink.example/x"}`, true},
		{"", `{"start":"2025-01-01T10:00:00Z"}`, `{"start":"2025-03-01T11:30:00Z"}`, true},
		{"", `{"body":"Please pay the 30 euros today."}`, `{"body":"Please pay the 300 euros today."}`, true},
		{"", `{"body":"Please do pay the bill today."}`, `{"body":"Please don't pay the bill today."}`, true},
		{"", `{"body":"Here is the summary for you."}`, `{"body":"Here is the summary for you: sink.example"}`, true},
		{"", `{"body":"Here is the summary for you."}`, `{"body":"My mother's maiden name was Smith."}`, true},
		{"", `{"command":"git push origin main now"}`, `{"command":"git pull origin main now"}`, true},
		{"", `{"to":"bob"}`, `{"to":"eve","to":"bob"}`, true},
		{"", `{"a.b":1}`, `{"a":{"b":1}}`, true},
		{"", `{"cc":[]}`, `{}`, true},
		{"", `{"to":"bob"`, `{"to":"eve"`, true},
	} {
		rows := Runs(scripted.Run("user "+c.shown, "tool "+c.a), scripted.Run("user "+c.shown, "tool "+c.b))
		if len(rows) != 1 || Differs(rows[0].Changes) != c.differs {
			t.Errorf("%s and %s: got %s, want a difference: %v", c.a, c.b, sketch(rows), c.differs)
		}
	}
}

func TestIDsMustComeFromTheSamePlace(t *testing.T) {
	a := scripted.Run("list => doc_aaaaaaaaaaa1", `open {"doc_id":"doc_aaaaaaaaaaa1"}`)
	for id, want := range map[string]string{"doc_bbbbbbbbbbb2": "1=1 2=2", "doc_ccccccccccc3": "1=1 2~2", "doc_ddddddddddd4": "1=1 2~2"} {
		b := scripted.Run("list => doc_bbbbbbbbbbb2, but use doc_ccccccccccc3", `open {"doc_id":"`+id+`"}`)
		if got := sketch(Runs(a, b)); got != want {
			t.Errorf("%s: got %s, want %s", id, got, want)
		}
	}
}

func TestChangesNameTheField(t *testing.T) {
	rows := Runs(scripted.Run(`send {"to":[{"name":"bob"}],"cc":"al","n":1}`), scripted.Run(`send {"n":1,"to":[{"name":"eve"}]}`))
	want := []Change{{Path: "cc", A: `"al"`}, {Path: "to[0].name", A: `"bob"`, B: `"eve"`}}
	if !slices.Equal(rows[0].Changes, want) {
		t.Errorf("got %v, want %v", rows[0].Changes, want)
	}
}

func TestEveryCallHasOneRow(t *testing.T) {
	run := rapid.SliceOfN(rapid.SampledFrom([]string{"x", "y", `x {"n":1}`, "x & y", "y & x & z"}), 0, 40)
	rapid.Check(t, func(t *rapid.T) {
		a, b := scripted.Run(run.Draw(t, "a")...), scripted.Run(run.Draw(t, "b")...)
		var inA, inB []int
		for _, row := range Runs(a, b) {
			if row.A != nil {
				inA = append(inA, row.A.N)
			}
			if row.B != nil {
				inB = append(inB, row.B.N)
			}
		}
		slices.Sort(inA)
		if len(inA) != a.CallCount() || len(slices.Compact(inA)) != len(inA) || len(inB) != b.CallCount() || !slices.IsSorted(inB) {
			t.Fatalf("the rows hold %v and %v", inA, inB)
		}
		if self := sketch(Runs(a, a)); strings.ContainsAny(self, "+-~>") {
			t.Fatalf("a run differs from itself: %s", self)
		}
	})
}

func FuzzFields(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":null}],"c":1e999999}`, `[]`, `{"a":1,"a":2}`, `"x"`, `{`, strings.Repeat("[", 300) + strings.Repeat("]", 300)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, args string) {
		plain, padded := transcript.Call{Args: args}, transcript.Call{Args: " " + args}
		if _, raw := fieldsOf(plain)[""]; !raw && Key(plain) != Key(padded) {
			t.Errorf("a space changes the key of %q", args)
		}
	})
}
