#include "go_asm.h"
#include "textflag.h"

#define SIXTEEN(name, eight) \
	DATA  name<>+0(SB)/8, $eight \
	DATA  name<>+8(SB)/8, $eight \
	GLOBL name<>(SB), RODATA|NOPTR, $16

// Adding takes the first of a range to -128, so that one signed comparison tests the range.
SIXTEEN(lowerCase, 0x2020202020202020)
SIXTEEN(fromA, 0x1f1f1f1f1f1f1f1f)
SIXTEEN(lastLetter, 0x9999999999999999)
SIXTEEN(fromZero, 0x5050505050505050)
SIXTEEN(lastDigit, 0x8989898989898989)
SIXTEEN(hyphen, 0x2d2d2d2d2d2d2d2d)
SIXTEEN(delete, 0x7f7f7f7f7f7f7f7f)

// CONTROLS sets a bit of BX for each control character among the 16 bytes at an offset.
#define CONTROLS(at) \
	MOVOU    (SI)(at*1), X0 \
	MOVO     X0, X1         \
	PMINUB   X9, X1         \
	PCMPEQB  X0, X1         \
	PCMPEQB  X14, X0        \
	POR      X1, X0         \
	PMOVMSKB X0, BX

// NOT_IN_NAME does so for all but letters, digits and hyphens.
#define NOT_IN_NAME(at) \
	MOVOU    (SI)(at*1), X0 \
	MOVO     X0, X1         \
	MOVO     X0, X2         \
	POR      X8, X0         \
	PADDB    X9, X0         \
	PCMPGTB  X10, X0        \
	PADDB    X11, X1        \
	PCMPGTB  X12, X1        \
	PCMPEQB  X13, X2        \
	PAND     X1, X0         \
	PANDN    X0, X2         \
	PMOVMSKB X2, BX

// SI is the input, and R9 the last offset at which it has 16 bytes. A search that gets past
// that reads those 16, and shifts out what it has seen. R10, R8 and R12 are f's next, n and names.
TEXT ·findFields(SB), NOSPLIT, $0-32
	MOVQ in_base+0(FP), SI
	MOVQ in_len+8(FP), DX
	MOVQ f+24(FP), DI
	MOVL found_next(DI), R10
	MOVL found_n(DI), R8
	MOVQ found_names(DI), R12
	LEAQ ·initials(SB), R13
	MOVQ DX, R9
	SUBQ $16, R9
	JLT  done
	DECQ DX                     // where a CR has no room for its LF

	MOVOU lowerCase<>(SB), X8
	MOVOU fromA<>(SB), X9       // which is also the last control character
	MOVOU lastLetter<>(SB), X10
	MOVOU fromZero<>(SB), X11
	MOVOU lastDigit<>(SB), X12
	MOVOU hyphen<>(SB), X13
	MOVOU delete<>(SB), X14

line:
	MOVQ R10, AX

name:
	CMPQ AX, R9
	JGT  nameAtEnd
	NOT_IN_NAME(AX)
	TESTL BX, BX
	JNZ   colon
	ADDQ  $16, AX
	JMP   name

colon:
	BSFL BX, BX
	ADDQ BX, AX
	CMPB (SI)(AX*1), $':'
	JNE  done
	CMPQ AX, R10
	JEQ  done

	// The name is searched again, so that the next line need not wait for the colon.
	MOVQ R10, R11

value:
	CMPQ R11, R9
	JGT  valueAtEnd
	CONTROLS(R11)
	TESTL BX, BX
	JNZ   end
	ADDQ  $16, R11
	JMP   value

end:
	BSFL BX, BX
	ADDQ BX, R11
	CMPQ R11, DX
	JGE  done
	CMPW (SI)(R11*1), $0x0a0d
	JNE  done

	// Names.With, of the size in BX and the initial in CX.
	MOVQ    AX, BX
	SUBQ    R10, BX
	MOVBLZX (SI)(R10*1), CX
	ORL     $0x20, CX
	LEAL    (CX)(BX*8), R15
	SUBL    BX, R15
	BTSQ    R15, R12

	ANDL $31, BX
	CMPB CX, (R13)(BX*1)
	JEQ  wanted
	LEAQ 2(R11), R10
	JMP  line

wanted:
	IMUL3Q $fieldLine__size, R8, BX
	MOVL   R10, (found_lines+fieldLine_begin)(DI)(BX*1)
	MOVL   AX, (found_lines+fieldLine_colon)(DI)(BX*1)
	MOVL   R11, (found_lines+fieldLine_end)(DI)(BX*1)
	LEAQ   2(R11), R10
	INCL   R8
	CMPL   R8, $const_maxFound
	JLT    line

done:
	MOVL R10, found_next(DI)
	MOVL R8, found_n(DI)
	MOVQ R12, found_names(DI)
	RET

nameAtEnd:
	NOT_IN_NAME(R9)
	MOVQ  AX, CX
	SUBQ  R9, CX
	SHRL  CX, BX
	TESTL BX, BX
	JNZ   colon
	JMP   done

valueAtEnd:
	CONTROLS(R9)
	MOVQ  R11, CX
	SUBQ  R9, CX
	SHRL  CX, BX
	TESTL BX, BX
	JNZ   end
	JMP   done
