package wiregen

import (
	"unsafe"

	"github.com/loopgen/loopgen/runtime/internal/verdict"
)

// A codec has a slice for each type of item, whose length is what the message in hand
// has taken. It outlives the message, so it is kept small, and so is the input that its
// items still point to.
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

// New returns a zero T.
func New[T any](memory *[]T) *T {
	if len(*memory) == cap(*memory) {
		return &grow(memory, 1)[0]
	}
	*memory = (*memory)[:len(*memory)+1]
	item := &(*memory)[len(*memory)-1]
	*item = *new(T)
	return item
}

// Keep returns items, which were appended to the end of memory, or nil for none.
// If they outgrew the memory, it grows for the next message.
func Keep[T any](memory *[]T, items []T) []T {
	n := len(items)
	switch {
	case n == 0:
		return nil
	case n <= cap(*memory)-len(*memory):
		*memory = (*memory)[:len(*memory)+n]
	case keepable[T](n):
		grow(memory, n)
	default:
		*memory = nil // it has the first of them
	}
	return items[:n:n]
}

// Emptied returns memory with no items. It clears them, or each message with fewer than
// the last would leave one more that points to its input.
func Emptied[T any](memory []T) []T {
	if len(memory) > 0 {
		clear(memory)
	}
	return memory[:0]
}

// Pins keeps a codec's lists from holding a large input while its connection is idle.
type Pins struct {
	large bool // since the input was last used up, as a short message can end a long buffer
}

// TooMuch reports whether to give up the lists, after a reading of in had these results.
// One that failed may have left items that Emptied does not reach.
func (p *Pins) TooMuch(in []byte, n int, err error) bool {
	if err == nil && !p.large && len(in) <= maxPointsTo {
		return false
	}
	return p.tooMuch(len(in), n, err)
}

func (p *Pins) tooMuch(size, n int, err error) bool {
	large := p.large || size > maxPointsTo
	p.large = large && (err != nil || n < size)
	if err != nil {
		return large || err != ErrMore && err != verdict.Drop //nolint:errorlint // never wrapped
	}
	return n == 0 || n == size // or else another message is next
}
