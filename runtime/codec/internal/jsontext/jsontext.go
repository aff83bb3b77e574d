// Package jsontext prepares input for encoding/json, which refuses a byte order
// mark, and silently turns what is not Unicode into U+FFFD.
package jsontext

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

const escapeSize = len(`\u0000`)

// Trim returns in without a byte order mark and the space around its value. It
// fails if a string in it would not be read as it was sent.
func Trim(in []byte) ([]byte, error) {
	if !utf8.Valid(in) {
		at := firstInvalid(in)
		return nil, fmt.Errorf("the text is not UTF-8: byte %#x at offset %d", in[at], at)
	}
	if at := loneSurrogate(in); at >= 0 {
		return nil, fmt.Errorf("%s at offset %d is half of a surrogate pair", in[at:at+escapeSize], at)
	}
	return bytes.Trim(bytes.TrimPrefix(in, []byte("\uFEFF")), " \t\r\n"), nil
}

func firstInvalid(in []byte) (at int) {
	for {
		r, size := utf8.DecodeRune(in[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

// loneSurrogate returns the offset of the first escape that is one, or -1. JSON has
// backslashes only in strings, so there is no need to follow the quotes.
func loneSurrogate(in []byte) int {
	for at := 0; at < len(in); {
		skipped := bytes.IndexByte(in[at:], '\\')
		if skipped < 0 {
			break
		}
		at += skipped
		first := escaped(in[at:])
		switch {
		case !utf16.IsSurrogate(first):
			at += 2 // the second may be a backslash
		case utf16.DecodeRune(first, escaped(in[at+escapeSize:])) == utf8.RuneError:
			return at
		default:
			at += 2 * escapeSize
		}
	}
	return -1
}

// escaped returns the code unit of the \u escape that text begins with, or 0.
func escaped(text []byte) rune {
	if len(text) < escapeSize || text[0] != '\\' || text[1] != 'u' {
		return 0
	}
	unit, _ := strconv.ParseUint(string(text[2:escapeSize]), 16, 16) // 0 for bad digits, which the parser reports
	return rune(unit)
}
