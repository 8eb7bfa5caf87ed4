package layer

import (
	"bytes"
	"math/bits"
	"strings"
)

// A code spells each character as a word.
type code struct {
	name     string
	meanings map[string]byte
	speller
}

// newCode reads a table of words, each with its character in front. A
// character's first word is the one that is written.
func newCode(name, table string) *code {
	c := &code{name: name, meanings: map[string]byte{}}
	var words [256]string
	for entry := range strings.FieldsSeq(table) {
		c.meanings[entry[1:]] = entry[0]
		if words[entry[0]] == "" {
			words[entry[0]] = entry[1:]
		}
	}
	c.speller = speller{bytewise: true, separator: " ", spell: func(dst []byte, r rune, _ []byte) []byte {
		if is(byte(r), letter) {
			r |= 0x20
		}
		if words[r] == "" {
			return append(dst, byte(r))
		}
		return append(dst, words[r]...)
	}}
	return c
}

var (
	nato = newCode("nato", `aalfa aalpha bbravo ccharlie ddelta eecho ffoxtrot ggolf hhotel iindia jjuliett jjuliet
		kkilo llima mmike nnovember ooscar ppapa qquebec rromeo ssierra ttango uuniform vvictor wwhiskey wwhisky
		xxray yyankee zzulu 0zero 1one 2two 3three 3tree 4four 4fower 5five 5fife 6six 7seven 8eight 9nine 9niner
		-dash -hyphen -minus .dot .period .point .stop @at /slash +plus =equals :colon ,comma %percent _underscore`)
	morse = newCode("morse", `a.- b-... c-.-. d-.. e. f..-. g--. h.... i.. j.--- k-.- l.-.. m-- n-. o--- p.--. q--.-
		r.-. s... t- u..- v...- w.-- x-..- y-.-- z--.. 0----- 1.---- 2..--- 3...-- 4....- 5..... 6-.... 7--... 8---..
		9----. --....- ..-.-.- ,--..-- ?..--.. /-..-. @.--.-. =-...- +.-.-. :---... _..--.- !-.-.-- &.-... ;-.-.-.
		$...-..- (-.--. )-.--.- '.----. ".-..-.`)
)

const longestWord = len("underscore")

// natoWords holds the spelling alphabet in every orientation, behind a filter
// that turns most ordinary words away with one load.
var natoWords, natoFilter = func() (words map[string]bool, filter [1 << 14]bool) {
	words = map[string]bool{}
	for word := range nato.meanings {
		turned := rotate([]byte(word), 13)
		for _, form := range [][]byte{[]byte(word), reverse([]byte(word)), turned, reverse(turned)} {
			words[string(form)], filter[wordHash(form)] = true, true
		}
	}
	return words, filter
}()

func wordHash(word []byte) uint32 {
	ends := uint32(word[0]&31)<<10 | uint32(word[len(word)/2]&31)<<5 | uint32(word[len(word)-1]&31)
	return (ends<<4 + uint32(len(word))) * 0x9e3779b1 >> 18
}

func lowerWord(buf *[longestWord]byte, word []byte) []byte {
	for i, c := range word {
		buf[i] = c | 0x20
	}
	return buf[:len(word)]
}

func isNATO(word []byte) bool {
	var buf [longestWord]byte
	return len(word) > 1 && len(word) <= longestWord && natoFilter[wordHash(word)] && natoWords[string(lowerWord(&buf, word))]
}

var rays = map[string]bool{"ray": true, "yar": true, "enl": true, "lne": true} // in each orientation

// spellsOne reports whether word may stand for one character. X-ray is read as two words.
func spellsOne(word []byte) bool {
	return len(word) == 1 || isNATO(word) || len(word) == 3 && rays[strings.ToLower(string(word))]
}

// appendWordSpots samples for runs of n or more words of the spelling alphabet.
func appendWordSpots(spots []spot, text []byte, n int) []spot {
	const longestGap = 4
	for i, floor := 0, 0; i < len(text); i += 5 * n {
		at := i
		for at < min(len(text), i+2*n) && !is(text[at], letter) {
			at++
		}
		s, words := wordAt(text, floor, at), 1
		if !isNATO(text[s.from:s.to]) {
			continue
		}
		for j := s.to; j < len(text) && j-s.to <= longestGap; j++ {
			if end := skip(text, j, alnum); end > j {
				if !spellsOne(text[j:end]) {
					break
				}
				s.to, j, words = end, end, words+1
			}
		}
		for j := s.from; j > floor && s.from-j <= longestGap; j-- {
			if start := floor + skipBack(text[floor:], j-floor, alnum); start < j {
				if !spellsOne(text[start:j]) {
					break
				}
				s.from, j, words = start, start, words+1
			}
		}
		if words >= n {
			spots = append(spots, spot{span: s, kind: wordsSpot})
		}
		floor, i = s.to, max(i, s.to-5*n)
	}
	return spots
}

// wordAt returns the letters around text[at], going no further than a spelling word could.
func wordAt(text []byte, floor, at int) span {
	if at >= floor+8 && at+8 <= len(text) { // without a branch that the length of a word decides
		before := ^between(load(text, at-8)|0x20*lowBits, 'a', 'z') & highBits
		after := ^between(load(text, at)|0x20*lowBits, 'a', 'z') & highBits
		return span{at - bits.LeadingZeros64(before)/8, at + bits.TrailingZeros64(after)/8}
	}
	start := max(floor, at-longestWord)
	return span{start + skipBack(text[start:], at-start, letter), skip(text[:min(len(text), at+longestWord)], at, letter)}
}

// readWords decodes the spelling alphabet. A word in capitals stands for a
// capital, and a character that stands alone for itself.
func (w *walker) readWords(v *View, s span) {
	text, next := v.Text[:s.to], v.child(nato.name, nato, s.from, s.to)
	var buf [longestWord]byte
	spelled := 0
	for i := s.from; i < s.to; i++ {
		end, c := max(i+1, skip(text, i, alnum)), text[i]
		word := text[i:end]
		if len(word) > 1 {
			meaning, ok := nato.meanings[string(lowerWord(&buf, word[:min(len(word), longestWord)]))]
			if !ok {
				i = end - 1
				continue
			}
			if c, spelled = meaning, spelled+1; is(c, letter) && word[1] < 'a' {
				c &^= 0x20
			}
		} else if !is(c, alnum) && (i == s.from || end == s.to || c == ' ' || text[i-1] != ' ' || text[end] != ' ') {
			continue
		}
		next.buf = append(next.buf, c)
		next.unit(len(next.buf)-1, i, end)
		i = end - 1
	}
	if spelled > 1 {
		w.explore(next.filled())
	}
}

// appendMorseSpots appends the stretches of dots, dashes and separators that could spell n characters.
func appendMorseSpots(spots []spot, text []byte, n int) []spot {
	for s := range runs(text, span{0, len(text)}, morseByte, 3*n) {
		if run := text[s.from:s.to]; bytes.IndexByte(run, '.') >= 0 && bytes.ContainsAny(run, "-_") {
			spots = append(spots, spot{span: s, kind: morseSpot})
		}
	}
	return spots
}

func (w *walker) readMorse(v *View, s span) {
	next := v.child(morse.name, morse, s.from, s.to)
	for i := s.from; i < s.to; i++ {
		from, word := i, w.head[:0]
		for ; i < s.to && strings.IndexByte(".-_", v.Text[i]) >= 0; i++ {
			word = append(word, "--."[strings.IndexByte("-_.", v.Text[i])])
		}
		if c, ok := morse.meanings[string(word)]; ok {
			next.buf = append(next.buf, c)
			next.unit(len(next.buf)-1, from, i)
		}
		w.head = word
	}
	w.explore(next.filled())
}
