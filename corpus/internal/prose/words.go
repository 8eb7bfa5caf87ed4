// Package prose splits text into words and passages without knowing its format.
//
// Tools return the same sentence as plain text, folded YAML, JSON or a Python literal.
// [Split] gives it the same words in each, and groups them so that a value which
// stands alone in a field can be told from one that a sentence mentions.
package prose

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Word is a run of letters and digits, or one character of a script written without spaces.
type Word struct {
	// Key is the same for words that differ only in case.
	Key        uint64
	Start, End int32
	// Opens marks the first word of a field, list item or paragraph.
	Opens bool
	// Glued marks a word that continues a name, as the last three do in "a.b@c.example".
	Glued bool
	// Spoken marks a word of letters that follows white space, as the words of a sentence do.
	Spoken bool
}

// In returns the word as text spells it.
func (w Word) In(text string) string { return text[w.Start:w.End] }

// Split appends the words of text to words.
func Split(words []Word, text string) []Word {
	first, gapStart := len(words), 0
	var l layout
	for at := 0; at < len(text); {
		r, size := next(text, at)
		if !isWordRune(r) {
			at += size
			continue
		}
		w, letters := scanWord(text, at)
		gap := text[gapStart:at]
		w.Glued = len(words) > first && len(gap) == 1 && strings.ContainsAny(gap, ".-_@+")
		w.Spoken = letters && (isUnspaced(r) || len(words) == first || endsInSpace(gap))
		w.Opens = l.opens(gap, text[w.End:]) || len(words) == first
		l.count(w)
		words = append(words, w)
		at, gapStart = int(w.End), int(w.End)
	}
	return words
}

func scanWord(text string, start int) (w Word, letters bool) {
	const offset, prime = 14695981039346656037, 1099511628211 // FNV-1a
	key, at := uint64(offset), start
	for letters = true; at < len(text); {
		r, size := next(text, at)
		if !isWordRune(r) || at > start && isUnspaced(r) {
			break
		}
		key, at = (key^uint64(unicode.ToLower(r)))*prime, at+size
		letters = letters && (r < '0' || r > '9')
		if isUnspaced(r) {
			break
		}
	}
	return Word{Key: key, Start: int32(start), End: int32(at)}, letters
}

// next reads one character, taking an escaped line break or tab for the real one.
func next(text string, at int) (r rune, size int) {
	switch b := text[at]; {
	case b >= utf8.RuneSelf:
		return utf8.DecodeRuneInString(text[at:])
	case b == '\\' && at+1 < len(text) && strings.IndexByte("nrt", text[at+1]) >= 0:
		return ' ', 2
	default:
		return rune(b), 1
	}
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func isUnspaced(r rune) bool {
	const thai = 0x0e00
	return r >= thai && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

func endsInSpace(gap string) bool {
	r, _ := utf8.DecodeLastRuneInString(gap)
	return unicode.IsSpace(r) || strings.HasSuffix(gap, `\n`)
}

// Stem returns what the forms of a word have in common: the same for "Invites" and "invitation".
func Stem(word string) string {
	const shortest, longest = 3, 5
	word = strings.ToLower(word)
	for _, ending := range []string{"ing", "ed", "es", "s", "e"} {
		if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) >= shortest {
			word = stem
			break
		}
	}
	return word[:min(len(word), longest)]
}

// NameWords returns the words of an identifier such as "send_mail" or "sendMail", in lower case.
func NameWords(name string) []string {
	var spaced strings.Builder
	afterLower := false
	for _, r := range name {
		if afterLower && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		afterLower = unicode.IsLower(r)
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !isWordRune(r) })
}
