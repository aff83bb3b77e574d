package wiregen

import "unsafe"

// A codec has a slice for each type of item, whose length is what the message in hand
// has taken. It outlives the message, so it is kept small, and so are the messages that
// its old items still point to.
const (
	maxKept     = 8 << 10
	maxPointsTo = 64 << 10
)

func keepable[T any](items int) bool {
	var item T
	return uintptr(items)*unsafe.Sizeof(item) <= maxKept
}

// Take returns n items to be filled, or nil for none.
func Take[T any](memory *[]T, n int) []T {
	from := len(*memory)
	if n == 0 || n > cap(*memory)-from {
		return grow(memory, n)
	}
	*memory = (*memory)[:from+n]
	return (*memory)[from : from+n : from+n]
}

// grow returns n new items, and keeps their memory with room for more unless that is too much.
func grow[T any](memory *[]T, n int) []T {
	switch room := len(*memory) + n; {
	case n == 0:
		return nil
	case !keepable[T](n):
		return make([]T, n)
	case keepable[T](2 * room):
		*memory = make([]T, n, 2*room)
	default:
		*memory = make([]T, n, max(n, cap(*memory)))
	}
	return (*memory)[:n:n]
}

// New returns a zero T, for a message of about size bytes.
func New[T any](memory *[]T, size int) *T {
	if size > maxPointsTo {
		return new(T)
	}
	if len(*memory) == cap(*memory) {
		return &grow(memory, 1)[0]
	}
	*memory = (*memory)[:len(*memory)+1]
	item := &(*memory)[len(*memory)-1]
	*item = *new(T)
	return item
}

// Keep returns items, which were appended to the end of memory, or nil for none. Their message
// has about size bytes. If they outgrew the memory, it grows for the next.
func Keep[T any](memory *[]T, items []T, size int) []T {
	n := len(items)
	switch {
	case n == 0:
		return nil
	case size > maxPointsTo:
		*memory = nil
	case n <= cap(*memory)-len(*memory):
		*memory = (*memory)[:len(*memory)+n]
	case keepable[T](n):
		grow(memory, n)
	default:
		*memory = nil // it has the first of them
	}
	return items[:n:n]
}
