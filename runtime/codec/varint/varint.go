// Package varint implements codec: varint, for generated code. Programs use the
// names in package codec.
package varint

import (
	"cmp"
	"encoding/binary"

	"github.com/loopgen/loopgen/runtime/codec/internal/framing"
)

// Varint is codec: varint, the framing of delimited protobuf messages: each
// frame follows its length as an unsigned varint.
type Varint struct {
	// MaxFrame is the longest frame, not counting its length; 0 for 4 MiB.
	MaxFrame int `loopgen:"min=1,max=2147483647,buffered"`
}

// Decode returns the first frame of in.
func (c *Varint) Decode(in []byte, _ bool) (frame []byte, n int, err error) {
	length, begin := binary.Uvarint(in)
	switch limit := cmp.Or(c.MaxFrame, framing.MaxPrefixed); {
	case begin < 0 || begin == 0 && len(in) >= binary.MaxVarintLen64:
		return nil, 0, framing.Malformed("the length has more than 64 bits")
	case length > uint64(limit):
		return nil, 0, framing.ErrOverMaxFrame
	case begin == 0 || int(length) > len(in)-begin:
		return nil, 0, nil
	}
	n = begin + int(length)
	return in[begin:n:n], n, nil
}

// Encode appends the length of frame, and frame.
func (*Varint) Encode(dst, frame []byte) ([]byte, error) {
	return append(binary.AppendUvarint(dst, uint64(len(frame))), frame...), nil
}
