package grpcgen

import (
	"math/bits"
	"sync"
)

// A buffer holds messages. It has one owner at a time, and nil is an empty one.
type buffer struct{ data []byte }

// The sizes that are used again double from 576 bytes to 4.5 MiB. Each is an eighth over a
// power of two, so that a round payload still fits with its framing.
const (
	smallestBuffer = 576
	bufferClasses  = 14
)

var spareBuffers [bufferClasses]sync.Pool

func classOf(size int) int { return bits.Len(uint(max(size-1, 0) / smallestBuffer)) }

func newBuffer(size int) *buffer {
	class := classOf(size)
	if class >= bufferClasses {
		return &buffer{make([]byte, 0, size)}
	}
	if b, ok := spareBuffers[class].Get().(*buffer); ok {
		return b
	}
	return &buffer{make([]byte, 0, smallestBuffer<<class)}
}

func (b *buffer) free() {
	if class := classOf(b.memory()); class < bufferClasses && b.memory() == smallestBuffer<<class {
		b.data = b.data[:0]
		spareBuffers[class].Put(b)
	}
}

func (b *buffer) bytes() []byte {
	if b == nil {
		return nil
	}
	return b.data
}

func (b *buffer) size() int   { return len(b.bytes()) }
func (b *buffer) memory() int { return cap(b.bytes()) }

// grown returns a buffer with the bytes of b and room for n more, in place of b.
func (b *buffer) grown(n int) *buffer {
	need := b.size() + n
	if b != nil && need <= b.memory() {
		return b
	}
	if classOf(need) >= bufferClasses {
		need = max(need, b.memory()+b.memory()/4)
	}
	larger := newBuffer(need)
	larger.data = append(larger.data, b.bytes()...)
	b.free()
	return larger
}

// with returns a buffer with the bytes of b and then data, in place of b.
func (b *buffer) with(data []byte) *buffer {
	if len(data) == 0 {
		return b
	}
	b = b.grown(len(data))
	b.data = append(b.data, data...)
	return b
}

// withPart is with for a message whose payload is to have that size. Once an eighth of that has
// arrived it makes room for all, which spares most of the copying that doubling would do. That
// takes memory to spare, since the budget holds a reader in time only if it no more than doubles.
func (b *buffer) withPart(data []byte, size, spare int64) *buffer {
	if arrived := int64(b.size() + len(data)); arrived > int64(b.memory()) && size > arrived && size <= min(8*arrived, spare/2) {
		b = b.grown(prefixSize + int(size) - b.size())
	}
	return b.with(data)
}
