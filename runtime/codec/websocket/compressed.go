package websocket

import (
	"errors"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/internal/wscompress"
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/kept"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Compression is an extension that compresses messages. Package deflate has the one
// that browsers offer.
type Compression = wscompress.Extension

const (
	// expandStep is how much is expanded at once. It can stand for a thousand times as much.
	expandStep = 1 << 10
	// shortStep replaces it once half of the server's budget is in use.
	shortStep = 32
	// expandTime is how long a connection may expand before the others have a turn.
	expandTime = time.Millisecond
)

var errCorrupt = &CloseError{Code: InvalidPayload, Reason: "the compressed data is corrupt"}

// compression is what a connection has that has agreed on an extension.
type compression struct {
	wscompress.Session
	expanding bool          // the message under way is compressed
	turn      time.Duration // the loop's time when spent was last added to
	spent     time.Duration
}

func (c *Codec) compression() *compression {
	if c.extras == nil {
		return nil
	}
	return c.extras.compression
}

// adoptCompression takes what [Upgrade] has agreed.
func (c *Codec) adoptCompression() {
	scope := gen.ScopeOf(c.conn)
	if session, ok := scope.Bequest().(wscompress.Session); ok {
		session.Open(scope)
		c.extra().compression = &compression{Session: session}
	}
}

// admitCompressed checks the bit that marks a message, and gives it to each of its frames.
func (c *Codec) admitCompressed() error {
	switch f, z := &c.frame, c.compression(); {
	case f.compressed && (z == nil || f.op != opText && f.op != opBinary):
		return errReserved
	case z == nil || f.op >= opClose:
	case f.op == opContinuation:
		f.compressed = z.expanding
	default:
		z.expanding = f.compressed
	}
	return nil
}

// expand is Decode for the payload of a compressed frame, which follows n bytes of in.
func (c *Codec) expand(in []byte, n int) (Message, int, error) {
	f, r := &c.frame, c.extras
	part := in[n:][:min(f.left, int64(len(in)-n), c.stepSize())]
	f.unmask(part)
	f.left -= int64(len(part))
	n += len(part)

	scope, ends := gen.ScopeOf(c.conn), f.final && f.left == 0
	old, before, began := len(r.joined), cap(r.joined), scope.Transport().Loop.Clock()
	var err error
	r.joined, err = r.compression.Expand(r.joined, part, ends, c.maxMessage())
	kept.Resize(scope, before, cap(r.joined))

	m := Message{Data: r.joined, Binary: c.kind == opBinary}
	switch {
	case errors.Is(err, wscompress.ErrTooBig):
		return Message{}, 0, errTooBig
	case err != nil:
		return Message{}, 0, errCorrupt
	case !m.Binary && !validText(m.Data, old, ends):
		return Message{}, 0, errUTF8
	}
	c.shareLoop(began)
	if !ends {
		scope.AwaitMemory()
		return Message{}, n, loop.Drop
	}
	c.behind = n < len(in)
	c.forgetMessage()
	return m, n, nil
}

// stepSize does not divide a short message, which then leaves nothing to wait for memory.
func (c *Codec) stepSize() int64 {
	budget := &gen.ScopeOf(c.conn).Transport().Site.Budget
	if short := c.frame.final && c.frame.left <= expandStep && len(c.extras.joined) == 0; short || budget.Used() <= budget.Limit/2 {
		return expandStep
	}
	return shortStep
}

// shareLoop stops the decoding for a turn once the connection has had its time.
func (c *Codec) shareLoop(began time.Duration) {
	z, l := c.extras.compression, gen.ScopeOf(c.conn).Transport().Loop
	if z.turn != l.Now {
		z.turn, z.spent = l.Now, 0
	}
	z.spent += l.Clock() - began
	if z.spent > expandTime {
		c.conn.Pause()
		c.conn.After(0, func(conn loop.Conn[[]byte]) error {
			conn.Resume()
			return nil
		})
	}
}
