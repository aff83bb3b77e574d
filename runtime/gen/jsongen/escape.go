package jsongen

import (
	"strings"
	"unicode/utf8"
)

// String writes v in quotes, escaped so that it is safe in HTML and JavaScript too.
func (w *Writer) String(prefix, v string) {
	b := append(append(w.buf, prefix...), '"')
	for {
		n := plainSize(v)
		if b = append(b, v[:n]...); n == len(v) {
			break
		}
		b, v = appendUnusual(b, v[n:])
	}
	w.buf = append(b, '"')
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

// plainSize returns how many plain bytes s begins with.
func plainSize(s string) int {
	for i := range len(s) {
		if !plain[s[i]] {
			return i
		}
	}
	return len(s)
}

// appendUnusual appends the characters that s begins with that are not plain, and
// returns the rest.
func appendUnusual(b []byte, s string) ([]byte, string) {
	const hex = "0123456789abcdef"
	for len(s) > 0 && !plain[s[0]] {
		c, size := utf8.DecodeRuneInString(s)
		if size > 1 && c != '\u2028' && c != '\u2029' {
			b = append(b, s[:size]...)
		} else if i := strings.IndexByte(escapedBytes, s[0]); i >= 0 {
			b = append(b, '\\', escapeLetters[i])
		} else {
			b = append(b, '\\', 'u', hex[c>>12], hex[c>>8&15], hex[c>>4&15], hex[c&15])
		}
		s = s[size:]
	}
	return b, s
}
