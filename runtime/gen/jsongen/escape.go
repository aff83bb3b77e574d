package jsongen

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// String writes v in quotes, escaped so that it is safe in HTML and JavaScript too.
func (w *Writer) String(prefix, v string) {
	room := w.start(prefix, len(v)+len(`""`))
	room[0] = '"'
	n := copyPlain(room[1:], asBytes(v))
	if n == len(v) {
		room[1+n] = '"'
		w.filled(n + 2)
		return
	}
	for w.filled(1 + n); n < len(v); w.filled(n) {
		w.buf, v = appendUnusual(w.buf, v[n:])
		n = copyPlain(w.start("", len(v)), asBytes(v))
	}
	w.buf = append(w.buf, '"')
}

// QuotedString writes a string that holds v as JSON, for the option "string".
func (w *Writer) QuotedString(prefix, v string) {
	start := w.Begin(prefix)
	w.String("", v)
	inner := string(w.buf[start:])
	w.buf = w.buf[:start]
	w.String("", inner)
}

// plain is set for each byte that is written as it is.
var plain = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = !strings.ContainsRune(`"\<>&`, c)
	}
	return table
}()

var letterOfByte = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// copyPlain copies the plain bytes that text begins with, and returns their number.
func copyPlain(to, text []byte) int {
	to = to[:len(text)]
	if len(text) < 8 {
		for i, c := range text {
			if !plain[c] {
				return i
			}
			to[i] = c
		}
		return len(text)
	}
	for i, last := 0, len(text)-8; ; i = min(i+8, last) { // the last word overlaps the one before
		x := binary.LittleEndian.Uint64(text[i : i+8])
		binary.LittleEndian.PutUint64(to[i:i+8], x)
		html := (((x | ones*0x02) ^ ones*'>') - ones) | ((x ^ ones*'&') - ones) // the bit makes '<' a '>'
		if found := unusual(x) | html&highs; found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
		if i == last {
			return len(text)
		}
	}
}

// appendUnusual appends the characters that s begins with that are not plain, and
// returns the rest.
func appendUnusual(b []byte, s string) ([]byte, string) {
	const hex = "0123456789abcdef"
	for len(s) > 0 && !plain[s[0]] {
		c, size := utf8.DecodeRuneInString(s)
		if size > 1 && c != '\u2028' && c != '\u2029' {
			b = append(b, s[:size]...)
		} else if letter := letterOfByte[s[0]]; letter != 0 {
			b = append(b, '\\', letter)
		} else {
			b = append(b, '\\', 'u', hex[c>>12], hex[c>>8&15], hex[c>>4&15], hex[c&15])
		}
		s = s[size:]
	}
	return b, s
}
