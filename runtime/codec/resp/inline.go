package resp

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"strings"
)

const maxInline = 64 << 10

// inline reads a command as a person types it. Unquoting never lengthens an
// argument, so it is done in place.
func (c *Codec) inline(in []byte) (n int, err error) {
	limit := min(cmp.Or(c.MaxFrame, maxInline), maxInline)
	end := bytes.IndexByte(in[c.scanned:min(len(in), limit)], '\n')
	if end < 0 {
		if len(in) >= limit {
			return 0, errLongInline
		}
		c.scanned = int32(len(in))
		return 0, errNeedMoreData
	}
	end += int(c.scanned)
	line := bytes.TrimSuffix(in[:end], []byte("\r"))
	if isHTTP(line) {
		return 0, errHTTP
	}
	for i := 0; i < len(line); {
		if isSpace(line[i]) {
			i++
			continue
		}
		size, took, ok := word(line[i:])
		switch {
		case !ok:
			return 0, errUnbalanced
		case len(c.args) == cmp.Or(c.MaxArgs, defaultMaxArgs):
			return 0, errLongInline
		}
		c.args = append(c.args, span{uint32(i), uint32(i + size)})
		i += took
	}
	return end + 1, nil
}

func isSpace(b byte) bool { return b == ' ' || '\t' <= b && b <= '\r' }

// word moves the first word of line to line[:size]. A quote may open anywhere in
// it, and must close at its end.
func word(line []byte) (size, took int, ok bool) {
	size = bytes.IndexAny(line, " \t\r\"'")
	if size < 0 {
		return len(line), len(line), true
	}
	quote := line[size]
	if isSpace(quote) {
		return size, size, true
	}
	for took = size + 1; took < len(line); size++ {
		if line[took] == quote {
			return size, took + 1, took+1 == len(line) || isSpace(line[took+1])
		}
		b, n := unescape(line[took:], quote)
		line[size], took = b, took+n
	}
	return 0, 0, false
}

// unescape returns the first character of quoted text, and how long it is there.
func unescape(text []byte, quote byte) (b byte, n int) {
	if text[0] != '\\' || len(text) == 1 || quote == '\'' && text[1] != '\'' {
		return text[0], 1
	}
	if text[1] == 'x' && len(text) >= 4 {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], text[2:4]); err == nil {
			return decoded[0], 4
		}
	}
	if i := strings.IndexByte("nrtba", text[1]); i >= 0 {
		return "\n\r\t\b\a"[i], 2
	}
	return text[1], 2
}
