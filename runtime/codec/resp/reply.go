package resp

import (
	"bytes"
	"math"
)

// A Reply is one value, or the header of an aggregate whose elements the handler
// writes next. Being flat, replies need no allocation. One from [ClientCodec] is a
// whole value, with its elements, and its memory is borrowed.
//
// Each is written in the connection's protocol: a type that RESP2 lacks takes
// the form that Redis gives it there. The zero Reply is [Null].
//
// In RESP2 a set, a push or a map is an array. A double, a verbatim string or a big
// number is a bulk string, a bulk error has one line, RESP3's null is $-1, and
// attributes are left out. Only types are converted. Where a reply has another shape in
// each version, as that of ZRANGE WITHSCORES does, a proxy must ask in its client's
// version.
type Reply struct {
	// With a receiver, these fill the nine registers that amd64 passes arguments in.
	kind  Kind
	n     int64 // of a decoded reply, its forms
	text  string
	bytes []byte // of a decoded reply, its frame
	items *[]Reply
}

// OK is the simple string OK.
func OK() Reply { return Simple("OK") }

// Simple is a status. A CR or an LF in it is sent as a space.
func Simple(text string) Reply { return Reply{kind: KindSimple, text: text} }

// Error is an error, whose text begins with a code such as ERR. A CR or an LF in
// it is sent as a space.
func Error(text string) Reply { return Reply{kind: KindError, text: text} }

// Int is an integer.
func Int(n int64) Reply { return Reply{kind: KindInt, n: n} }

// Bulk is a string of any bytes.
func Bulk(b []byte) Reply { return Reply{kind: KindBulk, bytes: b} }

// BulkString is [Bulk] for a string.
func BulkString(s string) Reply { return Reply{kind: KindBulk, text: s} }

// Verbatim is text for a person to read as it is, such as that of INFO.
func Verbatim(text string) Reply { return Reply{kind: KindVerbatim, text: text} }

// Double is a floating-point number.
func Double(f float64) Reply { return Reply{kind: KindDouble, n: int64(math.Float64bits(f))} }

// Bool is true or false; in RESP2, 1 or 0.
func Bool(b bool) Reply {
	if b {
		return Reply{kind: KindBool, n: 1}
	}
	return Reply{kind: KindBool}
}

// Null is a missing string.
func Null() Reply { return Reply{} }

// NullArray is a missing array.
func NullArray() Reply { return Reply{kind: nullArray} }

// Array begins an array of the next n replies.
func Array(n int) Reply { return Reply{kind: KindArray, n: int64(n)} }

// Map begins a map of the next n pairs of replies.
func Map(n int) Reply { return Reply{kind: KindMap, n: int64(n)} }

// Set begins a set of the next n replies.
func Set(n int) Reply { return Reply{kind: KindSet, n: int64(n)} }

// Push begins a message of the next n replies that answers no command.
func Push(n int) Reply { return Reply{kind: KindPush, n: int64(n)} }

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
//
// Where requests overlap, answers to earlier commands stay in the old version. An
// answer is encoded when it is given, so write Protocol before the method returns.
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
	encoded, err := (&Codec{version: plainRESP3}).Encode(nil, r)
	if err != nil {
		return err.Error()
	}
	return string(encoded)
}
