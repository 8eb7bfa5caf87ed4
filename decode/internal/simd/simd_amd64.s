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

// OUTSIDERS sets a bit of out for each of 32 bytes that is not in the set.
#define OUTSIDERS(from, out) \
	VMOVDQU   from, Y4   \
	VPSRLW    $4, Y4, Y5 \
	VPAND     Y2, Y5, Y5 \
	VPSHUFB   Y4, Y0, Y4 \
	VPSHUFB   Y5, Y1, Y5 \
	VPAND     Y4, Y5, Y4 \
	VPCMPEQB  Y3, Y4, Y4 \
	VPMOVMSKB Y4, out

// func maskBlock(rows *[16]byte, text *[64]byte) uint64
TEXT ·maskBlock(SB), NOSPLIT, $0-24
	MOVQ           rows+0(FP), AX
	MOVQ           text+8(FP), SI
	VBROADCASTI128 (AX), Y0
	VBROADCASTI128 nibbleBits<>(SB), Y1
	VPBROADCASTD   constants<>+0(SB), Y2
	VPXOR          Y3, Y3, Y3
	OUTSIDERS(0(SI), AX)
	OUTSIDERS(32(SI), BX)
	SHLQ           $32, BX
	ORQ            BX, AX
	NOTQ           AX
	MOVQ           AX, ret+16(FP)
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
