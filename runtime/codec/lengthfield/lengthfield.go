// Package lengthfield implements codec: length_field, for generated code. Programs
// use the names in package codec.
package lengthfield

import (
	"cmp"
	"fmt"
	"math"

	"github.com/loopgen/loopgen/runtime/codec/internal/framing"
)

// A ByteOrder is that of a length field.
type ByteOrder uint8

// The byte orders, which a spec writes as big_endian and little_endian.
const (
	BigEndian ByteOrder = iota
	LittleEndian
)

// LengthField is codec: length_field. Its settings mean what those of Netty's
// LengthFieldBasedFrameDecoder do. A frame is
//
//	Offset bytes | the length, in Size bytes | length + Adjust bytes
//
// and a message, read or written, is a frame without its first Strip bytes.
//
// Do not strip bytes that replies have to carry, since they are written as zeros.
//
// Offset, Size, Order, Adjust, Strip and MaxFrame are Netty's lengthFieldOffset,
// lengthFieldLength, byteOrder, lengthAdjustment, initialBytesToStrip and
// maxFrameLength. The two accept the same frames, which make interop checks over 10,000
// random settings and inputs. They differ in these ways:
//   - Netty strips nothing by default.
//   - After a bad frame Netty skips bytes and goes on. Here the connection closes.
//   - A frame shorter than Strip is refused here at its length, and there once it has
//     arrived.
//   - An 8-byte length that overflows a signed one is too long here, and corrupt there.
type LengthField struct {
	// Offset is the number of bytes before the length.
	Offset int `loopgen:"min=0,max=64KiB"`
	// Size is the number of bytes of the length, which is unsigned; 0 for 4.
	Size int `loopgen:"oneof=1 2 3 4 8"`
	// Order is the byte order of the length.
	Order ByteOrder `loopgen:"max=1"`
	// Adjust is added to the length to give the number of bytes after it. For a
	// length that counts the whole frame, it is -(Offset+Size).
	Adjust int `loopgen:"min=-2147483647,max=2147483647"`
	// Strip is the number of a frame's first bytes that handlers do not see. Nil
	// loses nothing: it strips a length that comes first, and otherwise nothing.
	Strip *int `loopgen:"min=0,max=1MiB"`
	// MaxFrame is the longest frame, with its header; 0 for 4 MiB.
	MaxFrame int `loopgen:"min=1,min=offset+size,min=offset+size+adjust,min=strip,max=2147483647,buffered"`
}

// layout returns where the length ends and where the message begins.
func (c *LengthField) layout() (header, strip int) {
	header = c.Offset + cmp.Or(c.Size, 4)
	switch {
	case c.Strip != nil:
		return header, *c.Strip
	case c.Offset == 0:
		return header, header
	}
	return header, 0
}

// shift returns the place in the length of the ith of its size bytes.
func (o ByteOrder) shift(i, size int) int {
	if o == BigEndian {
		i = size - 1 - i
	}
	return 8 * i
}

// Decode returns the message of the first frame of in.
func (c *LengthField) Decode(in []byte, _ bool) (msg []byte, n int, err error) {
	header, strip := c.layout()
	if len(in) < header {
		return nil, 0, nil
	}
	var length uint64
	field := in[c.Offset:header]
	for i, b := range field {
		length |= uint64(b) << c.Order.shift(i, len(field))
	}
	// The cap is past any limit, and keeps the sum from overflowing.
	total := int64(min(length, math.MaxInt64/2)) + int64(c.Adjust) + int64(header)
	switch limit := cmp.Or(c.MaxFrame, framing.MaxPrefixed); {
	case total > int64(limit):
		return nil, 0, framing.ErrOverMaxFrame
	case total < int64(max(header, strip)):
		return nil, 0, framing.Malformed("a length of %d makes a frame of %d bytes, and its header has %d", length, total, max(header, strip))
	case total > int64(len(in)):
		return nil, 0, nil
	}
	n = int(total)
	return in[strip:n:n], n, nil
}

// Encode appends the frame whose message is msg. It writes zeros for the stripped
// bytes and then fills in the length, so a message that includes the length only
// has to leave room for it. It does not change msg.
func (c *LengthField) Encode(dst, msg []byte) ([]byte, error) {
	header, strip := c.layout()
	size, body := header-c.Offset, strip+len(msg)-header
	length := int64(body) - int64(c.Adjust)
	switch {
	case body < 0 || length < 0:
		return dst, framing.Malformed("the message has %d bytes, and needs at least %d", len(msg), header-strip+max(c.Adjust, 0))
	case length>>(8*size) != 0:
		return dst, fmt.Errorf("%w: a length of %d does not fit in %d bits", framing.ErrTooLong, length, 8*size)
	}
	out := dst
	for range strip {
		out = append(out, 0)
	}
	out = append(out, msg...)
	field := out[len(dst)+c.Offset:][:size]
	for i := range field {
		field[i] = byte(length >> c.Order.shift(i, size))
	}
	return out, nil
}
