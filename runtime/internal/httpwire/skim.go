package httpwire

import (
	"encoding/binary"
	"math/bits"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// skim takes the fields that are whole and ordinary, as nearly all are, eight bytes
// at a time. It leaves the first other line to the scanner, which would come to the
// same result for these too. The input begins with a request line.
func (c *Conn) skim(h *httpmsg.Head, in []byte) error {
	s := &c.lines
	for begin := int(s.begin); ; {
		colon := begin
		others := notInName(wordAt(in, colon))
		for others == 0 {
			colon += 8
			others = notInName(wordAt(in, colon))
		}
		colon += first(others)
		if colon == begin || uint(colon) >= uint(len(in)) || in[colon] != ':' {
			return nil
		}
		end := colon
		found := controls(wordAt(in, end))
		for found == 0 {
			end += 8
			found = controls(wordAt(in, end))
		}
		end += first(found)
		if uint16(wordAt(in, end)) != '\r'|'\n'<<8 {
			return nil
		}
		s.begin, s.scanned = int32(end+2), int32(end+2)
		h.NoteName(colon-begin, in[begin])
		if size := uint(colon - begin); size >= uint(len(initials)) || initials[size] != in[begin]|0x20 {
			c.traits |= foldable
		} else if err := c.named(h, in[begin:colon], in[colon+1:end], int32(colon+1)); err != nil {
			return err
		}
		begin = end + 2
	}
}

// initials has the first letter of each name that [Conn.named] acts on, by its length.
var initials = [...]byte{
	len("host"): 'h', len("expect"): 'e', len("trailer"): 't', len("connection"): 'c',
	len("content-length"): 'c', len("transfer-encoding"): 't',
}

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
