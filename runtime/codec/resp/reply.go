package resp

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/loopgen/loopgen/runtime/codec/internal/framing"
	"github.com/loopgen/loopgen/runtime/internal/kept"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Reply is one value, or the header of an aggregate whose elements the handler
// writes next. Being flat, replies need no allocation.
//
// Each is written in the connection's protocol: a type that RESP2 lacks takes
// the form that Redis gives it there. The zero Reply is [Null].
type Reply struct {
	kind  kind
	n     int64
	text  string
	bytes []byte
	items *[]Reply
}

// A kind is the first byte of a value in RESP3, where it has one.
type kind byte

const (
	null      kind = 0
	nullArray kind = 1
	protocol  kind = 2
	simple    kind = '+'
	failure   kind = '-'
	integer   kind = ':'
	bulk      kind = '$'
	verbatim  kind = '='
	double    kind = ','
	boolean   kind = '#'
	array     kind = '*'
	mapping   kind = '%'
	set       kind = '~'
	push      kind = '>'
)

// OK is the simple string OK.
func OK() Reply { return Simple("OK") }

// Simple is a status. A CR or an LF in it is sent as a space.
func Simple(text string) Reply { return Reply{kind: simple, text: text} }

// Error is an error, whose text begins with a code such as ERR. A CR or an LF in
// it is sent as a space.
func Error(text string) Reply { return Reply{kind: failure, text: text} }

// Int is an integer.
func Int(n int64) Reply { return Reply{kind: integer, n: n} }

// Bulk is a string of any bytes.
func Bulk(b []byte) Reply { return Reply{kind: bulk, bytes: b} }

// BulkString is [Bulk] for a string.
func BulkString(s string) Reply { return Reply{kind: bulk, text: s} }

// Verbatim is text for a person to read as it is, such as that of INFO.
func Verbatim(text string) Reply { return Reply{kind: verbatim, text: text} }

// Double is a floating-point number.
func Double(f float64) Reply { return Reply{kind: double, n: int64(math.Float64bits(f))} }

// Bool is true or false; in RESP2, 1 or 0.
func Bool(b bool) Reply {
	if b {
		return Reply{kind: boolean, n: 1}
	}
	return Reply{kind: boolean}
}

// Null is a missing string.
func Null() Reply { return Reply{} }

// NullArray is a missing array.
func NullArray() Reply { return Reply{kind: nullArray} }

// Array begins an array of the next n replies.
func Array(n int) Reply { return Reply{kind: array, n: int64(n)} }

// Map begins a map of the next n pairs of replies.
func Map(n int) Reply { return Reply{kind: mapping, n: int64(n)} }

// Set begins a set of the next n replies.
func Set(n int) Reply { return Reply{kind: set, n: int64(n)} }

// Push begins a message of the next n replies that answers no command.
func Push(n int) Reply { return Reply{kind: push, n: int64(n)} }

// Then returns r followed by more, for where only one Reply can be given, as in
// Serve and Ref.Send. It allocates.
//
//	resp.Array(2).Then(resp.Bulk(key), resp.Int(n))
func (r Reply) Then(more ...Reply) Reply {
	var items []Reply
	if r.items != nil {
		items = append(items, *r.items...)
	}
	r.items = new(append(items, more...))
	return r
}

// Protocol sends nothing, and has later replies written in version 2 or 3, as
// HELLO asks. A connection begins in version 2.
func Protocol(version int) Reply { return Reply{kind: protocol, n: int64(version)} }

// Clone returns a reply that owns its memory.
func (r Reply) Clone() Reply {
	r.bytes = bytes.Clone(r.bytes)
	if r.items != nil {
		items := make([]Reply, len(*r.items))
		for i, item := range *r.items {
			items[i] = item.Clone()
		}
		r.items = &items
	}
	return r
}

// String returns the reply in RESP3, for tests and logs.
func (r Reply) String() string {
	encoded, err := (&Codec{resp3: true}).Encode(nil, r)
	if err != nil {
		return err.Error()
	}
	return string(encoded)
}

var (
	errVersion  = fmt.Errorf("%w: the RESP version must be 2 or 3", framing.ErrMalformed)
	errNegative = fmt.Errorf("%w: a RESP aggregate has a negative length", framing.ErrMalformed)
)

// affords closes with -OOM if there is no room, since the bulk may be part of an aggregate.
func (c *Codec) affords(size int) bool {
	if c.scope == nil || c.scope.Affords(size) {
		return true
	}
	c.scope.Report("closing a connection whose reply has no room", loop.ErrOverBudget)
	c.scope.SetFarewell(func(dst []byte, _ error) []byte { return appendLine(dst, '-', outOfMemory) })
	c.scope.Close(loop.ErrOverBudget)
	return false
}

const outOfMemory = "OOM the server's buffers are full, try again later"

// Encode appends r.
func (c *Codec) Encode(dst []byte, r Reply) (_ []byte, err error) {
	if r.kind == simple && r.text == "OK" && r.items == nil { // the commonest by far
		return append(dst, "+OK\r\n"...), nil
	}
	resp3 := c.resp3
	switch r.kind {
	case simple, failure:
		dst = appendLine(dst, r.kind, r.text)
	case integer:
		dst = appendNumber(dst, integer, r.n)
	case bulk:
		size := len(r.text) + len(r.bytes)
		if size > kept.Large && !c.affords(len(dst)+size) {
			return dst, loop.ErrOverBudget
		}
		dst = appendNumber(dst, bulk, int64(size))
		dst = append(append(append(dst, r.text...), r.bytes...), '\r', '\n')
	case array, mapping, set, push:
		if r.n < 0 {
			return dst, errNegative
		}
		dst = c.appendHeader(dst, r.kind, r.n)
	case protocol:
		if r.n != 2 && r.n != 3 {
			return dst, errVersion
		}
		c.resp3 = r.n == 3
	default:
		dst = c.appendVersioned(dst, r)
	}
	for i := 0; r.items != nil && i < len(*r.items); i++ {
		if dst, err = c.Encode(dst, (*r.items)[i]); err != nil {
			c.resp3 = resp3 // none of r is sent
			return dst, err
		}
	}
	return dst, nil
}

func (c *Codec) appendHeader(dst []byte, k kind, n int64) []byte {
	switch {
	case c.resp3:
		return appendNumber(dst, k, n)
	case k == mapping:
		return appendNumber(dst, array, 2*n)
	}
	return appendNumber(dst, array, n)
}

// appendVersioned appends a value whose form depends on the protocol.
func (c *Codec) appendVersioned(dst []byte, r Reply) []byte {
	switch {
	case r.kind == double:
		var space [32]byte
		text := appendDouble(space[:0], math.Float64frombits(uint64(r.n)))
		if c.resp3 {
			dst = append(dst, byte(double))
		} else {
			dst = appendNumber(dst, bulk, int64(len(text)))
		}
		return append(append(dst, text...), '\r', '\n')
	case r.kind == verbatim:
		if c.resp3 {
			dst = append(appendNumber(dst, verbatim, int64(len("txt:")+len(r.text))), "txt:"...)
		} else {
			dst = appendNumber(dst, bulk, int64(len(r.text)))
		}
		return append(append(dst, r.text...), '\r', '\n')
	case r.kind == boolean && c.resp3:
		return append(dst, byte(boolean), "ft"[r.n], '\r', '\n')
	case r.kind == boolean:
		return appendNumber(dst, integer, r.n)
	case c.resp3:
		return append(dst, "_\r\n"...)
	case r.kind == nullArray:
		return append(dst, "*-1\r\n"...)
	}
	return append(dst, "$-1\r\n"...)
}

func appendDouble(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case f == math.Trunc(f) && math.Abs(f) < 1<<53: // clients read these as integers
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'g', -1, 64)
}

func appendNumber(dst []byte, k kind, n int64) []byte {
	if uint64(n) < 10 {
		return append(dst, byte(k), '0'+byte(n), '\r', '\n')
	}
	return append(strconv.AppendInt(append(dst, byte(k)), n, 10), '\r', '\n')
}

// appendLine keeps text, which may quote a client's, from ending the line early.
func appendLine(dst []byte, k kind, text string) []byte {
	dst = append(dst, byte(k))
	for i := range len(text) {
		b := text[i]
		if b == '\r' || b == '\n' {
			b = ' '
		}
		dst = append(dst, b)
	}
	return append(dst, '\r', '\n')
}
