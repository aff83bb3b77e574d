package resp

import (
	"bytes"
	"strconv"

	"github.com/loopgen/loopgen/runtime/internal/kept"
	"github.com/loopgen/loopgen/runtime/loop"
)

// This file reads the frame of a decoded reply. ClientCodec has checked the frame, so
// nothing here can fail, and nothing recurses, however deep the reply.

// forms says which versions of the protocol cannot carry a frame as it is.
type forms int64

const (
	notRESP2 forms = 1 << iota // it has a type that RESP3 added
	notRESP3                   // it has $-1 or *-1
)

// A token is a value, or the header of an aggregate or of attributes.
type token struct {
	kind Kind   // as on the wire, but for RESP2's nulls: KindNull and nullArray
	n    int64  // a header's count
	text []byte // without its type, length and line ending
}

// cut returns the first token of frame.
func cut(frame []byte) (t token, rest []byte) {
	end := bytes.IndexByte(frame, '\r')
	t, rest = token{kind: Kind(frame[0]), text: frame[1:end:end]}, frame[end+2:]
	switch t.kind {
	case KindBulk, KindVerbatim, bulkError:
		size, _ := ParseInt(t.text)
		if size < 0 {
			return token{kind: KindNull}, rest
		}
		t.text, rest = rest[:size:size], rest[size+2:]
		if t.kind == KindVerbatim {
			t.text = t.text[len("txt:"):]
		}
	case KindArray, KindMap, KindSet, KindPush, attribute:
		t.n, _ = ParseInt(t.text)
		if t.n < 0 {
			return token{kind: nullArray}, rest
		}
	}
	return t, rest
}

// cutValue is cut for the first token that is not of attributes.
func cutValue(frame []byte) (t token, rest []byte) {
	t, rest = cut(frame)
	for t.kind == attribute {
		t, rest = cut(skip(rest, t.kind.follow(t.n)))
	}
	return t, rest
}

// skip returns what follows the first n values of frame.
func skip(frame []byte, n int64) []byte {
	for n > 0 {
		var t token
		t, frame = cut(frame)
		n += t.kind.follow(t.n)
		if t.kind != attribute {
			n--
		}
	}
	return frame
}

// appendDecoded copies frame, or converts it if the connection's protocol lacks a form in it.
func (c *Codec) appendDecoded(dst, frame []byte, f forms) ([]byte, error) {
	size, write := len(frame), appendFrame
	switch {
	case f == 0:
	case f&notRESP3 != 0 && c.inRESP3():
		write = appendInRESP3
	case f&notRESP2 != 0 && !c.inRESP3():
		size, write = 2*size, appendInRESP2 // a token at most doubles
	}
	if size > kept.Large && !c.affords(len(dst)+size) {
		return dst, loop.ErrOverBudget
	}
	return write(dst, frame), nil
}

func appendFrame(dst, frame []byte) []byte { return append(dst, frame...) }

func appendInRESP3(dst, frame []byte) []byte {
	for len(frame) > 0 {
		t, rest := cut(frame)
		if t.kind == KindNull || t.kind == nullArray {
			dst = append(dst, "_\r\n"...)
		} else {
			dst = append(dst, frame[:len(frame)-len(rest)]...)
		}
		frame = rest
	}
	return dst
}

func appendInRESP2(dst, frame []byte) []byte {
	for len(frame) > 0 {
		t, rest := cut(frame)
		switch t.kind {
		case attribute:
			rest = skip(rest, t.kind.follow(t.n))
		case resp3Null:
			dst = append(dst, "$-1\r\n"...)
		case KindBool:
			dst = appendNumber(dst, KindInt, t.integer())
		case KindDouble, KindBigNumber, KindVerbatim:
			dst = appendBulk(dst, t.text)
		case bulkError:
			dst = appendLine(dst, KindError, t.text)
		case KindMap, KindSet, KindPush:
			dst = appendNumber(dst, KindArray, t.kind.follow(t.n))
		default:
			dst = append(dst, frame[:len(frame)-len(rest)]...)
		}
		frame = rest
	}
	return dst
}

// integer returns the value of an integer or a boolean.
func (t token) integer() int64 {
	switch t.text[0] {
	case 't':
		return 1
	case 'f':
		return 0
	}
	n, _ := parseInteger(t.text)
	return n
}

// parseInteger is ParseInt for a reply, which may have a plus sign or leading zeros.
func parseInteger(text []byte) (int64, bool) {
	n, err := strconv.ParseInt(string(text), 10, 64)
	return n, err == nil
}
