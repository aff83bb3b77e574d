// Package fixedlength implements codec: fixed_length, for generated code. Programs
// use the names in package codec.
package fixedlength

import (
	"cmp"

	"github.com/loopgen/loopgen/runtime/codec/internal/framing"
)

// FixedLength is codec: fixed_length. Its frames are all of one size.
type FixedLength struct {
	// Size is the length of each frame.
	Size int `loopgen:"required,min=1,max=2147483647,buffered"`
	// WriteSize is the length of each frame that is written; 0 for Size.
	WriteSize int `loopgen:"min=1,max=2147483647"`
}

// Decode returns the first frame of in.
func (c *FixedLength) Decode(in []byte, _ bool) (frame []byte, n int, err error) {
	if len(in) < c.Size {
		return nil, 0, nil
	}
	return in[:c.Size:c.Size], c.Size, nil
}

// Encode appends frame. It refuses another size, which would put the peer out of
// step for good.
func (c *FixedLength) Encode(dst, frame []byte) ([]byte, error) {
	if size := cmp.Or(c.WriteSize, c.Size); len(frame) != size {
		return dst, framing.Malformed("the message has %d bytes, not %d", len(frame), size)
	}
	return append(dst, frame...), nil
}
