package layer

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

// wideHigh is 1 for the high bytes of the UTF-16 units that disguised text is
// made of: ASCII, Greek, Cyrillic, invisible, full-width and mathematical letters.
var wideHigh = [256]uint8{
	0x00: 1, 0x01: 1, 0x03: 1, 0x04: 1, 0x05: 1, 0x20: 1, 0xd8: 1, 0xdb: 1,
	0xdc: 1, 0xdd: 1, 0xde: 1, 0xdf: 1, 0xfe: 1, 0xff: 1,
}

func likelyUnit(high, low byte) bool {
	switch high {
	case 0:
		return low >= 0x80 || printable(low)
	case 0x20: // otherwise a space and any byte
		return low < ' ' || low >= 0x60 && low <= 0x64
	}
	return wideHigh[high] != 0 && low != high
}

// likelyUnits reports whether b is all likely units, with the high byte at the given place in each.
func likelyUnits(b []byte, high int) bool {
	for i := 0; i+1 < len(b); i += 2 {
		if !likelyUnit(b[i+high], b[i+1-high]) {
			return false
		}
	}
	return true
}

func couldBeUTF16(b []byte) bool { return len(b) >= 4 && (likelyUnits(b, 0) || likelyUnits(b, 1)) }

// A wideOrder is UTF-16 in one byte order.
type wideOrder struct {
	name string
	high int // the place of the high byte in a unit
	speller
}

func newWideOrder(name string, high int, order binary.AppendByteOrder) *wideOrder {
	return &wideOrder{name, high, speller{spell: func(dst []byte, r rune, _ []byte) []byte {
		for _, unit := range utf16.AppendRune(nil, r&^rawByte) {
			dst = order.AppendUint16(dst, unit)
		}
		return dst
	}}}
}

var (
	littleEndian = newWideOrder("utf16", 1, binary.LittleEndian)
	bigEndian    = newWideOrder("utf16be", 0, binary.BigEndian)
)

func (o *wideOrder) unit(text []byte, i int) rune {
	return rune(text[i+o.high])<<8 | rune(text[i+1-o.high])
}

// readUTF16 decodes each stretch of UTF-16. In mostly ASCII text the two byte
// orders differ only by a shift of one byte, so both are read.
func (w *walker) readUTF16(v *View) {
	text := v.Text
	if len(text) > 2 && (text[0] == 0xff && text[1] == 0xfe || text[0] == 0xfe && text[1] == 0xff) {
		order := littleEndian
		if text[0] == 0xfe {
			order = bigEndian
		}
		w.explore(order.decode(v, span{2, len(text) &^ 1}))
	}
	sample := min(8, w.Shortest&^1+2)
	for i, floor := 0, 0; i+sample <= len(text); i += sample {
		b := text[i : i+sample]
		if wideHigh[b[0]]&wideHigh[b[2]]|wideHigh[b[1]]&wideHigh[b[3]] == 0 {
			continue
		}
		end := floor
		for _, order := range [...]*wideOrder{littleEndian, bigEndian} {
			for at := i; at <= i+1 && at+sample <= len(text); at++ {
				if likelyUnits(text[at:at+sample], order.high) {
					s := order.extend(text, floor, at)
					w.explore(order.decode(v, s))
					end = max(end, s.to)
				}
			}
		}
		if end > floor {
			floor, i = end, max(i, end-sample)
		}
	}
}

// extend returns the stretch of UTF-16 around at. It carries on over a few
// unlikely units, which may be words in another script.
func (o *wideOrder) extend(text []byte, floor, at int) span {
	const patience = 2 * 16
	s := span{at, at}
	for i := at; i+2 <= len(text) && i-s.to < patience; i += 2 {
		if likelyUnits(text[i:i+2], o.high) {
			s.to = i + 2
		}
	}
	for i := at - 2; i >= floor && s.from-i < patience; i -= 2 {
		if likelyUnits(text[i:i+2], o.high) {
			s.from = i
		}
	}
	return span{s.from - min(patience, s.from-floor)&^1, s.to + min(patience, len(text)-s.to)&^1}
}

func (o *wideOrder) decode(v *View, s span) *View {
	next := v.child(o.name, o, s.from, s.to)
	for i := s.from; i+2 <= s.to; {
		r, size := o.unit(v.Text, i), 2
		if utf16.IsSurrogate(r) && i+4 <= s.to {
			if pair := utf16.DecodeRune(r, o.unit(v.Text, i+2)); pair != utf8.RuneError {
				r, size = pair, 4
			}
		}
		start := len(next.buf)
		next.buf = utf8.AppendRune(next.buf, r)
		next.unit(start, i, i+size)
		i += size
	}
	return next.filled()
}
