//go:build !race

package httpwire

import (
	"bytes"
	"testing"
)

func plainNextControl(b []byte, i int) int {
	for i < len(b) && b[i] >= 0x20 && b[i] != 0x7f {
		i++
	}
	return i
}

// A carry can reach only the next byte, so every pair in every place covers all
// that the arithmetic on words can get wrong.
func TestNextControl(t *testing.T) {
	const size = 19 // two words and a tail
	for _, filler := range []byte{'a', 0xff} {
		b := bytes.Repeat([]byte{filler}, size)
		for at := range size - 1 {
			for pair := range 1 << 16 {
				b[at], b[at+1] = byte(pair), byte(pair>>8)
				for _, from := range [...]int{0, 3, at + 1} {
					if got, want := NextControl(b, from), plainNextControl(b, from); got != want {
						t.Fatalf("NextControl(%q, %d) = %d, want %d", b, from, got, want)
					}
				}
			}
			b[at], b[at+1] = filler, filler
		}
	}
}

func TestNotInName(t *testing.T) {
	mark := func(b byte) uint64 {
		if b == '-' || b-'0' < 10 || b-'a' < 26 || b-'A' < 26 {
			return 0
		}
		return 0x80
	}
	for shift := 0; shift <= 48; shift += 8 {
		for pair := range uint64(1 << 16) {
			word := uint64('a'*ones)&^(0xffff<<shift) | pair<<shift
			if got, want := notInName(word), (mark(byte(pair))|mark(byte(pair>>8))<<8)<<shift; got != want {
				t.Fatalf("notInName(%016x) = %016x, want %016x", word, got, want)
			}
		}
	}
}
