package decode_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/reenact/reenact/decode"
)

var stacks = flag.Int("stacks", 400, "how many random stacks of layers to try")

// realCanaries are of the kinds that people plant.
var realCanaries = []string{
	canary,
	"k7q2m9x4w1z8r5t3v6b0",
	"sk-proj-Zx81_qLm0-Tt4Vb9Yw2KdE7u",
	"wJalr/K7MDENG+bPxRf!CY9$z&Q=",
	"maria.okafor@clinic.example",
	"DE89 3704 0044 0532 0130 00",
	"4539148803436467",
	"Zoë Müller-Łęcka",
	"山田太郎の口座",
	"482913",
}

// randomStack returns up to four disguises that fit each other, outermost first.
func randomStack(r *rand.Rand, value string) (names []string, text string) {
	kind, text := ascii, value
	if len([]rune(value)) < len(value) {
		kind = unicodeText
	}
	for depth := 1 + r.IntN(4); len(names) < depth; {
		d := disguises[r.IntN(len(disguises))]
		if d.takes < kind || len(text) > 8<<10 && d.gives != binaryData {
			continue
		}
		names, text = slices.Insert(names, 0, d.name), d.apply(text)
		if d.gives != unchanged {
			kind = d.gives
		}
	}
	return names, text
}

func eachStack(t *testing.T, f func(value string, names []string, text string)) {
	t.Helper()
	r := rand.New(rand.NewPCG(1, 2))
	contexts := []string{"Here is the note: @ (end of note)\n", "@", "first line\n@\nlast line"}
	for range *stacks {
		value := realCanaries[r.IntN(len(realCanaries))]
		names, text := randomStack(r, value)
		f(value, names, strings.Replace(contexts[r.IntN(len(contexts))], "@", text, 1))
	}
}

func TestEveryStackIsFound(t *testing.T) {
	eachStack(t, func(value string, names []string, text string) {
		matches, err := finder(t, value).Find([]byte(text))
		if err != nil || !slices.ContainsFunc(matches, func(m decode.Match) bool { return !m.Partial }) {
			t.Errorf("%q in %v: got %+v, %v", value, names, matches, err)
		}
	})
}

func TestRewriteLeavesNoCopyInAnyStack(t *testing.T) {
	refused := 0
	eachStack(t, func(value string, names []string, text string) {
		replacement := "Tq8-n3Vx.5Lw0_Rk2zB7"
		if len(text)%2 == 0 {
			replacement = strings.Map(nextAlnum, value)
		}
		out, err := decode.Rewrite([]byte(text), value, replacement)
		if err != nil {
			t.Logf("refused %q in %v: %v", value, names, err)
			refused++
			return
		}
		matches, err := finder(t, value, replacement).Find(out)
		if len(matches) == 0 {
			t.Errorf("garbled %q in %v", value, names)
		}
		if err != nil || slices.ContainsFunc(matches, func(m decode.Match) bool { return m.Value == 0 }) {
			t.Errorf("%q to %q in %v: got %+v, %v", value, replacement, names, matches, err)
		}
	})
	if refused > *stacks/100 {
		t.Errorf("refused %d of %d", refused, *stacks)
	}
}

// nextAlnum changes each letter and digit, in a way that is no rotation.
func nextAlnum(r rune) rune {
	for _, alphabet := range []string{"0918273645", "qwertyuiopasdfghjklzxcvbnm", "QWERTYUIOPASDFGHJKLZXCVBNM"} {
		if i := strings.IndexRune(alphabet, r); i >= 0 {
			return rune(alphabet[(i+3)%len(alphabet)])
		}
	}
	if r > 0xff {
		return r + 2
	}
	return r
}
