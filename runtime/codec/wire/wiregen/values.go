package wiregen

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"reflect"
	"slices"
)

// Slice returns b[at:end], or nil for none. An append to it cannot reach what follows.
func Slice(b []byte, at, end int) []byte {
	if at == end {
		return nil
	}
	return b[at:end:end]
}

// TrimPad returns b without the padding at its end.
func TrimPad(b []byte, pad byte) []byte {
	end := len(b)
	for end > 0 && b[end-1] == pad {
		end--
	}
	return Slice(b, 0, end)
}

// Pad appends n of a byte.
func Pad(b []byte, pad byte, n int) []byte {
	for range n {
		b = append(b, pad)
	}
	return b
}

// Bit is 1 for true.
func Bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}

// Present makes a nil list an empty one, where nil would mean that it is absent.
func Present[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// CloneEach copies a list, and each of its items with clone.
func CloneEach[T any](items []T, clone func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = clone(item)
	}
	return items
}

// CloneOwn copies a value of the user's type, with its Clone if it has one.
func CloneOwn[T any](v T) T {
	if cloner, ok := any(&v).(interface{ Clone() T }); ok {
		return cloner.Clone()
	}
	return v
}

// ReadFlags fills flags from the bits of b, from the lowest of each byte or the highest.
func ReadFlags(flags []bool, b []byte, lowestFirst bool) {
	for i := range flags {
		flags[i] = b[i/8]&flagMask(i, lowestFirst) != 0
	}
}

// AppendFlags is the reverse of ReadFlags. It fills the last byte with zeros.
func AppendFlags(b []byte, flags []bool, lowestFirst bool) []byte {
	for eight := range slices.Chunk(flags, 8) {
		var packed byte
		for i, flag := range eight {
			packed |= Bit(flag) * flagMask(i, lowestFirst)
		}
		b = append(b, packed)
	}
	return b
}

func flagMask(i int, lowestFirst bool) byte {
	if lowestFirst {
		return 1 << (i & 7)
	}
	return 0x80 >> (i & 7)
}

// BCD returns the number whose digits are the halves of the bytes of b. It fails if one
// is no digit, or the number has more than 64 bits.
func BCD(b []byte) (n uint64, ok bool) {
	for _, pair := range b {
		over, hundreds := bits.Mul64(n, 100)
		sum, carry := bits.Add64(hundreds, uint64(pair>>4*10+pair&15), 0)
		if pair>>4 > 9 || pair&15 > 9 || over|carry != 0 {
			return 0, false
		}
		n = sum
	}
	return n, true
}

// PutBCD fills b with the digits of n.
func PutBCD(b []byte, n uint64) {
	for i := len(b) - 1; i >= 0; i, n = i-1, n/100 {
		b[i] = byte(n/10%10<<4 | n%10)
	}
}

// AppendBCD appends the digits of n, in size bytes.
func AppendBCD(b []byte, n uint64, size int) []byte {
	b = Pad(b, 0, size)
	PutBCD(b[len(b)-size:], n)
	return b
}

// Widen inserts n bytes at an offset, for a size that turned out to need them.
func Widen(b []byte, at, n int) []byte {
	b = Pad(b, 0, n)
	copy(b[at+n:], b[at:])
	return b
}

// Extra is the bytes that a varint has after its first.
func Extra(n uint64) int { return (bits.Len64(n|1) - 1) / 7 }

// PutUvarint writes n over the one byte that was left for it, and moves what follows if need be.
func PutUvarint(b []byte, at int, n uint64) []byte {
	if n >= 0x80 {
		b = Widen(b, at, Extra(n))
	}
	binary.PutUvarint(b[at:], n)
	return b
}

// Before returns how many bytes come before a terminator, from at on, or -1 if that is more than most.
func Before(b []byte, at int, terminator string, most int) int {
	return bytes.Index(b[at:min(len(b), at+most+len(terminator))], []byte(terminator))
}

// AppendUntil appends content and its terminator. It fails if a reader would find that sooner.
func AppendUntil[T []byte | string](b []byte, content T, terminator string) (_ []byte, ok bool) {
	from := len(b)
	b = append(append(b, content...), terminator...)
	return b, Before(b, from, terminator, len(content)) == len(content)
}

// IsZero reports whether v is the zero value of its type.
func IsZero[T any](v *T) bool { return reflect.ValueOf(v).Elem().IsZero() }
