//go:build !purego

#include "textflag.h"

// The bit that stands for each high nibble in a row. Those of 8 and over have none.
DATA nibbleBits<>+0(SB)/8, $0x8040201008040201
DATA nibbleBits<>+8(SB)/8, $0
GLOBL nibbleBits<>(SB), RODATA|NOPTR, $16

DATA constants<>+0(SB)/4, $0x0f0f0f0f
DATA constants<>+4(SB)/4, $0x10101010
DATA constants<>+8(SB)/4, $0x30303030
DATA constants<>+12(SB)/4, $0x70707070
GLOBL constants<>(SB), RODATA|NOPTR, $16

// LOAD puts the 64 bytes at SI in Y0 and Y1, their high nibbles' bits in Y2 and Y3, and zero in Y4.
#define LOAD \
	VMOVDQU        0(SI), Y0             \
	VMOVDQU        32(SI), Y1            \
	VPBROADCASTD   constants<>+0(SB), Y4 \
	VBROADCASTI128 nibbleBits<>(SB), Y5  \
	VPSRLW         $4, Y0, Y2            \
	VPSRLW         $4, Y1, Y3            \
	VPAND          Y4, Y2, Y2            \
	VPAND          Y4, Y3, Y3            \
	VPSHUFB        Y2, Y5, Y2            \
	VPSHUFB        Y3, Y5, Y3            \
	VPXOR          Y4, Y4, Y4

// MASK tests what was loaded against the rows of a set.
#define MASK(rows, out) \
	VBROADCASTI128 rows, Y5   \
	VPSHUFB        Y1, Y5, Y6 \
	VPSHUFB        Y0, Y5, Y5 \
	VPAND          Y2, Y5, Y5 \
	VPAND          Y3, Y6, Y6 \
	VPCMPEQB       Y4, Y5, Y5 \
	VPCMPEQB       Y4, Y6, Y6 \
	VPMOVMSKB      Y5, AX     \
	VPMOVMSKB      Y6, BX     \
	SHLQ           $32, BX    \
	ORQ            BX, AX     \
	NOTQ           AX         \
	MOVQ           AX, out

// func maskBlock(rows *[16]byte, text *[64]byte) uint64
TEXT ·maskBlock(SB), NOSPLIT, $0-24
	MOVQ rows+0(FP), DX
	MOVQ text+8(FP), SI
	LOAD
	MASK((DX), CX)
	MOVQ CX, ret+16(FP)
	VZEROUPPER
	RET

// func maskGroup(masks *[8]uint64, rows *[8][16]byte, text *[64]byte)
TEXT ·maskGroup(SB), NOSPLIT, $0-24
	MOVQ masks+0(FP), DI
	MOVQ rows+8(FP), DX
	MOVQ text+16(FP), SI
	LOAD
	MASK(0(DX), 0(DI))
	MASK(16(DX), 8(DI))
	MASK(32(DX), 16(DI))
	MASK(48(DX), 24(DI))
	MASK(64(DX), 32(DI))
	MASK(80(DX), 40(DI))
	MASK(96(DX), 48(DI))
	MASK(112(DX), 56(DI))
	VZEROUPPER
	RET

// ROW adds to Y1 the entries of a row for the bytes of Y0 that are under 16,
// then moves Y0 on to the next row. Adding 0x70 makes the shuffle skip the rest.
#define ROW(row) \
	VPADDUSB Y10, Y0, Y2 \
	VPSHUFB  Y2, row, Y2 \
	VPOR     Y2, Y1, Y1  \
	VPSUBB   Y8, Y0, Y0

// PACK writes those of the low eight bytes of x that the low byte of AX selects.
#define PACK(x) \
	MOVBLZX AX, BX         \
	VMOVQ   (R8)(BX*8), X2 \
	VPSHUFB X2, x, X2      \
	VMOVQ   X2, (DI)       \
	POPCNTL BX, BX         \
	ADDQ    BX, DI         \
	SHRL    $8, AX         \
	VPSRLDQ $8, x, x

// func translateAVX2(dst, text *byte, n int, table *[256]byte, packings *[256][8]byte) int
TEXT ·translateAVX2(SB), NOSPLIT, $0-48
	MOVQ           dst+0(FP), DI
	MOVQ           text+8(FP), SI
	MOVQ           n+16(FP), CX
	MOVQ           table+24(FP), AX
	MOVQ           packings+32(FP), R8
	VBROADCASTI128 0x30(AX), Y3
	VBROADCASTI128 0x40(AX), Y4
	VBROADCASTI128 0x50(AX), Y5
	VBROADCASTI128 0x60(AX), Y6
	VBROADCASTI128 0x70(AX), Y7
	VPBROADCASTD   constants<>+4(SB), Y8
	VPBROADCASTD   constants<>+8(SB), Y9
	VPBROADCASTD   constants<>+12(SB), Y10
	VPBROADCASTB   0xff(AX), Y11           // all ones if bytes that are not ASCII are kept
	VPXOR          Y12, Y12, Y12

block:
	VMOVDQU      (SI), Y0
	VPCMPGTB     Y0, Y12, Y1
	VPAND        Y11, Y1, Y1
	VPAND        Y0, Y1, Y1
	VPSUBB       Y9, Y0, Y0
	ROW(Y3)
	ROW(Y4)
	ROW(Y5)
	ROW(Y6)
	ROW(Y7)
	VPCMPEQB     Y12, Y1, Y2
	VPMOVMSKB    Y2, AX
	NOTL         AX
	VEXTRACTI128 $1, Y1, X0
	PACK(X1)
	PACK(X1)
	PACK(X0)
	PACK(X0)
	ADDQ         $32, SI
	SUBQ         $32, CX
	JNZ          block

	SUBQ dst+0(FP), DI
	MOVQ DI, ret+40(FP)
	VZEROUPPER
	RET
