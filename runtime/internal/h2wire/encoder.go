package h2wire

import (
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/internal/httpwire"
)

// These are from the static table of RFC 7541.
const (
	indexStatus        = 8
	indexContentLength = 28
	indexDate          = 33
	firstDynamic       = 62
)

// These begin the representations of a field, and of a table's size.
const (
	indexed      = 0x80
	toBeIndexed  = 0x40
	sizeUpdate   = 0x20
	neverIndexed = 0x10
	notIndexed   = 0x00
)

const (
	maxEntries    = 32
	valuesPerName = 4
)

// An encoder compresses the fields of responses. It indexes the first few values of each
// name and never evicts one, so those that a server repeats take a byte, those that differ
// each time push nothing out, and a search is a few comparisons. hpack.Encoder hashes each
// field twice and keeps two maps, which a connection with one small response cannot afford.
type encoder struct {
	entries     []httpmsg.Field // as they were given, the oldest first
	size, limit int
	resized     bool
}

func (e *encoder) resize(limit int) {
	if limit != e.limit {
		*e = encoder{limit: limit, resized: true}
	}
}

// begin starts a block.
func (e *encoder) begin(dst []byte) []byte {
	if !e.resized {
		return dst
	}
	e.resized = false
	dst = append(dst, sizeUpdate) // which empties the client's table, as resize has this one
	if e.limit > 0 {
		dst = appendInt(dst, sizeUpdate, 5, e.limit)
	}
	return dst
}

// appendField takes a name that is a token, in any case.
func (e *encoder) appendField(dst []byte, name, value string) []byte {
	others := 0
	for i := range e.entries {
		if f := &e.entries[i]; f.Name == name {
			if f.Value == value {
				return append(dst, indexed|byte(firstDynamic+len(e.entries)-1-i))
			}
			others++
		}
	}
	start := len(dst)
	dst = appendLower(appendInt(append(dst, notIndexed), 0, 7, len(name)), name)
	lower := dst[len(dst)-len(name):]
	size := len(name) + len(value) + fieldOverhead // or less, which is as safe
	switch {
	case isHopByHop(string(lower)) || string(lower) == "content-length":
		return dst[:start]
	case string(lower) == "set-cookie" || string(lower) == "authorization": // or a response's size could confirm a guess
		dst[start] = neverIndexed
	case others < valuesPerName && len(e.entries) < maxEntries && e.size+size <= e.limit:
		dst[start] = toBeIndexed
		e.entries = append(e.entries, httpmsg.Field{Name: strings.Clone(name), Value: strings.Clone(value)})
		e.size += size
	}
	return appendValue(dst, value)
}

func appendLower(dst []byte, name string) []byte {
	dst = append(dst, name...)
	for i := len(dst) - len(name); i < len(dst); i++ {
		if dst[i]-'A' <= 'Z'-'A' {
			dst[i] += 'a' - 'A'
		}
	}
	return dst
}

// appendValue sends a control character as a space, as HTTP/1 does. At either end, where
// a space would make the response malformed, it leaves one out.
func appendValue(dst []byte, value string) []byte {
	isBlank := func(b byte) bool { return b <= ' ' || b == 0x7f }
	for value != "" && isBlank(value[0]) {
		value = value[1:]
	}
	for value != "" && isBlank(value[len(value)-1]) {
		value = value[:len(value)-1]
	}
	dst = append(appendInt(dst, 0, 7, len(value)), value...)
	for i := httpwire.NextControl(dst, len(dst)-len(value)); i < len(dst); i = httpwire.NextControl(dst, i+1) {
		if dst[i] != '\t' {
			dst[i] = ' '
		}
	}
	return dst
}

func appendStatus(dst []byte, status int) []byte {
	if i := slices.Index([]int{200, 204, 206, 304, 400, 404, 500}, status); i >= 0 {
		return append(dst, indexed|byte(indexStatus+i))
	}
	return appendNumber(dst, indexStatus, int64(status))
}

// appendNumber appends a field whose name has an index.
func appendNumber(dst []byte, index int, n int64) []byte {
	dst = append(appendInt(dst, notIndexed, 4, index), 0)
	start := len(dst)
	dst = strconv.AppendInt(dst, n, 10)
	dst[start-1] = byte(len(dst) - start)
	return dst
}

// appendInt appends n in the low bits of a byte that begins with first, and in more if need be.
func appendInt(dst []byte, first byte, bits uint, n int) []byte {
	most := 1<<bits - 1
	if n < most {
		return append(dst, first|byte(n))
	}
	dst = append(dst, first|byte(most))
	for n -= most; n >= 0x80; n >>= 7 {
		dst = append(dst, 0x80|byte(n))
	}
	return append(dst, byte(n))
}
