// Package line implements codec: line, for generated code. Programs use the names
// in package codec.
package line

import (
	"bytes"
	"cmp"

	"github.com/loopgen/loopgen/runtime/codec/internal/framing"
)

// Line is codec: line. It reads lines that end in LF or CRLF, without the
// ending, and writes them with LF.
type Line struct {
	// MaxFrame is the longest line, not counting its ending; 0 for 64 KiB.
	MaxFrame int `loopgen:"min=1,max=2147483647,buffered"`
	// PartialAtEOF delivers a last line that has no ending, instead of failing
	// with io.ErrUnexpectedEOF.
	PartialAtEOF bool

	scanned int // bytes of the next line that are known to hold no LF
}

// Decode returns the first line of in.
func (c *Line) Decode(in []byte, atEOF bool) (line []byte, n int, err error) {
	end := bytes.IndexByte(in[c.scanned:], '\n')
	if end < 0 {
		return c.unfinished(in, atEOF)
	}
	end += c.scanned
	c.scanned, n = 0, end+1
	if end > 0 && in[end-1] == '\r' {
		end--
	}
	if end > c.limit() {
		return nil, 0, framing.ErrOverMaxFrame
	}
	return in[:end:end], n, nil
}

func (c *Line) limit() int { return cmp.Or(c.MaxFrame, framing.MaxScanned) }

func (c *Line) unfinished(in []byte, atEOF bool) (line []byte, n int, err error) {
	c.scanned = 0
	known := in
	if !atEOF {
		known = bytes.TrimSuffix(in, []byte("\r")) // which may begin the ending
	}
	switch {
	case len(known) > c.limit():
		return nil, 0, framing.ErrOverMaxFrame
	case !atEOF:
		c.scanned = len(in)
	case c.PartialAtEOF:
		return in[:len(in):len(in)], len(in), nil
	}
	return nil, 0, nil
}

// errHasLF is made once, which keeps Encode small enough to inline.
var errHasLF = framing.Malformed("the message has an LF; write each line by itself, without its ending")

// Encode appends line and an LF. It refuses a line that holds an LF, which would
// arrive as several. One that ends in CR is sent with CRLF.
func (*Line) Encode(dst, line []byte) ([]byte, error) {
	if bytes.IndexByte(line, '\n') >= 0 {
		return dst, errHasLF
	}
	return append(append(dst, line...), '\n'), nil
}
