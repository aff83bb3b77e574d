package http1

import (
	"encoding/binary"
)

// The classes of a byte.
const (
	tokenByte = 1 << iota // of a method or a field's name
	hostByte
	pathByte // that net/url leaves as it is in a path; not the slash or the percent sign
)

var classes = func() (table [256]uint8) {
	const alphanumeric = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	for class, members := range map[uint8]string{
		tokenByte: "!#$%&'*+-.^_`|~",
		hostByte:  "!$%&'()*+,-.:;=[]_~",
		pathByte:  "!$&'()*+,-.:;=@[]_~",
	} {
		for _, b := range []byte(alphanumeric + members) {
			table[b] |= class
		}
	}
	return table
}()

// prefix returns how many bytes at the front of s are of the class.
func prefix[S string | []byte](s S, class uint8) int {
	for i := range len(s) {
		if classes[s[i]]&class == 0 {
			return i
		}
	}
	return len(s)
}

// nextControl returns the index of the first control character from i on, or
// len(b). Looking for those finds a line's end and checks its content in one pass.
func nextControl(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		if found := controls(binary.LittleEndian.Uint64(b[i : i+8])); found != 0 {
			return i + first(found)
		}
	}
	for i < len(b) && b[i] >= ' ' && b[i] != 0x7f {
		i++
	}
	return i
}

// A lineScanner finds lines in input that grows, and reads no byte twice.
type lineScanner struct {
	begin   int32 // of the line in hand
	scanned int32
}

// next returns the next line without its ending, and the length of that ending:
// 1 for LF, 2 for CRLF, or 0 if it has not come yet.
func (s *lineScanner) next(in []byte) (line []byte, ending int, err error) {
	i := nextControl(in, int(s.scanned))
	for i < len(in) && in[i] == '\t' {
		i = nextControl(in, i+1)
	}
	switch rest := in[i:]; {
	case len(rest) > 1 && rest[0] == '\r' && rest[1] == '\n':
		ending = 2
	case len(rest) == 0 || len(rest) == 1 && rest[0] == '\r':
		s.scanned = int32(i)
		return nil, 0, nil
	case rest[0] == '\n':
		ending = 1
	default:
		return nil, 0, errControl
	}
	line = in[s.begin:i]
	s.begin = int32(i + ending)
	s.scanned = s.begin
	return line, ending, nil
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' }

// trim removes the spaces and tabs around b.
func trim[S string | []byte](b S) S {
	for len(b) > 0 && isSpace(b[0]) {
		b = b[1:]
	}
	for len(b) > 0 && isSpace(b[len(b)-1]) {
		b = b[:len(b)-1]
	}
	return b
}

// equalFold ignores the case of ASCII letters only: Unicode's folding would take
// the Kelvin sign for the k in chunked.
func equalFold[S string | []byte](a S, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(b) {
		if x, y := a[i], b[i]; x != y && (x^y != 'a'-'A' || x|y < 'a' || x|y > 'z') {
			return false
		}
	}
	return true
}

// hasToken reports whether a list with commas has the token, in any case.
func hasToken[S string | []byte](list S, token string) bool {
	for begin, end := 0, 0; end <= len(list); end++ {
		if end == len(list) || list[end] == ',' {
			if equalFold(trim(list[begin:end]), token) {
				return true
			}
			begin = end + 1
		}
	}
	return false
}

// parseLength reads a Content-Length, or returns -1.
func parseLength[S string | []byte](digits S) int64 {
	if len(digits) == 0 || len(digits) > 18 { // so that it cannot overflow
		return -1
	}
	var n int64
	for i := range len(digits) {
		if digits[i]-'0' > 9 {
			return -1
		}
		n = n*10 + int64(digits[i]-'0')
	}
	return n
}
