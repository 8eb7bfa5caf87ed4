package layer

import "bytes"

// blobLength is how long a run of base64 digits must be to rule out base85,
// a quarter of whose digits are not in base64.
const blobLength = 80

// readToken tries the radix encodings on a stretch of text with no spaces. It
// reports whether all of it is the base64 of a text.
func (w *walker) readToken(v *View, token span, t turn) (settled bool) {
	const trimmings = 8 // quotes, padding and the like
	rest := token
	for run := range runs(v.Text, token, base64Digit, base64Digits.chars(w.Shortest)) {
		if t == upright {
			w.readWrapped(v, run, base64Digit)
		}
		digits := v.Text[run.from:run.to]
		blob := len(digits) >= blobLength && variety(digits[:blobLength]) >= 32
		if w.readRun(v, base64Digits, run, t) && blob && t == upright && token.len()-run.len() <= trimmings {
			return true
		}
		if !blob || bytes.IndexByte(digits, '+') < 0 {
			w.readBase58(v, run)
		}
		if !blob || t == upright {
			w.readNarrowRuns(v, run, t)
		}
		if blob {
			w.readBase85(v, span{rest.from, run.from}, t)
			rest.from = run.to
		}
	}
	w.readBase85(v, rest, t)
	return false
}

// readNarrowRuns tries the encodings whose digits are all base64 digits too.
func (w *walker) readNarrowRuns(v *View, outer span, t turn) {
	if outer.len() < base32Digits.chars(w.Shortest) {
		return
	}
	for _, k := range [...]class{base32Upper, base32Lower} {
		for run := range runs(v.Text, outer, k, base32Digits.chars(w.Shortest)) {
			w.readRun(v, base32Digits, run, t)
		}
	}
	for hex := range runs(v.Text, outer, hexDigit, hexDigits.chars(w.Shortest)) {
		if t&rotated != 0 {
			// Without letters it reads as it did unrotated.
			if containsClass(v.Text[hex.from:hex.to], letter) {
				w.readRun(v, hexDigits, hex, t)
			}
			continue
		}
		w.readRun(v, hexDigits, hex, t)
		for _, c := range [...]*radix{decimalDigits, octalDigits, binaryDigits} {
			for run := range runs(v.Text, hex, c.class, c.chars(w.Shortest)) {
				w.readRun(v, c, run, t)
			}
		}
	}
}

func (w *walker) readBase85(v *View, outer span, t turn) {
	if outer.len() < base85Digits.chars(w.Shortest) || !couldBeBase85(v.Text[outer.from:outer.to]) {
		return
	}
	for _, c := range [...]*radix{ascii85Digits, base85Digits} {
		for run := range runs(v.Text, outer, c.class, c.chars(w.Shortest)) {
			if t == upright && skipLong(v.Text, run.from, base64Digit) < run.to {
				w.readWrapped(v, run, c.class)
			}
			w.readRun(v, c, run, t)
		}
	}
}

// readRun decodes a run of digits at every alignment that looks promising, since
// anything may be glued to its front. It stops at one that is text from end to
// end and too long to be chance, and reports whether there was one.
func (w *walker) readRun(v *View, c *radix, run span, t turn) (allText bool) {
	text := v.Text[run.from:run.to]
	if repetitive(text) || c.in == 4 && !couldBeMixedCase(text) || c.in == 5 && !couldBeBase85(text) {
		return false
	}
	certain := t == upright && c.in != 5 && w.Exhaustive
	for shift := 0; shift < c.in && len(text)-shift >= c.chars(w.Shortest); shift++ {
		if !certain && !w.promising(c, text, shift, t) {
			continue
		}
		next := v.child(c.name, c, run.from+shift, run.to)
		next.buf = c.decode(next.buf, text[shift:])
		// In the encodings of one byte a group, a wrong alignment can be text too.
		if w.explore(next.filled()); c.out > 1 && len(text) >= blobLength && next.allText() && variety(next.Text) > 16 {
			return true
		}
	}
	return false
}
