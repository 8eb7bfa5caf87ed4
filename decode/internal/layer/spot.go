package layer

import "math/bits"

// A spot is a stretch of text that may be encoded. The tests that find spots
// give the same answer however the text is turned, so they run once for all
// four orientations, and ordinary prose is not looked at again.
type spot struct {
	span
	kind   spotKind
	period int // of groups
}

type spotKind uint8

const (
	tokenSpot spotKind = iota
	numbersSpot
	groupsSpot
	wordsSpot
	morseSpot
)

// appendSpots appends the spots that could decode to n bytes or more.
func appendSpots(spots []spot, text []byte, n int) []spot {
	spots = appendTokenSpots(spots, text, n)
	spots = appendNumberSpots(spots, text, n)
	spots = appendGroupSpots(spots, text, n)
	spots = appendWordSpots(spots, text, n)
	return appendMorseSpots(spots, text, n)
}

// appendTokenSpots appends the long stretches without a space that are not plainly ordinary.
func appendTokenSpots(spots []spot, text []byte, n int) []spot {
	shortest := base85Digits.chars(n)
	for token := nextToken(text, 0, shortest); token.to > 0; token = nextToken(text, token.to, shortest) {
		if !ordinary(text[token.from:token.to], n) {
			spots = append(spots, spot{span: token})
		}
	}
	return spots
}

// nextToken is nextRun for printable ASCII. It takes eight bytes a step, with no
// branch that depends on where words end, since all of the text passes through it.
func nextToken(text []byte, i, n int) span {
	start := i
	for ; n >= 8 && i+8 <= len(text); i += 8 {
		gaps := ^between(load(text, i), '!', '~') & highBits
		if end := i + bits.TrailingZeros64(gaps)/8; end-start >= n {
			for end+8 <= len(text) && between(load(text, end), '!', '~') == highBits {
				end += 8
			}
			return span{start, skip(text, end, graphic)}
		}
		if after := i + bits.Len64(gaps)/8; gaps != 0 {
			start = after
		}
	}
	return nextRun(text, start, graphic, n)
}

// readSpot reports whether it has found what s is, so that no other orientation need be tried.
func (w *walker) readSpot(v *View, s spot, t turn) (settled bool) {
	if t&backward != 0 {
		s.span = span{len(v.Text) - s.to, len(v.Text) - s.from}
	}
	if t&rotated != 0 && !containsClass(v.Text[s.from:s.to], letter) {
		return false
	}
	switch s.kind {
	case tokenSpot:
		return w.readToken(v, s.span, t)
	case numbersSpot:
		w.readNumbers(v, s.span, t)
	case wordsSpot:
		w.readWords(v, s.span)
	case morseSpot:
		w.readMorse(v, s.span)
	case groupsSpot:
		w.readGroups(v, s)
		return true // closing up gaps commutes with turning
	}
	return false
}
