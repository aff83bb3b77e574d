package resp

import (
	"errors"
	"iter"
	"math"
)

// Kind returns the type of r's value. Like the other accessors, it looks past attributes.
func (r Reply) Kind() Kind {
	k := r.first().kind
	if k == decoded {
		t, _ := cutValue(r.first().bytes)
		k = t.kind
	}
	switch k {
	case nullArray, resp3Null:
		return KindNull
	case bulkError:
		return KindError
	}
	return k
}

// IsNull reports whether r is a missing string or array.
func (r Reply) IsNull() bool { return r.Kind() == KindNull }

// Err returns an error with the text of r if r is an error, and otherwise nil.
func (r Reply) Err() error {
	if r.Kind() != KindError {
		return nil
	}
	return errors.New(string(r.Bytes()))
}

// Int returns the value of an integer. A boolean is 1 or 0, as in RESP2.
func (r Reply) Int() (n int64, ok bool) {
	if k := r.Kind(); k != KindInt && k != KindBool {
		return 0, false
	}
	r = r.first()
	if r.kind != decoded {
		return r.n, true
	}
	t, _ := cutValue(r.bytes)
	return t.integer(), true
}

// Bytes returns the text of a string, an error, a double or a big number, and nil for
// any other kind. It shares r's memory, unless r was made from a Go string or float.
func (r Reply) Bytes() []byte {
	switch r.Kind() {
	case KindSimple, KindError, KindBulk, KindVerbatim, KindDouble, KindBigNumber:
	default:
		return nil
	}
	r = r.first()
	switch {
	case r.kind == decoded:
		t, _ := cutValue(r.bytes)
		return t.text
	case r.kind == KindDouble:
		return appendDouble(nil, math.Float64frombits(uint64(r.n)))
	case r.bytes != nil:
		return r.bytes
	}
	return []byte(r.text)
}

// Elements iterates over those of an array, a set or a push, or over a map's keys and
// values in turn. They share r's memory. A header has those that [Reply.Then] gave it.
func (r Reply) Elements() iter.Seq[Reply] {
	return func(yield func(Reply) bool) {
		if head := r.first(); head.kind == decoded {
			head.decodedElements(yield)
		} else {
			r.joinedElements(yield)
		}
	}
}

func (r Reply) decodedElements(yield func(Reply) bool) {
	t, frame := cutValue(r.bytes)
	for left := t.kind.follow(t.n); left > 0; left-- {
		size := len(frame)
		if left > 1 { // the last is all that is left
			size -= len(skip(frame, 1))
		}
		if !yield(Reply{kind: decoded, n: r.n, bytes: frame[:size:size]}) {
			return
		}
		frame = frame[size:]
	}
}

func (r Reply) joinedElements(yield func(Reply) bool) {
	parts := r.appendParts(nil)
	if len(parts) == 0 {
		return
	}
	left, parts := parts[0].kind.follow(parts[0].n), parts[1:]
	for ; left > 0 && len(parts) > 0; left-- {
		size := 0
		for missing := int64(1); missing > 0 && size < len(parts); size++ {
			missing += parts[size].kind.follow(parts[size].n) - 1
		}
		if !yield(parts[0].Then(parts[1:size]...)) {
			return
		}
		parts = parts[size:]
	}
}

// appendParts appends the values and headers that r sends, in their order.
func (r Reply) appendParts(parts []Reply) []Reply {
	items := r.items
	r.items = nil
	if r.kind != protocol {
		parts = append(parts, r)
	}
	for i := 0; items != nil && i < len(*items); i++ {
		parts = (*items)[i].appendParts(parts)
	}
	return parts
}

// first returns the first thing that r sends, which is r unless it begins with a Protocol.
func (r Reply) first() Reply {
	if r.kind != protocol {
		return r
	}
	return append(r.appendParts(nil), Null())[0]
}
