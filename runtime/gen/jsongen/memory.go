package jsongen

import "unsafe"

// A Budget agrees, or not, to memory that grows from one size to another.
type Budget interface {
	Reserve(from, to int) error
}

// Three bytes of text can stand for a struct of any size. So a value may take baseMemory,
// and memoryPerByte for each byte of its text. A Budget is told of all but a small one.
const (
	baseMemory    = 32 << 20
	memoryPerByte = 64
	smallValue    = 256 << 10
)

// hold counts memory that the value takes.
func (r *Reader) hold(size uintptr) {
	if r.held += int(size); r.held > smallValue {
		r.holdMuch()
	}
}

func (r *Reader) holdMuch() {
	switch {
	case (r.held-baseMemory)/memoryPerByte > len(r.in):
		r.fail(r.pos, "has too many values for the size of the text: send fewer at a time")
	case r.Budget != nil && r.held > r.reserved && !r.failed():
		from := r.reserved
		r.reserved = r.held + r.held/2 // so that it is seldom asked
		if err := r.Budget.Reserve(from, r.reserved); err != nil {
			r.reporting().err, r.pos = err, len(r.in)
		}
	}
}

// mapSize is about that of an empty map, and mapSlots is how many entries its first has room for.
const (
	mapSize  = 48
	mapSlots = 8
)

// holdEntry counts one more entry of m.
func holdEntry[M ~map[K]V, K comparable, V any](r *Reader, m M) {
	var key K
	var value V
	switch size := unsafe.Sizeof(key) + unsafe.Sizeof(value); {
	case size > smallElement: // which a map allocates one by one
		r.hold(size)
	case len(m) == 0:
		r.hold(mapSlots * size)
	case len(m) >= mapSlots:
		r.hold(2 * size)
	}
}
