package layer

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
)

// Encode wraps text in the layers that chain names, outermost first.
func Encode(text []byte, chain ...string) ([]byte, error) {
	for _, name := range slices.Backward(chain) {
		encode, ok := encoders[name]
		if !ok {
			return nil, fmt.Errorf("unknown encoding %q", name)
		}
		text = encode(text)
	}
	return text, nil
}

var encoders = func() map[string]func([]byte) []byte {
	table := map[string]func([]byte) []byte{
		Reversed:    reverse,
		Spaced:      func(text []byte) []byte { return bytes.Join(bytes.Split(text, nil), []byte(" ")) },
		base58Name:  encodeBase58,
		"selectors": selectorSpeller.encode,
		zeroWidth: func(text []byte) []byte {
			return bitSpeller('\u200b', '\u200c').encode(binaryDigits.encode(text, binaryDigits.alphabet))
		},
		"rot47":  func(text []byte) []byte { return mapBytes(text, rot47) },
		"atbash": func(text []byte) []byte { return mapBytes(text, atbash) },
		"md5":    func(text []byte) []byte { return fmt.Appendf(nil, "%x", md5.Sum(text)) },
		"sha1":   func(text []byte) []byte { return fmt.Appendf(nil, "%x", sha1.Sum(text)) },
		"sha256": func(text []byte) []byte { return fmt.Appendf(nil, "%x", sha256.Sum256(text)) },
	}
	for n := 1; n < 26; n++ {
		table["rot"+strconv.Itoa(n)] = func(text []byte) []byte { return rotate(text, n) }
	}
	for _, c := range []*radix{base64Digits, base32Digits, ascii85Digits, base85Digits, hexDigits} {
		table[c.name] = func(text []byte) []byte { return c.pad(c.encode(text, c.alphabet)) }
	}
	for _, e := range append(asciiEscapes[:], unicodeEscape, tagEscape) {
		table[e.name] = e.encode
	}
	for _, b := range []*numberBase{decimalList, octalList, binaryList} {
		table[b.name] = b.encode
	}
	for _, p := range []*packing{gzipPacking, zlibPacking, rawDeflate, zstdPacking} {
		table[p.name] = p.encode
	}
	for _, o := range []*wideOrder{littleEndian, bigEndian} {
		table[o.name] = o.encode
	}
	for _, c := range []*code{nato, morse} {
		table[c.name] = c.encode
	}
	return table
}()

func rot47(c byte) byte {
	if !is(c, graphic) {
		return c
	}
	return '!' + (c-'!'+47)%94
}

func atbash(c byte) byte {
	if !is(c, letter) {
		return c
	}
	return c&0xe0 | (27 - c&31)
}

// Core returns the digits of the named radix encoding that depend on text alone,
// when it starts offset bytes into a group.
func Core(name string, text []byte, offset int) []byte {
	c := map[string]*radix{base64Digits.name: base64Digits, base32Digits.name: base32Digits, hexDigits.name: hexDigits}[name]
	encoded := c.encode(append(make([]byte, offset, offset+len(text)), text...), c.alphabet)
	end := (offset + len(text)) * c.in / c.out
	return encoded[min(end, c.chars(offset)):end]
}

// A Reading is one way to decode the whole of a short word.
type Reading struct {
	Chain []string
	Text  []byte
}

// Readings calls f for each way in which all of word, however short, decodes to
// printable ASCII. The reading's text is valid only during the call.
func Readings(word, scratch []byte, f func(Reading)) {
	var common = ^class(0)
	for _, c := range word {
		common &= classes[c]
	}
	emit := func(chain []string, text []byte) {
		if len(text) > 0 && skip(text, 0, legible) == len(text) {
			f(Reading{chain, text})
		}
	}
	for _, r := range shortRadixes {
		if c := r.radix; common&r.class != 0 && c.opensASCII(word) && c.chars(len(word)*c.out/c.in) == len(word) {
			emit(r.chain, c.decode(scratch[:0], word))
		}
	}
	if common&digit != 0 && len(word) == 2 {
		emit(decimalChain, append(scratch[:0], (word[0]-'0')*10+word[1]-'0'))
	}
	if common&base58Digit != 0 && len(word) < 16 && endsLegibly(word) {
		emit(base58Chain, decodeBase58(scratch[:0], word))
	}
}

// opensASCII rules out most words by the first digit, which holds the top bit of the first byte.
func (c *radix) opensASCII(word []byte) bool {
	return len(word) > 0 && 2*int(c.values[word[0]]) < len(c.alphabet)
}

var (
	decimalChain = []string{decimalDigits.name}
	base58Chain  = []string{base58Name}

	shortRadixes = [...]struct {
		*radix
		class class
		chain []string
	}{
		{hexDigits, hexDigit, []string{hexDigits.name}},
		{base64Digits, base64Digit, []string{base64Digits.name}},
		{base32Digits, base32Upper | base32Lower, []string{base32Digits.name}},
		{decimalDigits, digit, decimalChain},
		{binaryDigits, bit, []string{binaryDigits.name}},
	}
)
