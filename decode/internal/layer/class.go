package layer

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// A class is a set of bytes. Classes combine with |.
type class uint16

const (
	digit class = 1 << iota
	letter
	capital
	graphic // printable ASCII but the space
	space
	bit
	hexDigit
	base64Digit // in either alphabet
	base32Upper
	base32Lower
	base58Digit
	ascii85Digit
	base85Digit
	foreign // a letter that is no hex digit, even after ROT13
	morseByte
	mundane // common in names, numbers and JSON

	alnum = digit | letter
)

const (
	digits = "0123456789"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lower  = "abcdefghijklmnopqrstuvwxyz"

	base58Alphabet = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	base85Alphabet = digits + upper + lower + "!#$%&()*+-;<=>?@^_`{|}~"
)

var classes = func() (table [256]class) {
	for k, members := range map[class]string{
		digit:        digits,
		capital:      upper,
		letter:       upper + lower,
		graphic:      byteRange('!', '~'),
		space:        " \t\r\n",
		bit:          "01",
		hexDigit:     digits + "abcdefABCDEF",
		base64Digit:  digits + upper + lower + "+/-_",
		base32Upper:  upper + "234567",
		base32Lower:  lower + "234567",
		base58Digit:  base58Alphabet,
		ascii85Digit: byteRange('!', 'u') + "z",
		base85Digit:  base85Alphabet,
		foreign:      "ghijklmtuvwxyzGHIJKLMTUVWXYZ",
		mundane:      lower + digits + `"',.:/@_-`,
		morseByte:    ".-_/|+, \t\r\n",
	} {
		for _, c := range []byte(members) {
			table[c] |= k
		}
	}
	return table
}()

func byteRange(first, last byte) string {
	var members []byte
	for c := first; c <= last; c++ {
		members = append(members, c)
	}
	return string(members)
}

func is(c byte, k class) bool { return classes[c]&k != 0 }

// skip returns the first offset from i on whose byte is not in k.
func skip(text []byte, i int, k class) int {
	for i < len(text) && is(text[i], k) {
		i++
	}
	return i
}

// skipLong is skip for one class and a run that may be long.
func skipLong(text []byte, i int, k class) int {
	for ; i+4 <= len(text); i += 4 {
		b := text[i : i+4]
		if classes[b[0]]&classes[b[1]]&classes[b[2]]&classes[b[3]]&k == 0 {
			break
		}
	}
	return skip(text, i, k)
}

// skipBack returns the start of the run of k that ends at i.
func skipBack(text []byte, i int, k class) int {
	for i > 0 && is(text[i-1], k) {
		i--
	}
	return i
}

// nextRun returns the first run of at least n bytes of k that starts at or after
// i, or an empty span. It looks n bytes ahead and works back, so it reads little
// of a text that has no such run.
func nextRun(text []byte, i int, k class, n int) span {
	for checked := i; i+n <= len(text); {
		j := i + n
		for j > checked && is(text[j-1], k) {
			j--
		}
		if j == checked {
			return span{i, skipLong(text, i+n, k)}
		}
		i, checked = j, i+n
	}
	return span{}
}

// runs yields the runs of at least n bytes of k within s.
func runs(text []byte, s span, k class, n int) iter.Seq[span] {
	return func(yield func(span) bool) {
		for r := nextRun(text[:s.to], s.from, k, n); r.to > 0 && yield(r); {
			r = nextRun(text[:s.to], r.to, k, n)
		}
	}
}

func (s span) len() int { return s.to - s.from }

func containsClass(text []byte, k class) bool {
	for _, c := range text {
		if is(c, k) {
			return true
		}
	}
	return false
}

// variety counts the different ASCII bytes in text.
func variety(text []byte) int {
	var set [2]uint64
	for _, c := range text {
		set[c>>6&1] |= 1 << (c & 63)
	}
	return bits.OnesCount64(set[0]) + bits.OnesCount64(set[1])
}

// Masks for testing eight bytes at once.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

func load(text []byte, i int) uint64 { return binary.LittleEndian.Uint64(text[i:]) }

// between sets the high bit of each byte of x that lies in the ASCII range first to last.
func between(x uint64, first, last byte) uint64 {
	low := x &^ highBits
	return (low + lowBits*uint64(0x80-first)) &^ (low + lowBits*uint64(0x7f-last)) &^ x & highBits
}

// nextHigh returns the offset of the first byte from i on that is not ASCII, or -1.
func nextHigh(text []byte, i int) int {
	for i+8 <= len(text) && load(text, i)&highBits == 0 {
		i += 8
	}
	for ; i < len(text); i++ {
		if text[i] >= 0x80 {
			return i
		}
	}
	return -1
}

func isASCII(text []byte) bool { return nextHigh(text, 0) < 0 }

// nextDigit returns the offset of the first digit from i on, or the text's length.
func nextDigit(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if found := between(load(text, i), '0', '9'); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && !is(text[i], digit) {
		i++
	}
	return i
}
