package simd

import (
	"bytes"
	"testing"
)

func addSeeds(f *testing.F) {
	every := make([]byte, 256)
	for i := range every {
		every[i] = byte(i * 37)
	}
	for n := 0; n <= len(every); n += 7 {
		f.Add(every[n:], every[:n/2])
	}
}

func FuzzMask(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text, members []byte) {
		var set Set
		var in [256]bool
		for _, c := range members {
			set.Add(c & 0x7f)
			in[c&0x7f] = true
		}
		var want uint64
		var masks [8]uint64
		for i, c := range text {
			if got, plain := set.Mask(text[:i]), set.maskPlain(text[:min(i, Width)]); got != want || plain != want {
				t.Fatalf("%q: got %b and %b, want %b", text[:i], got, plain, want)
			}
			NewGroup(new(Set), &set).Masks(&masks, text[:i])
			if masks != [8]uint64{1: want} {
				t.Fatalf("%q: the group got %b, want %b", text[:i], masks, want)
			}
			if in[c] {
				want |= 1 << i
			}
		}
	})
}

func FuzzTranslate(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text, entries []byte) {
		var table [256]byte
		copy(table['0':0x80], entries)
		for c := 0x80; c < len(table) && len(text)%2 == 0; c++ {
			table[c] = byte(c)
		}
		want := []byte("head")
		for _, c := range text {
			if table[c] != 0 {
				want = append(want, table[c])
			}
		}
		if got := Translate([]byte("head"), text, &table); !bytes.Equal(got, want) || cap(got) < len(got)+8 {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
