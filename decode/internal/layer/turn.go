package layer

import (
	"encoding/binary"
	"slices"
	"strconv"
	"unicode/utf8"
)

// A turn says how a text was reoriented before it was read. Reversal and ROT13
// leave no trace to detect, so all four orientations are always tried.
type turn uint8

const (
	upright  turn = 0
	backward turn = 1
	rotated  turn = 2
)

// A turnSet has bit t set for each turn t in it.
type turnSet uint8

const everyTurn turnSet = 1<<4 - 1

// The names of layers that other packages apply to a value ahead of time.
const (
	Reversed = "reversed"
	Rot13    = "rot13"
	Spaced   = "spaced"
)

var rot13Table = func() (table [256]byte) {
	for c := range table {
		table[c] = rotateLetter(byte(c), 13)
	}
	return table
}()

func rotateLetter(c byte, n int) byte {
	if !is(c, letter) {
		return c
	}
	a := 'A' | c&0x20
	return a + (c-a+byte(n))%26
}

// eachTurn calls f with a part of v in each wanted orientation but upright.
func (v *View) eachTurn(s span, wanted turnSet, f func(*View, turn)) {
	if v.turns >= maxTurns {
		return
	}
	part := v.part(s)
	if wanted&(1<<backward) != 0 {
		f(part.reversed(), backward)
	}
	if wanted>>rotated == 0 || !containsClass(part.Text, letter) {
		return
	}
	turned := part.rotated()
	if wanted&(1<<rotated) != 0 {
		f(turned, rotated)
	}
	if wanted&(1<<(rotated|backward)) != 0 {
		f(turned.reversed(), rotated|backward)
	}
}

func (v *View) turned(name string, c codec) *View {
	next := v.child(name, c, 0, len(v.Text))
	next.turns++
	next.buf = slices.Grow(next.buf, len(v.Text))[:len(v.Text)]
	return next.filled()
}

func (v *View) rotated() *View {
	next := v.turned(Rot13, rotation(13))
	in, out := v.Text, next.Text
	for ; len(in) >= 8; in, out = in[8:], out[8:] {
		binary.LittleEndian.PutUint64(out, rotateWord(load(in, 0), 13))
	}
	for i, c := range in {
		out[i] = rot13Table[c]
	}
	return next
}

func (v *View) reversed() *View {
	next := v.turned(Reversed, reversal{})
	in, out := v.Text, next.Text
	for ; len(in) >= 8; in, out = in[:len(in)-8], out[8:] {
		binary.BigEndian.PutUint64(out, binary.LittleEndian.Uint64(in[len(in)-8:]))
	}
	for i, c := range in {
		out[len(in)-1-i] = c
	}
	return next
}

// readRotations reads a run of base64, base32 or hex whose letters were shifted
// by other than 13. With so many to try, only its start is judged.
func (w *walker) readRotations(v *View, run span) {
	const head = 16
	text := v.Text[run.from:run.to]
	if len(text) < head || v.turns > 0 || count(text[:head], letter) == 0 {
		return
	}
	candidates := []*radix{hexDigits, base32Digits}
	if count(text[:head], capital) > 0 && count(text[:head], small) > 0 {
		candidates = []*radix{base64Digits}
	}
	var buf [head]byte
	for n := 1; n < 26; n++ {
		for i := 0; i < head; i += 8 {
			binary.LittleEndian.PutUint64(buf[i:], rotateWord(load(text, i), byte(26-n)))
		}
		for _, c := range candidates {
			if n == 13 || !c.opensText(buf[:]) || !w.promisingAt(c, rotate(text[:min(len(text), 24)], 26-n), false) {
				continue
			}
			next := v.part(run).turned("rot"+strconv.Itoa(n), rotation(n))
			copy(next.Text, rotate(text, 26-n))
			w.readRun(next, c, span{0, len(text)}, rotated)
		}
	}
}

// opensText reports whether digits start with ASCII text or the signature of a stream.
func (c *radix) opensText(digits []byte) bool {
	if !c.opensASCII(digits) {
		return false
	}
	sample := c.sample(digits)
	legibles := between(sample, ' ', '~') | between(sample, '\t', '\r')
	return (^legibles&highBits&c.sampleMask == 0 || signature(byte(sample>>56), byte(sample>>48)) != nil) &&
		(c != hexDigits || skip(digits, 0, hexDigit) == len(digits))
}

// rotateWord is rotateLetter for eight bytes at once.
func rotateWord(x uint64, n byte) uint64 {
	smalls := x | 0x20*lowBits
	return x + uint64(n)*(between(smalls, 'a', 'z')>>7) - 26*(between(smalls, 'z'+1-n, 'z')>>7)
}

// A rotation is by how many letters a text was shifted.
type rotation int

func (rotation) locate(_ *View, start, end int) (from, to int) { return start, end }

func (r rotation) restore(_ *View, edits []Edit) []Edit {
	for i, e := range edits {
		edits[i].Text = rotate(e.Text, int(r))
	}
	return edits
}

type reversal struct{}

func (reversal) locate(v *View, start, end int) (from, to int) {
	return len(v.Text) - end, len(v.Text) - start
}

func (r reversal) restore(v *View, edits []Edit) []Edit {
	for i, e := range edits {
		edits[i].Start, edits[i].End = r.locate(v, e.Start, e.End)
		edits[i].Text = slices.Clone(e.Text)
		slices.Reverse(edits[i].Text)
	}
	return edits
}

func rotate(text []byte, n int) []byte {
	return mapBytes(text, func(c byte) byte { return rotateLetter(c, n) })
}

func mapBytes(text []byte, f func(byte) byte) []byte {
	out := make([]byte, len(text))
	for i, c := range text {
		out[i] = f(c)
	}
	return out
}

// reverse reverses text by character if it is UTF-8, and by byte if not.
func reverse(text []byte) []byte {
	if isASCII(text) || !utf8.Valid(text) {
		out := slices.Clone(text)
		slices.Reverse(out)
		return out
	}
	runes := []rune(string(text))
	slices.Reverse(runes)
	return []byte(string(runes))
}
