package jsongen

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"time"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// String reads a string.
//
//go:noinline
func String[T ~string](r *Reader, v *T) {
	if s, ok := r.string(); ok {
		*v = T(s)
	}
}

func (r *Reader) string() (string, bool) {
	if r.peek() != '"' {
		r.nullOr(wantString)
		return "", false
	}
	// The usual string is plain ASCII, and already in the window.
	in, start := r.in, r.pos+1
	for i := start; i+8 <= len(in); i += 8 {
		found := unusual(binary.LittleEndian.Uint64(in[i : i+8]))
		if found == 0 {
			continue
		}
		if i += bits.TrailingZeros64(found) >> 3; in[i] == '"' && i > start && i <= r.windowAt+len(r.window) {
			r.pos = i + 1
			return asString(r.window[start-r.windowAt : i-r.windowAt]), true
		}
		break
	}
	return asString(r.own(r.scanString())), true
}

// Bytes reads a string in base64, or an array of numbers.
func Bytes[S ~[]byte](r *Reader, v *S) {
	switch start := r.pos; r.peek() {
	case '"':
		text := r.borrow(r.scanString())
		decoded, err := base64.StdEncoding.AppendDecode([]byte{}, text)
		if err != nil {
			r.fail(start, "must be "+wantBase64)
		}
		*v = decoded
	case '[', 'n':
		for i := 0; Element(r, v, i); i++ {
			Uint(r, &(*v)[i])
		}
	default:
		r.nullOr(wantBase64)
	}
}

// Time reads a string in the format of RFC 3339.
func Time(r *Reader, v *time.Time) {
	if r.peek() != '"' {
		r.nullOr(wantTime)
		return
	}
	if start := r.pos; v.UnmarshalJSON(r.skip()) != nil {
		r.fail(start, "must be "+wantTime)
	}
}

// asString is for bytes that will not change while the string is in use.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// A span is a part of the text.
type span struct {
	start, end int
	escaped    bool // it is the inside of a string, and has escapes
}

// windowSize is the most that a short string keeps alive.
const windowSize = 1024

// own returns a copy of s, unescaped. The short strings of a text are cut from a few
// copies of its parts, since an allocation for each would cost more than all the rest.
func (r *Reader) own(s span) []byte {
	if s.start == s.end {
		return []byte{}
	}
	if s.end > r.windowAt+len(r.window) {
		part := r.in[s.start:max(s.end, min(s.start+windowSize, len(r.in)))]
		window := make([]byte, len(part))
		copy(window, part)
		r.window, r.windowAt = window, s.start
	}
	b := r.window[s.start-r.windowAt : s.end-r.windowAt]
	if s.escaped {
		b = unescape(b)
	}
	return b[:len(b):len(b)]
}

// borrow is own, for a caller that keeps nothing.
func (r *Reader) borrow(s span) []byte {
	if s.escaped {
		return r.own(s)
	}
	return r.in[s.start:s.end]
}

func (r *Reader) scanKey() span {
	if r.peek() != '"' {
		r.unexpected("a key in double quotes")
		return span{}
	}
	s := r.scanString()
	r.colon()
	return s
}

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// unusual sets the high bit of the first byte of x that is a quote, a backslash, a
// control character or not ASCII. It may set those of later bytes too.
func unusual(x uint64) uint64 {
	return (x | (x ^ ones*0x02 - ones*0x21) | (x ^ ones*'\\' - ones)) & highs // the xor moves '"' next to the controls
}

// scanString is called at a quote. It returns the inside, which is empty on failure.
func (r *Reader) scanString() span {
	in, s := r.in, span{start: r.pos + 1}
	for i := s.start; i < len(in); {
		if i+8 <= len(in) {
			found := unusual(binary.LittleEndian.Uint64(in[i : i+8]))
			if found == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(found) >> 3
		}
		size := 1
		switch c := in[i]; {
		case c == '"':
			r.pos, s.end = i+1, i
			return s
		case c == '\\':
			s.escaped, size = true, r.scanEscape(i)
		case c < ' ' || c >= utf8.RuneSelf:
			size = r.scanRunes(i)
		}
		if size == 0 {
			return span{}
		}
		i += size
	}
	r.pos = len(in)
	r.unexpected("")
	return span{}
}

// scanRunes returns the size of the characters at i that are not ASCII, or 0 on failure.
func (r *Reader) scanRunes(start int) int {
	i := start
	for i < len(r.in) && r.in[i] >= utf8.RuneSelf {
		_, size := utf8.DecodeRune(r.in[i:])
		if size == 1 {
			break
		}
		i += size
	}
	if i == start {
		r.pos = i
		r.unexpected("an escape")
	}
	return i - start
}

// byteOfLetter is what each escape of two characters stands for.
var byteOfLetter = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

const unitSize = len(`\u0000`)

// scanEscape returns the size of the escape at i, or 0 on failure.
func (r *Reader) scanEscape(i int) int {
	text := r.in[i:]
	if len(text) > 1 && byteOfLetter[text[1]] != 0 {
		return 2
	}
	switch unit := codeUnit(text); {
	case unit < 0:
		r.fail(i, "has an invalid escape")
	case !utf16.IsSurrogate(unit):
		return unitSize
	case utf16.DecodeRune(unit, codeUnit(text[unitSize:])) != utf8.RuneError:
		return 2 * unitSize
	default:
		r.fail(i, fmt.Sprintf("%s is half of a surrogate pair", string(text[:unitSize])))
	}
	return 0
}

// codeUnit returns that of the \u escape that text begins with, or -1.
func codeUnit(text []byte) rune {
	if len(text) < unitSize || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	unit, err := strconv.ParseUint(asString(text[2:unitSize]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}

// unescape rewrites the inside of a good string, which never gets longer.
func unescape(text []byte) []byte {
	dst := text[:bytes.IndexByte(text, '\\')]
	for i := len(dst); i < len(text); {
		switch {
		case text[i] != '\\':
			dst = append(dst, text[i])
			i++
		case text[i+1] != 'u':
			dst = append(dst, byteOfLetter[text[i+1]])
			i += 2
		default:
			c := codeUnit(text[i:])
			if i += unitSize; utf16.IsSurrogate(c) {
				c = utf16.DecodeRune(c, codeUnit(text[i:]))
				i += unitSize
			}
			dst = utf8.AppendRune(dst, c)
		}
	}
	return dst
}
