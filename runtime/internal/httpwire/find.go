package httpwire

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// found is what a search of a head has come to. It goes on while the lines are whole and
// ordinary, as nearly all are, and stops after a field that [Conn.named] may act on.
type found struct {
	next   int32 // the line at which it begins, and then that at which it stopped
	traits traits
	names  httpmsg.Names

	// A search from 0 is given where the target begins. The rest is for a request line
	// of HTTP/1.1 whose path needs no decoding or tidying.
	target  httpmsg.Span
	pathEnd int32

	host         httpmsg.Span // zero unless it took that field
	field, colon int32        // of the field after which it stopped, or 0
}

// initials has the first letter of each name that [Conn.named] acts on, by its length.
var initials = [32]byte{
	len("host"): 'h', len("expect"): 'e', len("trailer"): 't', len("connection"): 'c',
	len("content-length"): 'c', len("transfer-encoding"): 't',
}

// findByWord searches an input of at least 16 bytes.
func findByWord(in []byte, f *found) {
	if f.next == 0 && !findRequestLine(in, f) {
		return
	}
	for {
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
			f.field, f.colon = int32(begin), int32(colon)
			return
		}
		f.traits |= foldable
	}
}

const lineEnding = " HTTP/1.1\r\n"

func findRequestLine(in []byte, f *found) bool {
	pathEnd, plain := httpmsg.ScanPath(in, int(f.target.Begin))
	end := pathEnd
	if end < len(in) && in[end] == '?' {
		end = NextControl(in, end) - len(" HTTP/1.1")
		if end <= pathEnd || bytes.IndexByte(in[pathEnd:end], ' ') >= 0 {
			return false
		}
	}
	next := end + len(lineEnding)
	if !plain || next > len(in) || string(in[end:next]) != lineEnding {
		return false
	}
	f.next, f.target.End, f.pathEnd = int32(next), int32(end), int32(pathEnd)
	return true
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
