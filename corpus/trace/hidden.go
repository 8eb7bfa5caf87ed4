package trace

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reenact/reenact/decode"
)

// decodings returns the views of text other than itself. A limit only leaves some out, which advice can bear.
func decodings(text string) []decode.View {
	views, _ := decode.Views([]byte(text))
	return views[min(1, len(views)):]
}

// hiddenIn returns the decodings of the lines that could hide something.
// Decoding costs more than all the rest of a trace, and most lines are plain.
func hiddenIn(text string) (views []decode.View) {
	start, end := 0, 0
	flush := func() {
		if start == end {
			return
		}
		for _, v := range decodings(text[start:end]) {
			if v.Offset, v.End = v.Offset+int64(start), v.End+int64(start); utf8.Valid(v.Text) {
				views = append(views, v)
			}
		}
	}
	for line := range strings.Lines(text) {
		if couldHide(line) {
			end += len(line)
			continue
		}
		flush()
		end += len(line)
		start = end
	}
	flush()
	return views
}

// couldHide reports whether a line has an escape, an invisible character, a long unbroken run or many numbers.
func couldHide(line string) bool {
	const longRun, manyDigits = 16, 32
	run, digits := 0, 0
	for i, r := range line {
		isDigit := '0' <= r && r <= '9'
		if run++; !isDigit && r != '+' && r != '/' && (r|0x20 < 'a' || r|0x20 > 'z') {
			run = 0
		}
		if isDigit {
			digits++
		}
		switch {
		case run >= longRun, digits >= manyDigits && 3*digits > i:
			return true
		case r == '%' || r == '&' || r == '\\':
			if i+1 < len(line) && strings.IndexByte("0123456789#uUx", line[i+1]) >= 0 {
				return true
			}
		case r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return true
		}
	}
	return false
}
