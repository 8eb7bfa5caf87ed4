package layer

import (
	"bytes"
	"math/big"
	"math/bits"
	"slices"
)

const base58Name = "base58"

var base58Values = newRadix(base58Name, base58Digit, 1, 1, base58Alphabet).values

// readBase58 decodes the words within outer that are base58 from end to end.
// The whole word is one number, so it has no alignments and cannot be sampled.
func (w *walker) readBase58(v *View, outer span) {
	text := v.Text[:outer.to]
	for from := outer.from; from < outer.to; {
		to := skip(text, from, base58Digit)
		if to < outer.to && is(text[to], alnum) {
			to = skip(text, to, alnum)
		} else if word := text[from:to]; len(word) >= base64Digits.chars(w.Shortest) && couldBeNumber(word) {
			if !w.spend(len(word) / 64 * (len(word) / 16)) { // the cost is quadratic
				return
			}
			if len(word) > edgeSlack {
				w.cutShort(v, span{from, to}) // if it is, no part of it can be read
			}
			next := v.child(base58Name, base58Codec, from, to)
			next.buf = decodeBase58(next.buf, word)
			if long := len(word) > 2*blobLength; long || w.Exhaustive || worthReading(next.buf) {
				w.explore(next.filled())
			}
		}
		from = to + 1
	}
}

// worthReading reports whether any of a short decoded word is more than noise.
func worthReading(b []byte) bool {
	const sample = 6
	for i := 0; i+sample <= len(b); i += sample - 2 {
		if couldStart(b[i : i+sample]) {
			return true
		}
	}
	return len(b) < sample || couldBeDeflate(b, true)
}

// couldBeNumber rejects long words that use few digits: those of a large number are evenly spread.
func couldBeNumber(word []byte) bool {
	return couldBeMixedCase(word) && (len(word) < 128 || variety(word[len(word)/2-64:][:128]) >= 36)
}

func decodeBase58(dst, word []byte) []byte {
	var space [16]uint64
	limbs := space[:0] // least significant first
	for part := range slices.Chunk(word, 10) {
		scale, carry := uint64(1), uint64(0)
		for _, d := range part {
			scale, carry = scale*58, carry*58+uint64(base58Values[d])
		}
		for i, limb := range limbs {
			high, low := bits.Mul64(limb, scale)
			limbs[i], carry = bits.Add64(low, carry, 0)
			carry += high
		}
		if carry != 0 {
			limbs = append(limbs, carry)
		}
	}
	for i := 0; i < len(word) && word[i] == '1'; i++ {
		dst = append(dst, 0)
	}
	for i, limb := range slices.Backward(limbs) {
		n := 8
		if i == len(limbs)-1 {
			n = (bits.Len64(limb) + 7) / 8
		}
		for n--; n >= 0; n-- {
			dst = append(dst, byte(limb>>(8*n)))
		}
	}
	return dst
}

// endsLegibly rules out most words that are not the base58 of ASCII, from their last eight bytes.
func endsLegibly(word []byte) bool {
	var low uint64
	for _, d := range word {
		low = low*58 + uint64(base58Values[d])
	}
	return low&highBits == 0
}

func encodeBase58(src []byte) []byte {
	number := bytes.TrimLeft(src, "\x00")
	out := bytes.Repeat([]byte{'1'}, len(src)-len(number))
	if len(number) == 0 {
		return out
	}
	for _, d := range new(big.Int).SetBytes(number).Append(nil, 58) {
		out = append(out, base58Alphabet[bytes.IndexByte([]byte(digits+lower+upper), d)])
	}
	return out
}

var base58Codec = &opaque{encodeBase58}
