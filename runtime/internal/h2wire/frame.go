package h2wire

import "encoding/binary"

const (
	headerSize  = 9
	settingSize = 6
	// MaxFrame is the largest payload, in both directions. Every client takes it, and larger
	// frames would keep the other streams waiting.
	MaxFrame = 16 << 10
)

type frameType uint8

const (
	typeData frameType = iota
	typeHeaders
	typePriority
	typeReset
	typeSettings
	typePushPromise
	typePing
	typeGoAway
	typeWindowUpdate
	typeContinuation
)

type flags uint8

const (
	flagEndStream  flags = 0x01
	flagAck        flags = 0x01
	flagEndHeaders flags = 0x04
	flagPadded     flags = 0x08
	flagPriority   flags = 0x20
)

const (
	settingTableSize = iota + 1
	settingEnablePush
	settingMaxStreams
	settingInitialWindow
	settingMaxFrame
	settingMaxHeaderList
)

// A header is that of a frame.
type header struct {
	length int
	id     uint32
	kind   frameType
	flags  flags
}

func (h header) has(f flags) bool { return h.flags&f != 0 }

func readHeader(b []byte) header {
	first := binary.BigEndian.Uint32(b)
	return header{length: int(first >> 8), kind: frameType(first), flags: flags(b[4]), id: read31(b[5:])}
}

// read31 leaves out the reserved bit.
func read31(b []byte) uint32 { return binary.BigEndian.Uint32(b) &^ (1 << 31) }

func appendHeader(dst []byte, length int, kind frameType, f flags, id uint32) []byte {
	return append(dst, byte(length>>16), byte(length>>8), byte(length), byte(kind), byte(f), byte(id>>24), byte(id>>16), byte(id>>8), byte(id))
}

// appendWord appends a frame whose payload is one number.
func appendWord(dst []byte, kind frameType, id, word uint32) []byte {
	return binary.BigEndian.AppendUint32(appendHeader(dst, 4, kind, 0, id), word)
}
