package http1

import (
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpwire"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A pendingBody is one that is read after its request has been passed on.
type pendingBody struct {
	exchange.Body
	reader    httpwire.BodyReader
	uninvited bool // its client waits for 100 Continue
}

// Decode returns the first request of in, or else takes a part of a pending body.
func (c *Codec) Decode(in []byte, atEOF bool) (r Request, n int, err error) {
	if c.phase >= answering {
		n, err = c.decodeRest(in, atEOF)
		c.behind = int32(len(in) - n)
		return r, n, err
	}
	x := c.exchange()
	h := x.Head()
	if c.phase != inBody {
		whole, err := c.decodeHead(in)
		if !whole || err != nil {
			return r, 0, c.incomplete(err, atEOF)
		}
		if h.Method == "" { // old clients send a CRLF after a body
			c.behind = int32(len(in)) - h.Fields.End
			return r, int(h.Fields.End), loop.Drop
		}
	}
	n = int(h.Fields.End)
	switch {
	case h.Length == 0:
	case h.Length < 0 || h.Length > int64(min(exchange.MaxEager, c.maxBody())) || h.Continue:
		c.body = &pendingBody{reader: httpwire.NewBodyReader(h), uninvited: h.Continue}
	case len(in)-n < int(h.Length):
		c.await(inBody)
		c.noteProgress(int64(len(in) - n))
		return r, 0, c.incomplete(nil, atEOF)
	default:
		n += int(h.Length)
	}
	c.phase, c.behind = answering, int32(len(in)-n)
	if x.Driver == nil { // a test is decoding with no connection
		x.Driver = (*driver)(c)
	}
	request := x.Begin(in[:n:n])
	if c.body == nil && h.Length > 0 && request.Exceeds() { // its route's limit is lower
		c.body, n = &pendingBody{reader: httpwire.NewBodyReader(h)}, int(h.Fields.End)
		request, c.behind = request.WithoutBody(), int32(len(in)-n)
	}
	if c.body != nil {
		request = request.WithPending(&c.body.Body)
	}
	return Request(request), n, nil
}

func (c *Codec) decodeHead(in []byte) (whole bool, err error) {
	if c.phase != inHead {
		c.exchange().NextHead()
		c.wire.NextHead()
	}
	h, limit := c.exchange().Head(), c.maxHeader()
	whole, err = c.wire.ReadHead(h, in[:min(len(in), limit)])
	switch {
	case whole || err != nil:
	case string(in) == "\r": // of an empty line, which earns no time
	case len(in) < limit:
		c.await(inHead)
	default:
		err = httpwire.TooLong(h)
	}
	return whole, err
}

// decodeRest takes the input that is not a new request.
func (c *Codec) decodeRest(in []byte, atEOF bool) (n int, err error) {
	switch {
	case c.phase == leaving:
		return len(in), loop.Drop
	case c.phase == switched:
		return 0, errSwitched
	case c.phase == answering && !c.pulling:
		c.paused = true
		c.conn().Pause()
		return 0, nil
	}
	b := c.body
	data, n, err := b.reader.Read(in, c.maxHeader())
	if n == 0 {
		return 0, c.incomplete(err, atEOF)
	}
	c.noteProgress(c.received + int64(len(data)))
	b.Announced, b.Trailers = b.reader.Left(), b.reader.Trailers()
	last := b.reader.Ended()
	if last {
		c.body = nil
	}
	if c.phase == skipping {
		if last {
			c.phase = idle
			c.restartClock()
		}
	} else if len(data) > 0 || last {
		more, err := c.exchange().Stream().Body(data, last)
		c.pulling = more && !last && c.exchange().Stream() != nil
		if err != nil {
			return 0, c.reject(err).Err
		}
	}
	return n, loop.Drop
}

func (c *Codec) resume() {
	if c.paused {
		c.paused = false
		c.conn().Resume()
	}
}
