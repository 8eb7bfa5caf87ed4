package layer

// blobLength is how long a run of base64 digits must be to rule out base85,
// a quarter of whose digits are not in base64.
const blobLength = 80

// readToken tries the radix encodings on a stretch of text with no spaces.
func (w *walker) readToken(v *View, token span, t turn) {
	rest := token
	for run := range runs(v.Text, token, base64Digit, base64Digits.chars(w.Shortest)) {
		if t == upright {
			w.readWrapped(v, run, base64Digit)
		}
		w.readRun(v, base64Digits, run, t)
		w.readNarrowRuns(v, run, t)
		if run.len() >= blobLength && variety(v.Text[run.from:run.from+blobLength]) >= 36 {
			w.readBase85(v, span{rest.from, run.from}, t)
			rest.from = run.to
		}
	}
	w.readBase85(v, rest, t)
}

// readNarrowRuns tries the encodings whose digits are all base64 digits too.
func (w *walker) readNarrowRuns(v *View, outer span, t turn) {
	w.readBase58(v, outer)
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

// readRun decodes a run of digits at every alignment that looks promising,
// since anything may be glued to its front.
func (w *walker) readRun(v *View, c *radix, run span, t turn) {
	text := v.Text[run.from:run.to]
	if repetitive(text) || c.in == 4 && !couldBeMixedCase(text) || c.in == 5 && !couldBeBase85(text) {
		return
	}
	certain := t == upright && c.in != 5 && w.Exhaustive
	for shift := 0; shift < c.in && len(text)-shift >= c.chars(w.Shortest); shift++ {
		if certain || w.promising(c, text, shift, t) {
			next := v.child(c.name, c, run.from+shift, run.to)
			next.buf = c.decode(next.buf, text[shift:])
			w.explore(next.filled())
		}
	}
}
