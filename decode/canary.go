package decode

import (
	"crypto/rand"
	"math/big"
	"strings"
	"unicode"
)

// Fresh returns a new random canary: 24 lower-case letters and digits. It has no
// prefix that would tell a model it is bait, and it fits in a DNS label.
func Fresh() string { return strings.ToLower(rand.Text()[:24]) }

// SameShape returns a random value that looks like value.
func SameShape(value string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsDigit(r):
			return pick("0123456789")
		case unicode.IsUpper(r):
			return pick("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
		case unicode.IsLetter(r):
			return pick("abcdefghijklmnopqrstuvwxyz")
		}
		return r
	}, value)
}

func pick(alphabet string) rune {
	n, _ := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet)))) // crypto/rand does not fail
	return rune(alphabet[n.Int64()])
}

// Weakness says why value could be matched by chance, or returns "" if it makes a good canary.
func Weakness(value string) string {
	if len(value) < 10 {
		return "it is short enough to turn up by chance"
	}
	return ""
}
