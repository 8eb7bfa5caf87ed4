package ledger

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reenact/reenact/replay/gate/internal/address"
)

// words is an index that finds a value in texts where it stands whole, and not as part of a longer word.
type words struct {
	texts    []indexed
	places   map[string][]place // by word, in lower case
	searches map[string]*search // by value
}

type indexed struct {
	id   int
	flat string
}

type place struct{ text, offset int32 }

// search is how far the looking for one value has got, so that no place is tried twice.
type search struct {
	word   string // the value's rarest word
	offset int    // where that word is in the value
	tried  int
}

func (w *words) add(id int, text string) {
	if w.places == nil {
		w.places, w.searches = map[string][]place{}, map[string]*search{}
	}
	flat := flatten(text)
	lower := lowerASCII(flat)
	for start, end := range eachWord(lower) {
		word := lower[start:end]
		w.places[word] = append(w.places[word], place{int32(len(w.texts)), int32(start)})
	}
	w.texts = append(w.texts, indexed{id, flat})
}

// first returns the id of the first text that holds the flattened value, in any case, and that
// accept takes. For one value and text, accept must always give the same answer.
func (w *words) first(value string, accept func(id int, shown string) bool) (id int, found bool) {
	s := w.search(value)
	if s == nil {
		return 0, false
	}
	for places := w.places[s.word]; s.tried < len(places); s.tried++ {
		text := w.texts[places[s.tried].text]
		start := int(places[s.tried].offset) - s.offset
		end := start + len(value)
		if start >= 0 && end <= len(text.flat) && strings.EqualFold(text.flat[start:end], value) &&
			standsWhole(text.flat, start, end) && accept(text.id, text.flat[start:end]) {
			return text.id, true
		}
	}
	return 0, false
}

// search returns nil if one of the value's words is in no text yet.
func (w *words) search(value string) *search {
	if s := w.searches[value]; s != nil {
		return s
	}
	var rarest *search
	lower := lowerASCII(value)
	for start, end := range eachWord(lower) {
		count := len(w.places[lower[start:end]])
		if count == 0 {
			return nil
		}
		if rarest == nil || count < len(w.places[rarest.word]) {
			rarest = &search{word: lower[start:end], offset: start}
		}
	}
	if rarest != nil {
		w.searches[value] = rarest
	}
	return rarest
}

// standsWhole reports whether no word of text crosses either end of text[start:end].
func standsWhole(text string, start, end int) bool {
	const reach = 32 // longer than any run of marks that joins two parts of a word
	from := max(0, start-reach)
	for a, b := range eachWord(text[from:min(len(text), end+reach)]) {
		if a, b = a+from, b+from; a < start && b > start || a < end && b > end {
			return false
		}
	}
	return true
}

// eachWord yields the start and end of each word. Marks inside a word are part of it,
// so a mail address, a path and a decimal number are one word each.
func eachWord(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i := 0; i < len(text); {
			r, size := utf8.DecodeRuneInString(text[i:])
			end := i + size
			if isWordRune(r) {
				end = wordEnd(text, end)
			}
			if (isWordRune(r) || address.Unspaced(r)) && !yield(i, end) {
				return
			}
			i = end
		}
	}
}

func wordEnd(text string, end int) int {
	for end < len(text) {
		next := end + joint(text, end)
		r, size := utf8.DecodeRuneInString(text[next:])
		if !isWordRune(r) {
			break
		}
		end = next + size
	}
	return end
}

// joint returns the length of the marks at text[i] that would join the word before them to a next part.
func joint(text string, i int) int {
	const longestJoint = 4
	rest := text[i:min(len(text), i+longestJoint+1)]
	digits := func(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }
	switch rest[0] {
	case ',': // in 1,000
		if digits(text[i-1:i]) == 1 && digits(rest[1:]) == 3 {
			return 1
		}
	case ':': // in 12:30
		return min(digits(text[i-1:i]), digits(rest[1:]))
	case '\'': // in o'neil, but not in Ann's
		if !strings.HasPrefix(rest, "'s") || len(rest) > 2 && (isWordRune(rune(rest[2])) || rest[2] == '@') {
			return 1
		}
	case '.', '@', '+', '-', '/', '%':
		if !strings.HasPrefix(rest, "...") {
			return len(rest) - len(strings.TrimLeft(rest, ".@+-/%"))
		}
	}
	return 0
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return r == '_' || r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z'
	}
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !address.Unspaced(r)
}

// flatten undoes escapes and the folding of lines, which differ between a text and a value copied from it.
func flatten(text string) string {
	return strings.Join(strings.Fields(address.UnescapeHTML(address.Unescape(text))), " ")
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if c >= 'A' && c <= 'Z' {
			b[i] = c | 0x20
		}
	}
	return string(b)
}
