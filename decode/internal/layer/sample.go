package layer

import (
	"bytes"
	"math/bits"
)

// Nearly every long word is valid in some radix, at some alignment, turned some
// way. Decoding all of those would take most of the time, so each is sampled first.

// promising reports whether samples of a run, read from shift on, look like
// text or the start of a compressed stream.
func (w *walker) promising(c *radix, run []byte, shift int, t turn) bool {
	if w.promisingHead(c, run[shift:], shift == 0 || t == upright && c == base64Digits && len(run) >= 24) {
		return true
	}
	if shift == 0 && t == upright && c.out > 1 && len(run) >= 2*c.sampleChars && labelled(c.sample(run)) {
		return true
	}
	// Samples lie close together where a value is most likely to start, and thin out after.
	step, widest := c.sampleChars, 2*c.sampleChars
	if t != upright {
		step, widest = 2*step, 8*step
	} else if c != base64Digits {
		widest *= 2
	}
	for i := shift + step; i+c.sampleChars <= len(run); i += step {
		if c.couldOpen(c.sample(run[i:])) && w.promisingAt(c, run[i:], false) {
			return true
		}
		if i > maxGlue/2 {
			step = widest
		}
	}
	return t == upright && c.out > 1 && w.packedAfterPunctuation(c, run, shift)
}

// labelled reports whether a sample starts with a few characters, as a label before binary data would.
func labelled(sample uint64) bool { return between(sample, ' ', '~')>>32 == highBits>>32 }

func (w *walker) promisingHead(c *radix, run []byte, tryDeflate bool) bool {
	if len(run) < c.sampleChars || w.Shortest < 6 {
		return w.promisingAt(c, run, tryDeflate)
	}
	sample := c.sample(run)
	return (c.couldOpen(sample) || tryDeflate && couldOpenDeflate(sample)) && w.promisingAt(c, run, tryDeflate)
}

// packedAfterPunctuation looks for a compressed stream where a value could
// start within a run: after a quote, or a part of a path.
func (w *walker) packedAfterPunctuation(c *radix, run []byte, shift int) bool {
	for i := shift + c.in; i <= maxGlue && i+2*c.sampleChars <= len(run); i += c.in {
		if (i == shift+c.in || opensValue(run, i)) && w.promisingHead(c, run[i:], opensValue(run, i)) {
			return true
		}
	}
	return false
}

// maxGlue is how far into a run a stream with no signature is looked for.
const maxGlue = 64

func opensValue(run []byte, i int) bool {
	switch run[i-1] {
	case '/', '=', '_', '-':
		return true
	}
	return run[i-1] == '"' && i > 1 && run[i-2] == ':'
}

// sample returns the first five to eight bytes that run stands for, at the top of a word.
func (c *radix) sample(run []byte) uint64 {
	t := &c.values
	switch c.in {
	case 4:
		_ = run[7]
		return uint64(t[run[0]])<<58 | uint64(t[run[1]])<<52 | uint64(t[run[2]])<<46 | uint64(t[run[3]])<<40 |
			uint64(t[run[4]])<<34 | uint64(t[run[5]])<<28 | uint64(t[run[6]])<<22 | uint64(t[run[7]])<<16
	case 5:
		return c.group(run)<<32 | c.group(run[5:])&0xffffffff
	}
	var word uint64
	if c.in == 3 {
		base := uint64(len(c.alphabet))
		for i := 0; i+3 <= c.sampleChars; i += 3 {
			word = word<<8 | (uint64(t[run[i]])*base*base+uint64(t[run[i+1]])*base+uint64(t[run[i+2]]))&0xff
		}
	} else {
		width := bits.TrailingZeros(uint(len(c.alphabet))) & 7
		for _, d := range run[:c.sampleChars] {
			word = word<<width | uint64(t[d])
		}
	}
	return word << bits.TrailingZeros64(c.sampleMask)
}

// couldOpen is a rough test, of all a sample's bytes at once, for what couldStart accepts.
func (c *radix) couldOpen(word uint64) bool {
	high := word & highBits
	lead, follower := high&(word<<1), high&^(word<<1)
	control := between(word, 0, 8) | between(word, 0x0e, 0x1f)
	if (lead>>8&^follower|follower&^(high>>8|1<<63)|control)&c.sampleMask == 0 {
		return true
	}
	b0, b1 := byte(word>>56), byte(word>>48)
	wide := wideHigh[b0]&wideHigh[byte(word>>40)]&wideHigh[byte(word>>24)] | wideHigh[b1]&wideHigh[byte(word>>32)]
	return wide != 0 || signature(b0, b1) != nil
}

// promisingAt judges the first few groups of run.
func (w *walker) promisingAt(c *radix, run []byte, tryDeflate bool) bool {
	w.head = c.decode(w.head[:0], run[:min(len(run), c.chars(12))])
	if len(w.head) < min(w.Shortest, 6) {
		return false
	}
	return couldStart(w.head[:min(len(w.head), w.Shortest)]) || tryDeflate && couldBeDeflate(w.head, true)
}

// couldStart reports whether b could begin something that the walk can read.
func couldStart(b []byte) bool {
	return couldBeText(b) || len(b) >= 2 && signature(b[0], b[1]) != nil || couldBeUTF16(b)
}

// couldBeMixedCase rules out base64 and base58 for a run with no capital, such
// as a path or a hash: over a third of their digits are capitals.
func couldBeMixedCase(run []byte) bool { return len(run) < 12 || containsClass(run, capital) }

// couldBeBase85 rules out a run that has little but the words, numbers and
// punctuation of ordinary data: about half of either alphabet is something else.
func couldBeBase85(run []byte) bool {
	if len(run) < 12 {
		return true
	}
	need := min(3, (len(run)-3)/6)
	for i := 0; i == 0 || i+width/2 < len(run); i += width / 2 {
		odd := ^mask(run, i, mundane) & (1<<(len(run)-i) - 1)
		if odd == 0 {
			continue
		}
		figures, late, smalls, capitals := mask(run, i, digit), mask(run, i, lateSmall), mask(run, i, small), mask(run, i, capital)
		initials := capitals & (smalls >> 1) &^ ((figures | smalls | capitals) << 1)
		if bits.OnesCount64(odd&^initials|figures&(late<<1|late>>1)) >= need {
			return true
		}
	}
	return false
}

// ordinary reports whether a run of base64 digits is a word, name, path or date
// that no radix encoding could fit n bytes into.
func ordinary(text []byte, run span, n int) bool {
	digits := text[run.from:run.to]
	if len(digits) < 12 || nextRun(digits, 0, alnum, base32Digits.chars(n)).to > 0 {
		return false
	}
	if containsClass(digits, capital) && skipLong(digits, 1, small) < len(digits) && !startsWithDate(digits) {
		return false
	}
	// It may still be the first line of many.
	next, ok := continuation(text, run, base64Digit, base64Digits.chars(n))
	return !ok || next.len() != run.len() && (!containsClass(digits, digit) || skipLong(digits, 0, alnum) < len(digits))
}

// opensDeflate reports whether a line of base64 could start a raw deflate stream.
func (w *walker) opensDeflate(line []byte) bool {
	if !couldOpenDeflate(base64Digits.sample(line)) {
		return false
	}
	w.head = base64Digits.decode(w.head[:0], line[:16])
	return couldBeDeflate(w.head, true)
}

func startsWithDate(run []byte) bool {
	return len(run) == len("2006-01-02T15") && run[4] == '-' && run[7] == '-' && run[10] == 'T'
}

// repetitive reports whether text is a few bytes over and over. Such filler can
// decode to more filler without end, and holds nothing.
func repetitive(text []byte) bool {
	const period = 12 // covers periods of 1, 2, 3, 4 and 6
	return len(text) >= 4*period && text[0] == text[period] && bytes.Equal(text[period:], text[:len(text)-period])
}
