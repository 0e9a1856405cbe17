#include "textflag.h"

// SIXTEEN sets a bit of the register for each byte of the text that is the nth one sought.
#define SIXTEEN(n, text, register) \
	MOVOU    (16*n)(BX), X4 \
	PCMPEQB  text, X4       \
	PMOVMSKB X4, register

// MARK fills the nth field of the marks, from the window in X0 to X3.
#define MARK(n) \
	SIXTEEN(n, X0, AX) \
	SIXTEEN(n, X1, CX) \
	SIXTEEN(n, X2, DX) \
	SIXTEEN(n, X3, SI) \
	SHLQ $16, CX       \
	SHLQ $32, DX       \
	SHLQ $48, SI       \
	ORQ  CX, AX        \
	ORQ  SI, DX        \
	ORQ  DX, AX        \
	MOVQ AX, (8*n)(DI)

// func findMarks(text *[window]byte, bytes *sought, found *marks)
TEXT ·findMarks(SB), NOSPLIT, $0-24
	MOVQ  text+0(FP), AX
	MOVQ  bytes+8(FP), BX
	MOVQ  found+16(FP), DI
	MOVOU 0(AX), X0
	MOVOU 16(AX), X1
	MOVOU 32(AX), X2
	MOVOU 48(AX), X3
	MARK(0)
	MARK(1)
	MARK(2)
	MARK(3)
	RET
