package httpmsg

import (
	"bytes"
	"iter"
	"slices"
)

// Pairs iterates over the values that a query or a urlencoded form gives a name, decoded.
// A name with no equals sign after it has the value nil.
func Pairs(encoded []byte, name string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := encoded; len(rest) > 0; {
			value, after, found := nextValue(rest, name)
			if !found || !yield(value) {
				return
			}
			rest = after
		}
	}
}

func nextValue(encoded []byte, name string) (value, rest []byte, found bool) {
	for rest = encoded; len(rest) > 0; {
		var pair []byte
		pair, rest = cut(rest, '&')
		if len(pair) == 0 || name != "" && pair[0] != name[0] && pair[0] != '%' && pair[0] != '+' { // most end here
			continue
		}
		if key, value := cut(pair, '='); spells(key, name) {
			return slices.Clip(UnescapeQuery(value)), rest, true
		}
	}
	return nil, nil, false
}

// cut returns nil for after if b lacks the separator.
func cut(b []byte, separator byte) (before, after []byte) {
	if i := bytes.IndexByte(b, separator); i >= 0 {
		return b[:i], b[i+1:]
	}
	return b, nil
}

// spells reports whether key is name once it is decoded, without decoding it.
func spells(key []byte, name string) bool {
	for i := range len(name) {
		if len(key) == 0 {
			return false
		}
		b, size := queryByte(key)
		if b != name[i] {
			return false
		}
		key = key[size:]
	}
	return len(key) == 0
}

// queryByte decodes the first byte of b. A % that begins no escape is text.
func queryByte(b []byte) (plain byte, size int) {
	switch {
	case b[0] == '+':
		return ' ', 1
	case b[0] == '%' && isEscape(b):
		return byte(Unhex(b[1])<<4 | Unhex(b[2])), 3
	}
	return b[0], 1
}

// UnescapeQuery decodes a name or a value of a query. It allocates only if there is an escape.
func UnescapeQuery(b []byte) []byte {
	if bytes.IndexByte(b, '%') < 0 && bytes.IndexByte(b, '+') < 0 {
		return b
	}
	plain := make([]byte, 0, len(b))
	for len(b) > 0 {
		next, size := queryByte(b)
		plain, b = append(plain, next), b[size:]
	}
	return plain
}

// CutCookie returns the first cookie in the value of a Cookie field. Its name is nil
// if there is none. A pair whose name is no token is passed over.
func CutCookie(field []byte) (name, value, rest []byte) {
	for rest = field; len(rest) > 0; {
		var pair []byte
		pair, rest = cut(rest, ';')
		name, value = cut(Trim(pair), '=')
		name = Trim(name)
		if len(name) == 0 || Prefix(name, TokenByte) < len(name) {
			continue
		}
		if n := len(value); n >= 2 && value[0] == '"' && value[n-1] == '"' {
			value = value[1 : n-1]
		}
		return slices.Clip(name), Present(slices.Clip(value)), rest
	}
	return nil, nil, nil
}

// Present tells an empty value from none, which is nil.
func Present(value []byte) []byte {
	if value == nil {
		return []byte{}
	}
	return value
}
