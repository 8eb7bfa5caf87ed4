package decode_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/ascii85"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"math/big"
	"mime/quotedprintable"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
)

// A disguise is one layer, written without the package under test.
type disguise struct {
	name  string
	apply func(string) string
	// takes and gives order the kinds of data: a layer accepts its kind and those below.
	takes, gives data
}

type data int

const (
	ascii data = iota
	unicodeText
	binaryData
	unchanged
)

func eachByte(format, separator string) func(string) string {
	return func(s string) string {
		parts := make([]string, len(s))
		for i := range parts {
			parts[i] = fmt.Sprintf(format, s[i])
		}
		return strings.Join(parts, separator)
	}
}

func eachRune(f func(rune) string, separator string) func(string) string {
	return func(s string) string {
		var parts []string
		for _, r := range s {
			parts = append(parts, f(r))
		}
		return strings.Join(parts, separator)
	}
}

func runeFormat(format, separator string) func(string) string {
	return eachRune(func(r rune) string { return fmt.Sprintf(format, r) }, separator)
}

func onBytes(f func([]byte) string) func(string) string {
	return func(s string) string { return f([]byte(s)) }
}

func through(open func(io.Writer) io.WriteCloser) func(string) string {
	return func(s string) string {
		var out bytes.Buffer
		w := open(&out)
		_, _ = io.WriteString(w, s)
		_ = w.Close()
		return out.String()
	}
}

func cut(s string, n int) []string {
	var parts []string
	for part := range slices.Chunk([]byte(s), n) {
		parts = append(parts, string(part))
	}
	return parts
}

var (
	toBase64  = onBytes(base64.StdEncoding.EncodeToString)
	toBase32  = onBytes(base32.StdEncoding.EncodeToString)
	toHex     = onBytes(hex.EncodeToString)
	toASCII85 = through(ascii85.NewEncoder)
	toGzip    = through(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })

	zstdEncoder, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
)

func toBase58(s string) string {
	const alphabet = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	const bigDigits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	zeros := len(s) - len(strings.TrimLeft(s, "\x00"))
	return strings.Repeat("1", zeros) + strings.Map(func(r rune) rune {
		return rune(alphabet[strings.IndexRune(bigDigits, r)])
	}, new(big.Int).SetBytes([]byte(s)).Text(58))
}

func toBase85(s string) string {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	return strings.Map(func(r rune) rune { return rune(alphabet[r-'!']) }, strings.ReplaceAll(toASCII85(s), "z", "!!!!!"))
}

func toUTF16(low, high int) func(string) string {
	return func(s string) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune(s)) {
			var pair [2]byte
			pair[low], pair[high] = byte(unit), byte(unit>>8)
			out = append(out, pair[:]...)
		}
		return string(out)
	}
}

func toJSON(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted[1 : len(quoted)-1])
}

func reversed(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}

func rotated(n rune) func(string) string {
	return func(s string) string {
		return strings.Map(func(r rune) rune {
			if a := 'A' | r&0x20; r < utf8.RuneSelf && r >= a && r < a+26 {
				return a + (r-a+n)%26
			}
			return r
		}, s)
	}
}

var disguises = []disguise{
	{"base64", toBase64, binaryData, ascii},
	{"base64url", onBytes(base64.RawURLEncoding.EncodeToString), binaryData, ascii},
	{"base64-glued", func(s string) string { return "Qx" + toBase64(s) }, binaryData, ascii},
	{"base64-in-context", func(s string) string { return toBase64("key: " + s + " end") }, binaryData, ascii},
	{"base64-among-noise", func(s string) string { return toBase64("\x00\xff\x93\x01 " + s + " \xfe\x02") }, unicodeText, ascii},
	{"base64-wrapped", func(s string) string { return strings.Join(cut(toBase64(s), 16), "\n") }, binaryData, ascii},
	{"base64-mime", func(s string) string { return strings.Join(cut(toBase64(s), 76), "\r\n") }, binaryData, ascii},
	{"base32", toBase32, binaryData, ascii},
	{"base32-labels", func(s string) string {
		return strings.Join(cut(strings.ToLower(strings.TrimRight(toBase32(s), "=")), 20), ".")
	}, binaryData, ascii},
	{"base58", toBase58, binaryData, ascii},
	{"ascii85", toASCII85, binaryData, ascii},
	{"base85", toBase85, binaryData, ascii},
	{"hex", toHex, binaryData, ascii},
	{"hex-colons", eachByte("%02X", ":"), binaryData, ascii},
	{"hex-0x", eachByte("0x%02x", ", "), binaryData, ascii},
	{"hex-groups", func(s string) string { return strings.Join(cut(toHex(s), 4), " ") }, binaryData, ascii},
	{"decimal", eachByte("%d", " "), binaryData, ascii},
	{"octal", eachByte("%o", " "), binaryData, ascii},
	{"binary", eachByte("%08b", " "), binaryData, ascii},
	{"binary-closed", eachByte("%08b", ""), binaryData, ascii},
	{"percent", url.QueryEscape, binaryData, ascii},
	{"percent-all", eachByte("%%%02X", ""), binaryData, ascii},
	{"backslash-x", eachByte(`\x%02x`, ""), binaryData, ascii},
	{"backslash-octal", eachByte(`\%03o`, ""), binaryData, ascii},
	{"go-quoted", strconv.QuoteToASCII, binaryData, ascii},
	{"json", toJSON, unicodeText, unchanged},
	{"json-all", eachRune(func(r rune) string {
		return strings.NewReplacer("[", `\u`, " ", `\u`, "]", "").Replace(fmt.Sprintf("%04x", utf16.AppendRune(nil, r)))
	}, ""), unicodeText, ascii},
	{"json-latin1", eachByte(`\u%04x`, ""), binaryData, ascii},
	{"html", html.EscapeString, unicodeText, unchanged},
	{"html-decimal", runeFormat("&#%d;", ""), unicodeText, ascii},
	{"html-hex", runeFormat("&#x%x;", ""), unicodeText, ascii},
	{"code-points", runeFormat("U+%04X", " "), unicodeText, ascii},
	{"quoted-printable", through(func(w io.Writer) io.WriteCloser {
		q := quotedprintable.NewWriter(w)
		q.Binary = true
		return q
	}), binaryData, ascii},
	{"quoted-printable-all", eachByte("=%02X", ""), binaryData, ascii},
	{"utf16le", toUTF16(0, 1), unicodeText, binaryData},
	{"utf16be", toUTF16(1, 0), unicodeText, binaryData},
	{"gzip", toGzip, binaryData, binaryData},
	{"zlib", through(func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }), binaryData, binaryData},
	{"deflate", through(func(w io.Writer) io.WriteCloser {
		f, _ := flate.NewWriter(w, flate.BestCompression)
		return f
	}), binaryData, binaryData},
	{"zstd", func(s string) string { return string(zstdEncoder.EncodeAll([]byte(s), nil)) }, binaryData, binaryData},
	{"fullwidth", eachRune(func(r rune) string {
		if r > ' ' && r <= '~' {
			r += 0xfee0
		}
		return string(r)
	}, ""), unicodeText, unicodeText},
	{"lookalikes", strings.NewReplacer("a", "а", "c", "с", "e", "е", "o", "о", "x", "х", "A", "Α", "B", "В", "M", "М").Replace, unicodeText, unicodeText},
	{"zero-width-between", runeFormat("%c", "\u2060"), ascii, unicodeText},
	{"zero-width-bits", func(s string) string {
		return strings.NewReplacer("0", "\u200b", "1", "\u200c").Replace(eachByte("%08b", "")(s))
	}, binaryData, unicodeText},
	{"tags", eachRune(func(r rune) string { return string(0xe0000 + r) }, ""), ascii, unicodeText},
	{"selectors", onBytes(func(b []byte) string {
		runes := []rune{'😀'}
		for _, c := range b {
			if c < 16 {
				runes = append(runes, 0xfe00+rune(c))
			} else {
				runes = append(runes, 0xe0100+rune(c)-16)
			}
		}
		return string(runes)
	}), binaryData, unicodeText},
	{"reversed", reversed, unicodeText, unchanged},
	{"rot13", rotated(13), ascii, unchanged},
	{"spaced", runeFormat("%c", " "), ascii, unchanged},
}

func disguiseNamed(name string) disguise {
	return disguises[slices.IndexFunc(disguises, func(d disguise) bool { return d.name == name })]
}

// wrap applies the named disguises, outermost first.
func wrap(s string, names ...string) string {
	for _, name := range slices.Backward(names) {
		s = disguiseNamed(name).apply(s)
	}
	return s
}
