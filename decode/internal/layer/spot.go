package layer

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
	for token := range runs(text, span{0, len(text)}, graphic, base85Digits.chars(n)) {
		if !ordinary(text[token.from:token.to], n) {
			spots = append(spots, spot{span: token})
		}
	}
	spots = appendNumberSpots(spots, text, n)
	spots = appendGroupSpots(spots, text, n)
	spots = appendWordSpots(spots, text, n)
	return appendMorseSpots(spots, text, n)
}

func (w *walker) readSpot(v *View, s spot, t turn) {
	if t&backward != 0 {
		s.span = span{len(v.Text) - s.to, len(v.Text) - s.from}
	}
	if t&rotated != 0 && !containsClass(v.Text[s.from:s.to], letter) {
		return
	}
	switch s.kind {
	case tokenSpot:
		w.readToken(v, s.span, t)
	case numbersSpot:
		w.readNumbers(v, s.span, t)
	case wordsSpot:
		w.readWords(v, s.span)
	case morseSpot:
		w.readMorse(v, s.span)
	case groupsSpot:
		if t == upright { // closing up gaps commutes with turning
			w.readGroups(v, s)
		}
	}
}
