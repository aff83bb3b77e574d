// Package delimiter implements codec: delimiter, for generated code. Programs use
// the names in package codec.
package delimiter

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/loopgen/loopgen/runtime/codec/internal/framing"
)

var errNoDelimiter = errors.New("codec: the delimiter is empty")

// Delimiter is codec: delimiter. It reads frames that end in given bytes,
// without those, and writes them with.
type Delimiter struct {
	// Delimiter ends each frame. A spec gives it as text or as a list of bytes.
	Delimiter []byte `loopgen:"required,min=1,max=256"`
	// MaxFrame is the longest frame, not counting the delimiter; 0 for 64 KiB.
	MaxFrame int `loopgen:"min=1,max=2147483647,buffered"`
	// PartialAtEOF delivers a last frame that has no delimiter, instead of
	// failing with io.ErrUnexpectedEOF.
	PartialAtEOF bool

	scanned int // bytes of the next frame at which no delimiter begins
}

// Decode returns the first frame of in.
func (c *Delimiter) Decode(in []byte, atEOF bool) (frame []byte, n int, err error) {
	if len(c.Delimiter) == 0 {
		return nil, 0, errNoDelimiter
	}
	from, limit := c.scanned, cmp.Or(c.MaxFrame, framing.MaxScanned)
	c.scanned = 0
	end := bytes.Index(in[from:], c.Delimiter)
	switch {
	case end >= 0:
		end += from
		n = end + len(c.Delimiter)
	case !atEOF:
		end = max(0, len(in)-len(c.Delimiter)+1) // the rest may begin a delimiter
	case c.PartialAtEOF:
		end, n = len(in), len(in)
	default:
		end = len(in)
	}
	switch {
	case end > limit:
		return nil, 0, framing.ErrOverMaxFrame
	case n > 0:
		return in[:end:end], n, nil
	case !atEOF:
		c.scanned = end
	}
	return nil, 0, nil
}

// Encode appends frame and the delimiter. It refuses a frame that the peer would
// see end early.
func (c *Delimiter) Encode(dst, frame []byte) ([]byte, error) {
	if len(c.Delimiter) == 0 {
		return dst, errNoDelimiter
	}
	out := append(append(dst, frame...), c.Delimiter...)
	if at := bytes.Index(out[len(dst):], c.Delimiter); at < len(frame) {
		return dst, framing.Malformed("the message has the delimiter at byte %d", at)
	}
	return out, nil
}
