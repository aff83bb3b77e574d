package http1

import (
	"errors"

	"github.com/loopgen/loopgen/runtime/loop"
)

// NeedBody is what a stage returns for a request whose body is pending, to be
// given the same message again once the body is there. It may be wrapped.
var NeedBody = errors.New("http1: the stage needs the body") //nolint:staticcheck // a signal, like loop.Drop

// NeedsBody reports whether err is or wraps [NeedBody]. It is for generated code.
func NeedsBody(err error) bool {
	return err != loop.Drop && errors.Is(withoutNil(err), NeedBody) //nolint:errorlint // the common one, without allocating
}

var (
	errStale      = errors.New("http1: the request is not the one that its connection is answering")
	errNotPending = errors.New("http1: a stage returned NeedBody for a body that is not pending")
)

// A Stream follows one request on its loop, until the response ends. It is for
// package nethttp.
type Stream interface {
	// Body takes borrowed data of a pending body. Unless it asks for more, none
	// comes until the next [Pull]. An error is answered, and closes the connection.
	Body(data []byte, last bool) (more bool, err error)
	// Writable follows the connection's OnWritable.
	Writable()
	// EOF says that the peer has closed its side, after a whole request.
	EOF()
	// End is the last call. The cause is nil if a response was written to its end,
	// and then the call comes from inside that Write.
	End(cause error)
}

// answering returns the codec, if r is what it is waiting for the answer to.
func (r Request) answering() *Codec {
	if c := r.h.codec; c != nil && c.phase == answering && c.serial == r.h.serial {
		return c
	}
	return nil
}

// follow makes s take the body of r, which may be a stage's clone.
func (c *Codec) follow(r Request, s Stream) {
	if c.stream = s; c.body != nil && r.h.body != c.body {
		r.h.body = c.body
	}
}

// Attach makes s follow r. It is for package nethttp.
func Attach(r Request, s Stream) error {
	c := r.answering()
	if c == nil {
		return errStale
	}
	c.follow(r, s)
	if c.eof {
		s.EOF()
	}
	return nil
}

// Pull asks for more of a pending body, for the Stream that is attached. The first
// call tells a client that is waiting to continue. It is for package nethttp.
func Pull(r Request) {
	c := r.answering()
	if c == nil || c.body == nil || c.stream == nil || c.pulling {
		return
	}
	if c.body.uninvited && c.framing == notBegun {
		c.body.uninvited = false
		_ = c.conn.Write(continueLine) // a closed connection ends the stream
	}
	c.pulling = true
	c.restartClock()
	c.resume()
}

// ExpectsContinue reports whether r has a body, and asked to be invited to send it. It
// is for package nethttp.
func ExpectsContinue(r Request) bool { return r.h.is(wantsContinue) && r.h.length != 0 }

var continueLine = []byte("HTTP/1.1 100 Continue\r\n\r\n")

func (c *Codec) endStream(cause error) {
	if s := c.stream; s != nil {
		c.stream, c.pulling = nil, false
		s.End(cause)
	}
}

// Collect reads the pending body of r, and then calls next with msg, which holds
// r. It is for generated code.
func Collect[M, Out any](conn loop.Conn[Out], r Request, next func(M) error, msg M) error {
	c := r.answering()
	switch {
	case c == nil:
		return errStale
	case c.body == nil:
		return errNotPending
	case r.h.length > int64(c.maxBody()):
		return errLargeBody
	}
	// The body ends inside Decode, which is no place to run handlers from.
	done := loop.Continue(conn, func() error { return next(msg) })
	c.follow(r, &collector{body: c.body, limit: c.maxBody(), done: done})
	Pull(r)
	return nil
}

// A collector grows with what arrives, not with what was announced.
type collector struct {
	body  *pendingBody
	data  []byte
	limit int
	done  loop.Timer
}

func (k *collector) Body(data []byte, last bool) (more bool, err error) {
	if k.body.left > int64(k.limit-len(k.data)-len(data)) {
		return false, errLargeBody
	}
	if need := len(k.data) + len(data); need > cap(k.data) {
		size := min(2*int64(need), int64(k.limit))
		if !k.body.chunked {
			size = min(size, int64(need)+k.body.left)
		}
		k.data = append(make([]byte, 0, size), k.data...)
	}
	if k.data = append(k.data, data...); last {
		k.body.data, k.body.collected = k.data, true
		k.done.Reset(0)
	}
	return true, nil
}

func (*collector) Writable()   {}
func (*collector) EOF()        {}
func (k *collector) End(error) { k.done.Stop() }
