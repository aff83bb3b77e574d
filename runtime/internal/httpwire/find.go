package httpwire

import (
	"encoding/binary"
	"math/bits"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// found is what a search of some fields has come to.
type found struct {
	next  int32 // the line at which it begins, and then that at which it stopped
	n     int32
	names httpmsg.Names
	lines [maxFound]fieldLine // the n whose names may be ones that [Conn.named] acts on
}

const maxFound = 4

// A fieldLine is the offsets of a field, of its colon and of its CRLF.
type fieldLine struct{ begin, colon, end int32 }

// initials has the first letter of each name that [Conn.named] acts on, by its length.
var initials = [32]byte{
	len("host"): 'h', len("expect"): 'e', len("trailer"): 't', len("connection"): 'c',
	len("content-length"): 'c', len("transfer-encoding"): 't',
}

// findFieldsByWord goes on until f is full, or a line is not a whole and ordinary field: a
// name of letters, digits and hyphens, and a value with no control character. It finds none
// in an input of under 16 bytes.
func findFieldsByWord(in []byte, f *found) {
	for f.n < maxFound && len(in) >= 16 {
		begin := int(f.next)
		colon := begin
		others := notInName(wordAt(in, colon))
		for others == 0 {
			colon += 8
			others = notInName(wordAt(in, colon))
		}
		colon += first(others)
		if colon == begin || uint(colon) >= uint(len(in)) || in[colon] != ':' {
			return
		}
		end := NextControl(in, colon)
		if uint16(wordAt(in, end)) != crlf {
			return
		}
		size := colon - begin
		f.next, f.names = int32(end+2), f.names.With(size, in[begin])
		if initials[size%len(initials)] == in[begin]|0x20 {
			f.lines[f.n] = fieldLine{int32(begin), int32(colon), int32(end)}
			f.n++
		}
	}
}

const crlf = '\r' | '\n'<<8

// wordAt returns the eight bytes from i on, with zeros for those past the end of b,
// which has at least eight.
func wordAt(b []byte, i int) uint64 {
	if i+8 <= len(b) {
		return binary.LittleEndian.Uint64(b[i : i+8])
	}
	return binary.LittleEndian.Uint64(b[len(b)-8:]) >> (8 * uint(i+8-len(b)))
}

// The functions below mark bytes of a word by their top bits. They add to the low
// seven bits only, so that nothing carries into the next byte.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// first returns the index of the first marked byte.
func first(marks uint64) int { return bits.TrailingZeros64(marks) >> 3 }

// controls marks the control characters. Adding 1 takes DEL to 0 and the others to
// at most 0x20; adding 0x5f to those then leaves the top bit clear.
func controls(word uint64) uint64 {
	return ^((word&^highs+ones)&^highs + 0x5f*ones | word) & highs
}

// notInName marks all but letters, digits and hyphens.
func notInName(word uint64) uint64 {
	low := word &^ highs
	lower := low | 0x20*ones
	letters := (lower + (0x80-'a')*ones) &^ (lower + (0x7f-'z')*ones)
	digits := (low + (0x80-'0')*ones) &^ (low + (0x7f-'9')*ones)
	return (^(letters|digits)&((low^'-'*ones)+0x7f*ones) | word) & highs
}
