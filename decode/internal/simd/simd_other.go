//go:build !amd64 || purego

package simd

const accelerated = false

func maskBlock(*[16]byte, *[Width]byte) uint64 { panic("not accelerated") }

func maskGroup(*[8]uint64, *[8][16]byte, *[Width]byte) { panic("not accelerated") }

func translateBlocks(_, _ *byte, _ int, _ *[256]byte) int { panic("not accelerated") }
