package described

import (
	"hash/adler32"
	"math/bits"

	"github.com/loopgen/loopgen/internal/e2e/described/own"
)

type sum struct {
	bits int
	of   func([]byte) uint64 // of which the lowest bits count
}

var sums = map[string]sum{
	"xor8":              {8, fold(func(sum, c uint64) uint64 { return sum ^ c })},
	"sum8":              {8, fold(func(sum, c uint64) uint64 { return sum + c })},
	"lrc8":              {8, fold(func(sum, c uint64) uint64 { return sum - c })},
	"sum16":             {16, fold(func(sum, c uint64) uint64 { return sum + c })},
	"internet":          {16, internet},
	"crc8":              crc(8, 0x07, 0, 0, false),
	"crc16_arc":         crc(16, 0x8005, 0, 0, true),
	"crc16_ccitt_false": crc(16, 0x1021, 0xffff, 0, false),
	"crc16_kermit":      crc(16, 0x1021, 0, 0, true),
	"crc16_modbus":      crc(16, 0x8005, 0xffff, 0, true),
	"crc16_x25":         crc(16, 0x1021, 0xffff, 0xffff, true),
	"crc16_xmodem":      crc(16, 0x1021, 0, 0, false),
	"crc32":             crc(32, 0x04c11db7, 0xffffffff, 0xffffffff, true),
	"crc32c":            crc(32, 0x1edc6f41, 0xffffffff, 0xffffffff, true),
	"adler32":           {32, func(b []byte) uint64 { return uint64(adler32.Checksum(b)) }},
	ownPackage + ".Sum": {64, own.Sum},
}

func fold(step func(sum, c uint64) uint64) func([]byte) uint64 {
	return func(b []byte) (sum uint64) {
		for _, c := range b {
			sum = step(sum, uint64(c))
		}
		return sum
	}
}

func internet(b []byte) (sum uint64) {
	for i, c := range b {
		if sum += uint64(c) << (8 - i%2*8); sum > 0xffff {
			sum -= 0xffff
		}
	}
	return ^sum
}

// crc works a bit at a time, from the parameters by which catalogues list them.
func crc(width int, polynomial, initial, final uint64, reflected bool) sum {
	return sum{width, func(b []byte) uint64 {
		register := initial
		for _, c := range b {
			if reflected {
				c = bits.Reverse8(c)
			}
			for i := 7; i >= 0; i-- {
				register = register<<1 ^ (register>>(width-1)^uint64(c>>i))&1*polynomial
			}
		}
		if reflected {
			register = bits.Reverse64(register) >> (64 - width)
		}
		return register ^ final
	}}
}
