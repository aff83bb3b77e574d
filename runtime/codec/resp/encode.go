package resp

import (
	"fmt"
	"math"
	"strconv"

	"github.com/loopgen/loopgen/runtime/codec/internal/framing"
	"github.com/loopgen/loopgen/runtime/internal/kept"
	"github.com/loopgen/loopgen/runtime/loop"
)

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
	if r.kind == KindSimple && r.text == "OK" && r.items == nil { // the commonest by far
		return append(dst, "+OK\r\n"...), nil
	}
	version := c.version
	switch r.kind {
	case KindSimple, KindError:
		dst = appendLine(dst, r.kind, r.text)
	case KindInt:
		dst = appendNumber(dst, KindInt, r.n)
	case KindBulk:
		size := len(r.text) + len(r.bytes)
		if size > kept.Large && !c.affords(len(dst)+size) {
			return dst, loop.ErrOverBudget
		}
		dst = appendNumber(dst, KindBulk, int64(size))
		dst = append(append(append(dst, r.text...), r.bytes...), '\r', '\n')
	case KindArray, KindMap, KindSet, KindPush:
		if r.n < 0 {
			return dst, errNegative
		}
		dst = c.appendHeader(dst, r.kind, r.n)
	case protocol:
		if r.n != 2 && r.n != 3 {
			return dst, errVersion
		}
		c.setVersion(r.n == 3)
	case decoded:
		if dst, err = c.appendDecoded(dst, r.bytes, forms(r.n)); err != nil {
			return dst, err
		}
	default:
		dst = c.appendVersioned(dst, r)
	}
	for i := 0; r.items != nil && i < len(*r.items); i++ {
		if dst, err = c.Encode(dst, (*r.items)[i]); err != nil {
			c.restore(version) // none of r is sent
			return dst, err
		}
	}
	return dst, nil
}

func (c *Codec) appendHeader(dst []byte, k Kind, n int64) []byte {
	switch {
	case k == KindArray || c.inRESP3():
		return appendNumber(dst, k, n)
	case k == KindMap:
		return appendNumber(dst, KindArray, 2*n)
	}
	return appendNumber(dst, KindArray, n)
}

// appendVersioned appends a value whose form depends on the protocol.
func (c *Codec) appendVersioned(dst []byte, r Reply) []byte {
	resp3 := c.inRESP3()
	switch {
	case r.kind == KindDouble:
		var space [32]byte
		text := appendDouble(space[:0], math.Float64frombits(uint64(r.n)))
		if resp3 {
			dst = append(dst, byte(KindDouble))
		} else {
			dst = appendNumber(dst, KindBulk, int64(len(text)))
		}
		return append(append(dst, text...), '\r', '\n')
	case r.kind == KindVerbatim:
		if resp3 {
			dst = append(appendNumber(dst, KindVerbatim, int64(len("txt:")+len(r.text))), "txt:"...)
		} else {
			dst = appendNumber(dst, KindBulk, int64(len(r.text)))
		}
		return append(append(dst, r.text...), '\r', '\n')
	case r.kind == KindBool && resp3:
		return append(dst, byte(KindBool), "ft"[r.n], '\r', '\n')
	case r.kind == KindBool:
		return appendNumber(dst, KindInt, r.n)
	case resp3:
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

func appendBulk(dst, b []byte) []byte {
	return append(append(appendNumber(dst, KindBulk, int64(len(b))), b...), '\r', '\n')
}

func appendNumber(dst []byte, k Kind, n int64) []byte {
	if uint64(n) < 10 {
		return append(dst, byte(k), '0'+byte(n), '\r', '\n')
	}
	return append(strconv.AppendInt(append(dst, byte(k)), n, 10), '\r', '\n')
}

// appendLine keeps text, which may quote a client's, from ending the line early.
func appendLine[T string | []byte](dst []byte, k Kind, text T) []byte {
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
