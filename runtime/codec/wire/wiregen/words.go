package wiregen

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// ReadWords returns the big-endian numbers of 16 bits in b, in a codec's memory.
func ReadWords[T ~uint16 | ~int16](memory *[]T, b []byte) []T {
	words := Take(memory, len(b)/2)
	copyWords(bytesOf(words), b)
	return words
}

// AppendWords is the reverse of ReadWords.
func AppendWords[T ~uint16 | ~int16](b []byte, words []T) []byte {
	from := len(b)
	b = slices.Grow(b, 2*len(words))[:from+2*len(words)]
	copyWords(b[from:], bytesOf(words))
	return b
}

func bytesOf[T ~uint16 | ~int16](words []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 2*len(words))
}

// copyWords fills dst from src, from big-endian to the machine's order or back.
func copyWords(dst, src []byte) {
	const low = 0x00ff00ff00ff00ff
	src = src[:len(dst)]
	i := 0
	if littleEndian := binary.NativeEndian.Uint16([]byte{1, 0}) == 1; littleEndian {
		for ; i+8 <= len(dst); i += 8 {
			four := binary.NativeEndian.Uint64(src[i : i+8])
			binary.NativeEndian.PutUint64(dst[i:i+8], four&low<<8|four>>8&low)
		}
	}
	for ; i+2 <= len(dst); i += 2 {
		binary.NativeEndian.PutUint16(dst[i:i+2], binary.BigEndian.Uint16(src[i:i+2]))
	}
}
