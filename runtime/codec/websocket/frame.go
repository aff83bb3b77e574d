package websocket

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"
)

type opcode uint8

const (
	opContinuation opcode = 0x0
	opText         opcode = 0x1
	opBinary       opcode = 0x2
	opClose        opcode = 0x8
	opPing         opcode = 0x9
	opPong         opcode = 0xa
)

const (
	finalBit      = 0x80 // of a frame's first byte
	compressedBit = 0x40
	reservedBits  = 0x30
	maskedBit     = 0x80 // of its second

	maxControl = 125 // the longest payload of a control frame, and of a short header
	length16   = 126
	length64   = 127
)

// A frame is what a header says, and then how far its payload has come.
type frame struct {
	left       int64  // of the payload, not yet taken from the input
	key        uint32 // whose low byte unmasks the next byte
	op         opcode
	final      bool
	compressed bool
}

// parse reads a client's header, and returns its size, or 0 if it is not all there.
func (f *frame) parse(in []byte) (n int, err error) {
	if len(in) < 2 {
		return 0, nil
	}
	op, final, length := opcode(in[0]&0xf), in[0]&finalBit != 0, int64(in[1]&^maskedBit)
	switch {
	case in[0]&reservedBits != 0:
		return 0, errReserved
	case op&7 > 2:
		return 0, errOpcode
	case in[1]&maskedBit == 0:
		return 0, errUnmasked
	case op >= opClose && (!final || length > maxControl):
		return 0, errControl
	}
	n = 2
	switch {
	case length == length16 && len(in) >= 4:
		n, length = 4, int64(binary.BigEndian.Uint16(in[2:]))
		if length <= maxControl {
			return 0, errLength
		}
	case length == length64 && len(in) >= 10:
		n, length = 10, int64(binary.BigEndian.Uint64(in[2:]))
		if length <= math.MaxUint16 { // or has its top bit set
			return 0, errLength
		}
	case length > maxControl:
		return 0, nil
	}
	if len(in) < n+4 {
		return 0, nil
	}
	f.left, f.key, f.op, f.final = length, binary.LittleEndian.Uint32(in[n:]), op, final
	f.compressed = in[0]&compressedBit != 0
	return n + 4, nil
}

// unmask restores the next bytes of the payload, in place.
func (f *frame) unmask(b []byte) {
	le, key := binary.LittleEndian, uint64(f.key)<<32|uint64(f.key)
	for ; len(b) >= 32; b = b[32:] {
		le.PutUint64(b, le.Uint64(b)^key)
		le.PutUint64(b[8:], le.Uint64(b[8:])^key)
		le.PutUint64(b[16:], le.Uint64(b[16:])^key)
		le.PutUint64(b[24:], le.Uint64(b[24:])^key)
	}
	for ; len(b) >= 8; b = b[8:] {
		le.PutUint64(b, le.Uint64(b)^key)
	}
	for i := range b {
		b[i] ^= byte(f.key)
		f.key = bits.RotateLeft32(f.key, -8)
	}
}

// appendFrame appends a final frame, as a server sends it.
func appendFrame(dst []byte, op opcode, payload []byte) []byte {
	switch first, n := finalBit|byte(op), len(payload); {
	case n <= maxControl:
		dst = append(dst, first, byte(n))
	case n <= math.MaxUint16:
		dst = binary.BigEndian.AppendUint16(append(dst, first, length16), uint16(n))
	default:
		dst = binary.BigEndian.AppendUint64(append(dst, first, length64), uint64(n))
	}
	return append(dst, payload...)
}

// wholeRunes returns the length of text without a last rune that more bytes could
// yet make valid.
func wholeRunes(text []byte) int {
	for i := len(text) - 1; i >= max(0, len(text)-(utf8.UTFMax-1)); i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return i
		}
	}
	return len(text)
}
