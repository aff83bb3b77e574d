#include "go_asm.h"
#include "textflag.h"

#define THIRTY_TWO(name, eight) \
	DATA  name<>+0(SB)/8, $eight  \
	DATA  name<>+8(SB)/8, $eight  \
	DATA  name<>+16(SB)/8, $eight \
	DATA  name<>+24(SB)/8, $eight \
	GLOBL name<>(SB), RODATA|NOPTR, $32

THIRTY_TWO(ones, 0x0101010101010101)
THIRTY_TWO(nibbles, 0x0f0f0f0f0f0f0f0f)
THIRTY_TWO(afterSpace, 0x2121212121212121)
THIRTY_TWO(slashes, 0x2f2f2f2f2f2f2f2f)

DATA  keepAlive<>+0(SB)/32, $"connection: keep-alive\r\n"
GLOBL keepAlive<>(SB), RODATA|NOPTR, $32

#define IN    SI
#define END   DX  // one past the input
#define LAST  R9  // at which 32 bytes may be loaded
#define LINE  R10
#define AT    R11
#define NAMES R12
#define TRAIT R8

#define ZERO        Y7
#define ONES        Y8
#define NIBBLES     Y9
#define AFTER_SPACE Y10
#define ROWS        Y11
#define TOKEN       Y12

// OUTSIDE sets Y1 to ones for each byte of Y0 that is not in a set: see byteSets.
#define OUTSIDE(set) \
	VPSRLW   $4, Y0, Y1      \
	VPAND    NIBBLES, Y1, Y1 \
	VPSHUFB  Y1, ROWS, Y1    \
	VPSHUFB  Y0, set, Y2     \
	VPAND    Y2, Y1, Y1      \
	VPCMPEQB ZERO, Y1, Y1

// UNPRINTABLE sets a bit of BX for each control character, and each byte past ASCII. Adding 1
// makes DEL and all but one of the latter negative, and that one 0.
#define UNPRINTABLE(bytes) \
	VPADDB    bytes, ONES, Y2     \
	VPCMPGTB  Y2, AFTER_SPACE, Y2 \
	VPMOVMSKB Y2, BX

// A load may reach past the input, though never into the next page. Nothing is taken
// before its CRLF has been found inside the input, so those bytes decide nothing.
TEXT ·findByVector(SB), NOSPLIT, $0-32
	MOVQ    in_base+0(FP), IN
	MOVQ    in_len+8(FP), END
	MOVQ    f+24(FP), DI
	ADDQ    IN, END
	LEAQ    -1(END), AX
	MOVQ    AX, LAST
	ORQ     $4095, LAST
	SUBQ    $31, LAST
	CMPQ    AX, LAST
	CMOVQLT AX, LAST

	MOVL    found_next(DI), LINE
	ADDQ    IN, LINE
	MOVWLZX found_traits(DI), TRAIT
	MOVQ    found_names(DI), NAMES
	LEAQ    ·initials(SB), R13

	VPXOR          ZERO, ZERO, ZERO
	VMOVDQU        ones<>(SB), ONES
	VMOVDQU        nibbles<>(SB), NIBBLES
	VMOVDQU        afterSpace<>(SB), AFTER_SPACE
	VBROADCASTI128 ·sets+byteSets_rows(SB), ROWS
	VBROADCASTI128 ·sets+byteSets_token(SB), TOKEN

	CMPQ LINE, IN
	JNE  line

	MOVL           found_target+0(DI), AT
	ADDQ           IN, AT
	VBROADCASTI128 ·sets+byteSets_path(SB), Y3
	VMOVDQU        slashes<>(SB), Y4

path:
	// It also stops at a slash or a dot that follows a slash.
	CMPQ      AT, LAST
	JGT       done
	VMOVDQU   (AT), Y0
	OUTSIDE(Y3)
	VPOR      ONES, Y0, Y0
	VPCMPEQB  Y4, Y0, Y0
	VPCMPEQB  -1(AT), Y4, Y2
	VPAND     Y2, Y0, Y0
	VPOR      Y1, Y0, Y0
	VPMOVMSKB Y0, BX
	TZCNTL    BX, BX
	LEAQ      (AT)(BX*1), AT
	JCS       path

	MOVQ AT, AX
	SUBQ IN, AX
	MOVL AX, found_pathEnd(DI)
	CMPB (AT), $'?'
	JEQ  query

version:
	LEAQ 11(AT), CX
	CMPQ CX, END
	JGT  done
	MOVQ $0x2e312f5054544820, BX // " HTTP/1."
	CMPQ (AT), BX
	JNE  done
	CMPL 7(AT), $0x0a0d312e      // ".1\r\n"
	JNE  done
	MOVL AX, found_target+4(DI)
	MOVQ CX, LINE

line:
	CMPQ      LINE, LAST
	JGT       done
	VMOVDQU   (LINE), Y0
	UNPRINTABLE(Y0)
	OUTSIDE(TOKEN)
	VPMOVMSKB Y1, AX
	TZCNTL    AX, AX
	TESTB     $31, AX            // no name, or a very long one
	JEQ       done
	CMPB      (LINE)(AX*1), $':'
	JNE       done
	TZCNTL    BX, BX
	LEAQ      2(LINE)(BX*1), AT
	JCS       value

ended:
	// AT is the next line, if this one ends in CRLF.
	CMPQ AT, END
	JGT  done
	CMPW -2(AT), $0x0a0d
	JNE  done

	// Names.With, of the size in AX and the initial in CX.
	MOVBLZX (LINE), CX
	ORL     $0x20, CX
	LEAL    (CX)(AX*8), BX
	SUBL    AX, BX
	BTSQ    BX, NAMES

	CMPB CX, (R13)(AX*1)
	JEQ  wanted
	ORL  $const_foldable, TRAIT
	MOVQ AT, LINE
	JMP  line

value:
	LEAQ   -2(AT), CX
	CMPQ   CX, LAST
	JGT    done
	UNPRINTABLE((CX))
	TZCNTL BX, BX
	LEAQ   (AT)(BX*1), AT
	JCS    value
	JMP    ended

wanted:
	CMPL AX, $4
	JEQ  host

	VPCMPEQB  keepAlive<>(SB), Y0, Y0
	VPMOVMSKB Y0, BX
	NOTL      BX
	TESTL     $0xfffffe, BX           // the initial may have either case
	JNE       stop
	ANDL      $~const_foldable, TRAIT
	ORL       $const_wantsKeepAlive, TRAIT
	MOVQ      AT, LINE
	JMP       line

host:
	CMPL           2(LINE), $0x203a7473 // "st: "
	JNE            stop
	CMPB           1(LINE), $'o'
	JNE            stop
	TESTL          $const_hasHost, TRAIT
	JNE            stop
	LEAQ           6(LINE), CX
	VBROADCASTI128 ·sets+byteSets_host(SB), Y3

hostValue:
	CMPQ      CX, LAST
	JGT       stop
	VMOVDQU   (CX), Y0
	OUTSIDE(Y3)
	VPMOVMSKB Y1, BX
	TZCNTL    BX, BX
	LEAQ      (CX)(BX*1), CX
	JCS       hostValue

	CMPB (CX), $'\r'
	JNE  stop
	SUBQ IN, CX
	SUBQ IN, LINE
	ADDL $6, LINE
	MOVL LINE, found_host+0(DI)
	MOVL CX, found_host+4(DI)
	ANDL $~const_foldable, TRAIT
	ORL  $const_hasHost, TRAIT
	MOVQ AT, LINE
	JMP  line

query:
	CMPQ      AT, LAST
	JGT       done
	VPADDB    (AT), ONES, Y0
	VPCMPGTB  AFTER_SPACE, Y0, Y0
	VPMOVMSKB Y0, BX
	NOTL      BX
	TZCNTL    BX, BX
	LEAQ      (AT)(BX*1), AT
	JCS       query
	MOVQ      AT, AX
	SUBQ      IN, AX
	JMP       version

stop:
	SUBQ IN, LINE
	ADDL LINE, AX
	MOVL LINE, found_field(DI)
	MOVL AX, found_colon(DI)
	MOVQ AT, LINE

done:
	SUBQ IN, LINE
	MOVL LINE, found_next(DI)
	MOVW TRAIT, found_traits(DI)
	MOVQ NAMES, found_names(DI)
	VZEROUPPER
	RET
