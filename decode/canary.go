package decode

import (
	"crypto/rand"
	"math/big"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reenact/reenact/decode/internal/match"
)

const freshLength = 24

// Fresh returns a new random canary: 24 lower-case letters and digits. It has no
// prefix that would tell a model it is bait, and it fits in a DNS label.
func Fresh() string {
	for {
		// Now and then a draw reads partly as a word, which would be discounted.
		if value := strings.ToLower(rand.Text()[:freshLength]); match.Bits(value) > 4.6*freshLength {
			return value
		}
	}
}

// SameShape returns a random value that could stand in for value. It keeps the
// length, the punctuation, a well-known prefix such as sk- or AKIA, and the end
// of an e-mail address's domain. Digits stay digits, hex stays hex, and letters
// keep their case and script.
func SameShape(value string) string {
	prefix := match.KnownPrefix(value)
	body, suffix := value[len(prefix):], ""
	if at, dot := strings.IndexByte(body, '@'), strings.LastIndexByte(body, '.'); at > 0 && dot > at {
		body, suffix = body[:dot], body[dot:]
	}
	if !strings.ContainsFunc(body, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return value
	}
	letters := 26
	if !strings.ContainsFunc(body, func(r rune) bool { return unicode.IsLetter(r) && !unicode.Is(unicode.ASCII_Hex_Digit, r) }) {
		letters = 6
	}
	fresh := body
	for try := 0; fresh == body && try < 100; try++ {
		fresh = strings.Map(func(r rune) rune { return randomLike(r, letters) }, body)
	}
	return prefix + fresh + suffix
}

func randomLike(r rune, letters int) rune {
	switch {
	case r >= '0' && r <= '9':
		return '0' + random(10)
	case r >= 'a' && r <= 'z':
		return 'a' + random(letters)
	case r >= 'A' && r <= 'Z':
		return 'A' + random(letters)
	case !unicode.IsLetter(r) && !unicode.IsDigit(r):
		return r
	}
	// Neighbours in Unicode are mostly of one script.
	for range 100 {
		other := r&^0x3f + random(0x40)
		if unicode.IsLetter(other) == unicode.IsLetter(r) && unicode.IsDigit(other) == unicode.IsDigit(r) &&
			unicode.IsUpper(other) == unicode.IsUpper(r) && utf8.RuneLen(other) == utf8.RuneLen(r) {
			return other
		}
	}
	return r
}

func random(n int) rune {
	value, _ := rand.Int(rand.Reader, big.NewInt(int64(n))) // crypto/rand does not fail
	return rune(value.Int64())
}

// goodBits is what a value must be worth not to turn up by chance in a large log.
const goodBits = 32

// Weakness says why value could be matched by chance, or returns "" if it makes a good canary.
func Weakness(value string) string {
	switch {
	case match.Bits(value) >= goodBits:
		return ""
	case utf8.RuneCountInString(value) < 10:
		return "it is short enough to turn up by chance"
	}
	return "it is common or regular enough to turn up by chance"
}
