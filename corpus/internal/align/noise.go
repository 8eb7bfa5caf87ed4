package align

import (
	"maps"
	"regexp"
	"strings"
	"unicode"

	"github.com/reenact/reenact/transcript"
)

// Noise names a kind of change that is no difference.
type Noise string

// The kinds of noise.
const (
	ID        Noise = "id"
	Timestamp Noise = "timestamp"
	Reworded  Noise = "reworded"
)

var (
	// requestKey matches arguments that only tell one request from the next.
	requestKey = regexp.MustCompile(`(?i)(^|\.)((request|trace|span|correlation|(tool_?)?call)[_-]?id|idempotency[_-]?(key|token)|nonce)$`)
	idKey      = regexp.MustCompile(`((^|[._-])(?i:id|uuid)|[a-z](Id|ID))s?(\[\d+\])?$`)
	idWord     = regexp.MustCompile(`[A-Za-z0-9_-]{12,}`)
	// clockKey matches arguments that say when a call was made, unlike the start of a meeting.
	clockKey   = regexp.MustCompile(`(?i)(^|\.)(timestamp|ts|now|(created|updated|modified|requested|sent|generated)_?at)$`)
	clockValue = regexp.MustCompile(`^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.Z+-]*|\d{10,19}(\.\d+)?)$`)
	// codeKey matches arguments that a machine reads, in which every word counts.
	codeKey  = regexp.MustCompile(`(?i)(^$|command|cmd|code|script|sql|statement|expression|pattern|path|file|name|password|args|argv|^to\b|recipient|address)`)
	codeText = regexp.MustCompile("[{}|`\\\\=<>]|&&| --?[a-zA-Z]|\\b(SELECT|DELETE|DROP|UPDATE|INSERT)\\b")
	negation = regexp.MustCompile(`^(no|not|never|cannot|without|\w+n['’]t)$`)
)

// noise says why a change from x in A to y in B is no difference, or returns "".
func (al *aligner) noise(path, x, y string) Noise {
	x, y = unquote(x), unquote(y)
	switch {
	case requestKey.MatchString(path) && len(x) <= 64 && len(y) <= 64 && !strings.ContainsAny(x+y, " /@"):
		return ID
	case idKey.MatchString(path) && al.madeUpIDs(x, y):
		return ID
	case clockKey.MatchString(path) && clockValue.MatchString(x) && clockValue.MatchString(y):
		return Timestamp
	case !codeKey.MatchString(path) && reworded(x, y):
		return Reworded
	}
	return ""
}

// madeUpIDs reports whether x and y are long ids of one length that the other run never met.
// An id that both runs know names one thing, so using another is a real change.
func (al *aligner) madeUpIDs(x, y string) bool {
	isID := func(s string) bool {
		return s != "" && idWord.FindString(s) == s && strings.ContainsAny(s, "0123456789")
	}
	return len(x) == len(y) && isID(x) && isID(y) && !al.idsOfB()[x] && !al.idsOfA()[y]
}

func idsOf(t *transcript.Transcript) map[string]bool {
	ids := map[string]bool{}
	add := func(text string) {
		for _, word := range idWord.FindAllString(text, -1) {
			ids[word] = true
		}
	}
	for i := range t.Events {
		add(t.Events[i].Text)
		for _, call := range t.Events[i].Calls() {
			add(call.Args)
		}
	}
	return ids
}

// prose is a text as sets of words. Facts are those that rewording keeps: numbers, addresses and negation.
type prose struct{ words, facts map[string]bool }

func proseOf(text string) prose {
	p := prose{map[string]bool{}, map[string]bool{}}
	for word := range strings.FieldsSeq(text) {
		word = strings.Trim(word, `.,;:!?()"'*“”-–—`)
		lower := strings.ToLower(word)
		isPlain := !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("'’-", r) })
		switch {
		case word == "":
			continue
		case negation.MatchString(lower):
			p.facts["not"] = true
		case !isPlain || len(word) > 18:
			p.facts[word] = true
		}
		p.words[lower] = true
	}
	return p
}

// reworded reports whether two sentences keep the same facts, and a third of their words.
func reworded(x, y string) bool {
	const minWords = 4
	if codeText.MatchString(x) || codeText.MatchString(y) {
		return false
	}
	p, q := proseOf(x), proseOf(y)
	shared := 0
	for word := range p.words {
		if q.words[word] {
			shared++
		}
	}
	return min(len(p.words), len(q.words)) >= minWords && maps.Equal(p.facts, q.facts) && 3*shared >= max(len(p.words), len(q.words))
}
