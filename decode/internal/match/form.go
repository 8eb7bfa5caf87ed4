// Package match finds known values in a text that has been decoded already.
//
// Each value is written out ahead of time in many forms: reversed, rotated,
// hashed, and so on. An [Index] finds any of them in one pass over a folded copy
// of the text, which keeps only letters and digits, so its cost hardly depends
// on how many there are. A [Trail] finds them when they come in pieces.
package match

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/reenact/reenact/decode/internal/layer"
	"github.com/reenact/reenact/decode/internal/simd"
)

// A part of a value counts as found if it is worth partBits, and looseBits if
// it was transformed or scattered, which gives chance more ways to produce it.
// A whole value worth less than partBits must be found nearly as it is written.
const (
	partBits  = 40
	looseBits = 48
)

// A variant is one way to write a value.
type variant struct {
	chain []string
	write func(value []byte) []byte
	kind  variantKind
	// pieces is set for the variants that a Trail follows.
	pieces bool
}

type variantKind uint8

const (
	direct   variantKind = iota // the value, perhaps respelled
	mirrored                    // the same, last byte first
	cipher                      // one of many substitutions
	digest
	core // the part of a radix encoding that does not depend on its neighbours
)

func encoded(kind variantKind, pieces bool, chain ...string) *variant {
	return &variant{chain, func(value []byte) []byte {
		out, _ := layer.Encode(value, chain...) // the names are fixed
		return out
	}, kind, pieces}
}

var variants = func() []*variant {
	all := []*variant{
		encoded(direct, true), encoded(mirrored, true, layer.Reversed), encoded(direct, true, layer.Rot13),
		encoded(mirrored, false, layer.Reversed, layer.Rot13), encoded(cipher, false, "rot47"), encoded(cipher, false, "atbash"),
	}
	for n := 1; n < 26; n++ {
		name := "rot" + strconv.Itoa(n)
		all = append(all, encoded(cipher, false, name), encoded(cipher, false, layer.Reversed, name))
	}
	for _, c := range []struct {
		name    string
		offsets int
	}{{"hex", 1}, {"base64", 3}, {"base32", 5}} {
		for offset := range c.offsets {
			all = append(all, &variant{[]string{c.name}, func(v []byte) []byte { return layer.Core(c.name, v, offset) }, core, offset == 0})
		}
	}
	for _, name := range []string{"md5", "sha1", "sha256"} {
		hash := encoded(digest, false, name)
		echoed := func(v []byte) []byte { return hash.write(append(slices.Clip(v), '\n')) }
		inBase64 := func(v []byte) []byte {
			raw, _ := hex.AppendDecode(nil, hash.write(v))
			return base64.RawStdEncoding.AppendEncode(nil, raw)
		}
		all = append(all, hash, &variant{hash.chain, echoed, digest, false}, &variant{[]string{"base64", name}, inBase64, digest, false})
	}
	return all
}()

// foreignVariants matter only for values that are not ASCII.
var foreignVariants = []*variant{
	{write: bytes.ToLower}, {write: bytes.ToUpper}, {write: layer.Plain}, {write: norm.NFC.Bytes}, {write: norm.NFD.Bytes},
	{write: latin1}, encoded(direct, false, "utf16"), encoded(direct, false, "utf16be"),
	{chain: []string{layer.Reversed}, kind: mirrored, write: func(value []byte) []byte {
		out, _ := layer.Encode(layer.Plain(value), layer.Reversed) // the name is fixed
		return out
	}},
	{chain: []string{layer.Reversed}, kind: mirrored, write: func(value []byte) []byte {
		out := slices.Clone(value)
		slices.Reverse(out)
		return out
	}},
}

func latin1(value []byte) []byte {
	var out []byte
	for _, r := range string(value) {
		if r > 0xff {
			return value
		}
		out = append(out, byte(r))
	}
	return out
}

// A form is a value as one variant writes it.
type form struct {
	*variant
	value  int
	text   []byte
	fold   *foldTable
	folded []byte
	// upTo[i] is the secrecy of folded[:i].
	upTo []float32
	// weak is set if the whole form could turn up by chance.
	weak bool
}

// A foldTable maps each byte to the one that stands for it in a folded text, or to 0 to drop it.
type foldTable [256]byte

var narrowFold, wideFold = func() (narrow, wide foldTable) {
	for c := byte('0'); c <= '9'; c++ {
		narrow[c] = c
	}
	for c := byte('a'); c <= 'z'; c++ {
		to := c
		switch c {
		case 'o':
			to = '0'
		case 'i', 'l':
			to = '1'
		}
		narrow[c], narrow[c&^0x20] = to, to
	}
	wide = narrow
	for c := utf8.RuneSelf; c < len(wide); c++ {
		wide[c] = byte(c)
	}
	return narrow, wide
}()

// apply appends the folded text to dst, and leaves eight bytes of room after it.
func (t *foldTable) apply(dst, text []byte) []byte { return simd.Translate(dst, text, (*[256]byte)(t)) }

// formsOf returns the distinct forms of a value that are worth looking for.
func formsOf(index int, value string) []*form {
	bits, list, foreign := secrecy(value), variants, isForeign([]byte(value))
	if foreign {
		list = slices.Concat(variants[:1], foreignVariants, variants[1:])
	}
	forms := make([]*form, 0, len(list))
	for _, v := range list {
		f := &form{variant: v, value: index, text: v.write([]byte(value)), fold: &narrowFold}
		if foreign && isForeign(f.text) {
			f.fold = &wideFold
		}
		f.folded = f.fold.apply(nil, f.text)
		f.weak = odds(f.folded) < partBits && (v.kind != core || len(f.folded) < 2*gram)
		if f.needless() || slices.ContainsFunc(forms, f.same) {
			continue
		}
		f.weigh(bits)
		forms = append(forms, f)
	}
	return forms
}

// needless reports whether f would match by chance far more often than by design.
func (f *form) needless() bool {
	return len(f.text) == 0 || f.kind == core && len(f.folded) <= gram || f.kind == cipher && odds(f.folded) < looseBits
}

func (f *form) same(other *form) bool {
	return bytes.Equal(f.folded, other.folded) && (!f.weak || bytes.Equal(f.text, other.text))
}

// odds is what folded text is worth if nothing about it is guessable.
func odds(folded []byte) (bits float32) {
	for _, c := range folded {
		switch {
		case isDigit(c):
			bits += digitBits
		case c < utf8.RuneSelf:
			bits += alnumBits
		default:
			bits += foreignBits / 2
		}
	}
	return bits
}

// weigh spreads the secrecy of the value's bytes over the form's.
func (f *form) weigh(bits []float32) {
	f.upTo = make([]float32, 1, len(f.folded)+1)
	backward := f.kind == mirrored || f.kind == cipher && len(f.chain) > 1
	for i, c := range f.text {
		if f.fold[c] == 0 {
			continue
		}
		source := i * len(bits) / len(f.text)
		if backward {
			source = len(bits) - 1 - source
		}
		worth := bits[source] * min(1, float32(len(bits))/float32(len(f.text)))
		if f.kind == digest {
			worth = hexBits
		}
		f.upTo = append(f.upTo, f.upTo[len(f.upTo)-1]+worth)
	}
}

// secrecy is what folded[from:to] gives away.
func (f *form) secrecy(from, to int) float32 { return f.upTo[to] - f.upTo[from] + 0.01 }

// threshold is the secrecy that makes an unbroken part of f a leak.
func (f *form) threshold() float32 {
	if len(f.chain) == 0 || f.kind == mirrored && len(f.chain) == 1 {
		return partBits
	}
	return looseBits
}

func isForeign(text []byte) bool {
	return slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf })
}
