//go:build !purego

package simd

import "golang.org/x/sys/cpu"

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

// packings lists, for each mask of eight bytes, the places of those that are set.
var packings = func() (table [256][8]byte) {
	for mask := range table {
		places := table[mask][:0]
		for i := range byte(8) {
			if mask>>i&1 != 0 {
				places = append(places, i)
			}
		}
	}
	return table
}()

//go:noescape
func maskBlock(rows *[16]byte, text *[Width]byte) uint64

//go:noescape
func maskGroup(masks *[8]uint64, rows *[8][16]byte, text *[Width]byte)

func translateBlocks(dst, text *byte, n int, table *[256]byte) int {
	return translateAVX2(dst, text, n, table, &packings)
}

//go:noescape
func translateAVX2(dst, text *byte, n int, table *[256]byte, packings *[256][8]byte) int
