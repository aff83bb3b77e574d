package handmodbus

import (
	"encoding/binary"
	"slices"
)

// lists has room for the most that a body can hold.
type lists struct {
	registers [maxBody / 2]uint16
	coils     [maxBody * 8]bool
}

func (l *lists) readRegisters(src []byte) []uint16 {
	all := l.registers[:len(src)/2]
	dst := all
	for len(dst) >= 4 && len(src) >= 8 {
		v := binary.BigEndian.Uint64(src)
		dst[0], dst[1], dst[2], dst[3] = uint16(v>>48), uint16(v>>32), uint16(v>>16), uint16(v)
		dst, src = dst[4:], src[8:]
	}
	for i := range dst {
		dst[i] = binary.BigEndian.Uint16(src[2*i:])
	}
	return all
}

func appendRegisters(out []byte, src []uint16) []byte {
	at := len(out)
	out = slices.Grow(out, 2*len(src))[:at+2*len(src)]
	dst := out[at:]
	for len(src) >= 4 && len(dst) >= 8 {
		binary.BigEndian.PutUint64(dst, uint64(src[0])<<48|uint64(src[1])<<32|uint64(src[2])<<16|uint64(src[3]))
		dst, src = dst[8:], src[4:]
	}
	for i, v := range src {
		binary.BigEndian.PutUint16(dst[2*i:], v)
	}
	return out
}

func (l *lists) readCoils(src []byte) []bool {
	dst := l.coils[:8*len(src)]
	for i := range dst {
		dst[i] = src[i>>3]>>(i&7)&1 != 0
	}
	return dst
}

func appendCoils(out []byte, src []bool) []byte {
	at := len(out)
	out = append(out, make([]byte, (len(src)+7)/8)...)
	dst := out[at:]
	for i, on := range src {
		if on {
			dst[i>>3] |= 1 << (i & 7)
		}
	}
	return out
}
