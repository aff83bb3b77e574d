package jsongen

import (
	"encoding"
	"unsafe"
)

// Element reports whether an array has an ith element, for which it makes room in *v.
// As in encoding/json, a second array is read over the elements of the first.
func Element[S ~[]E, E any](r *Reader, v *S, i int) bool {
	s := *v
	switch more, null := r.element(i); {
	case null:
		s = nil
	case !more && i == 0:
		s = S{}
	case !more:
		s = s[:i]
	case i < cap(s):
		*v = (*v)[:i+1] // which stores only the length
		return true
	default:
		var zero E
		if i == 0 && unsafe.Sizeof(zero) <= smallElement {
			s = make(S, 0, 4)
		}
		s = append(s, zero)
		r.hold(uintptr(cap(s)-i) * unsafe.Sizeof(zero))
		*v = s
		return true
	}
	*v = s
	return false
}

// smallElement is the size up to which a new slice has room for several.
const smallElement = 128

// element moves to the ith element of an array.
func (r *Reader) element(i int) (more, null bool) {
	switch {
	case i > 0:
		return r.more(']'), false
	case r.peek() == '[':
		return r.enter(']'), false
	}
	r.nullOr(wantArray)
	return false, true
}

// Slot is Element for a Go array, which drops extra elements and zeroes those left over.
func Slot[E any](r *Reader, array []E, i int) bool {
	more, null := r.element(i)
	for ; more && i == len(array); more = r.more(']') {
		r.skip()
	}
	if !more && !null {
		clear(array[i:])
	}
	return more
}

// Map begins an object, and reports whether it has a member.
func Map[M ~map[K]V, K comparable, V any](r *Reader, v *M) bool {
	if r.peek() != '{' {
		r.nullOr(wantObject)
		*v = nil
		return false
	}
	if *v == nil {
		r.hold(mapSize)
		*v = M{}
	}
	return r.enter('}')
}

// More reports whether the object that Map began has another member.
func (r *Reader) More() bool { return r.more('}') }

// StringKey reads a key of m, and returns it with a value to read into.
func StringKey[M ~map[K]V, K ~string, V any](r *Reader, m M) (key K, value V) {
	holdEntry(r, m)
	return K(asString(r.own(r.scanKey()))), value
}

const ofKey = "the key "

// IntKey is StringKey for an integer.
func IntKey[M ~map[K]V, K signed, V any](r *Reader, m M) (key K, value V) {
	holdEntry(r, m)
	text := r.borrow(r.scanKey())
	n, _ := r.parseInt(text, r.pos, bitsOf(&key), ofKey)
	return K(n), value
}

// UintKey is StringKey for an integer that is not negative.
func UintKey[M ~map[K]V, K unsigned, V any](r *Reader, m M) (key K, value V) {
	holdEntry(r, m)
	text := r.borrow(r.scanKey())
	n, _ := r.parseUint(text, r.pos, bitsOf(&key), ofKey)
	return K(n), value
}

// TextKey is StringKey for a type with UnmarshalText.
func TextKey[M ~map[K]V, K comparable, V any, P interface {
	*K
	encoding.TextUnmarshaler
}](r *Reader, m M) (key K, value V) {
	holdEntry(r, m)
	if text := r.own(r.scanKey()); !r.failed() {
		r.check(r.pos, P(&key).UnmarshalText(text))
	}
	return key, value
}

// Any reads a value of whatever kind it is.
func Any(r *Reader, v *any) { *v = r.anything() }

func (r *Reader) anything() any {
	switch r.peek() {
	case '{':
		members := map[string]any{}
		r.hold(mapSize)
		for more := r.enter('}'); more; more = r.more('}') {
			key, _ := StringKey(r, members)
			members[key] = r.anything()
		}
		return members
	case '[':
		elements := []any{}
		for more := r.enter(']'); more; more = r.more(']') {
			r.hold(2 * unsafe.Sizeof(elements[0])) // with what it points to
			elements = append(elements, r.anything())
		}
		return elements
	case '"':
		return asString(r.own(r.scanString()))
	case 't':
		return r.word("true")
	case 'f':
		return !r.word("false")
	}
	if x, ok := r.float(64); ok {
		return x
	}
	return nil
}
