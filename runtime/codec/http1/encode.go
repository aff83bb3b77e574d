package http1

import (
	"errors"

	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/internal/httpwire"
	"github.com/loopgen/loopgen/runtime/loop"
)

var errUnasked = errors.New("http1: no request is waiting for a response")

// Encode appends a response, or a part of one. After an error nothing has changed,
// so another can be written in its place.
func (c *Codec) Encode(dst []byte, r Response) ([]byte, error) {
	return c.respond(dst, httpmsg.CastResponse[httpmsg.Response](&r))
}

func (c *Codec) respond(dst []byte, r *httpmsg.Response) (out []byte, err error) {
	x := c.exchange()
	if c.phase == answering && c.wire.Plain(r) && !c.closing && c.body == nil && !x.Head().Close && !x.Amends() && len(r.Body) <= exchange.MaxEager {
		if t := x.Scope().Transport(); t.Worker.Phase == executor.Serving {
			c.since = t.Loop.Wall()
			if out = httpwire.AppendPlain(dst, r, c.since.Unix()); out != nil {
				x.Answered(200)
				x.Sent(len(r.Body))
				c.finish()
				return out, nil
			}
		}
	}
	out, err = c.encode(dst, r)
	if c.wire.Complete() {
		c.finish()
	}
	return out, err
}

func (c *Codec) encode(dst []byte, r *httpmsg.Response) ([]byte, error) {
	if c.exchange().Amends() {
		return c.encodeAmended(dst, r)
	}
	return c.encodeAsIs(dst, r)
}

func (c *Codec) encodeAsIs(dst []byte, r *httpmsg.Response) ([]byte, error) {
	if c.phase != answering {
		return nil, errUnasked
	}
	if r.Part >= httpmsg.More {
		return c.encodePart(dst, r)
	}
	var plan httpwire.Plan
	if err := c.wire.Plan(&plan, r); err != nil {
		return nil, err
	}
	if plan.Kind != httpwire.Final {
		return c.encodeInterim(dst, &plan, r), nil
	}
	if len(r.Body) > exchange.MaxEager && !c.affords(len(r.Body)) {
		return nil, loop.ErrOverBudget
	}

	x := c.exchange()
	t := x.Scope().Transport() // which spares two indirect calls of the Conn
	c.since = t.Loop.Wall()
	x.Answered(plan.Status)
	if t.Worker.Phase != executor.Serving {
		last := c.servedArrivals()
		c.closing = c.closing || last
	}
	if plan.Close || x.Head().Close || c.body != nil && c.abandonsBody(r.Part == httpmsg.Whole) {
		c.closing = true
	}
	plan.Close = c.closing
	dst, sent := c.wire.AppendFinal(dst, &plan, r, c.since)
	x.Sent(sent)
	return dst, nil
}

// affords reports whether the budget would take a response with a body of that size.
// Once it is encoded, the only refusal left is a reset.
func (c *Codec) affords(body int) bool {
	const overhead = 16 << 10 // a head, and what the allocator rounds up
	return c.exchange().Head().Method == "HEAD" || c.exchange().Scope().Affords(body+overhead)
}

func (c *Codec) encodeInterim(dst []byte, plan *httpwire.Plan, r *httpmsg.Response) []byte {
	switch {
	case plan.Kind == httpwire.Switching:
		c.endStream(nil)
		c.resume()
		c.await(switched)
		c.exchange().Answered(plan.Status)
		c.exchange().Finished()
		c.end(nil)
	case plan.Status == 100 && c.body != nil:
		c.body.uninvited = false
	}
	return c.wire.AppendInterim(dst, plan, r)
}

func (c *Codec) encodePart(dst []byte, r *httpmsg.Response) ([]byte, error) {
	if len(r.Body) > exchange.MaxEager && !c.affords(len(r.Body)) { // it is too late for a 503
		c.conn().Report("aborting a response that has no room", loop.ErrOverBudget)
		c.conn().Abort(loop.ErrOverBudget)
		return nil, loop.ErrOverBudget
	}
	dst, sent, err := c.wire.AppendPart(dst, r)
	if err != nil {
		return nil, err
	}
	c.since = c.conn().Now()
	c.exchange().Sent(sent)
	// What is left out never fills the output, so nothing else would stop a handler
	// that writes for as long as the connection is writable.
	if c.wire.OmittedTooMuch() {
		c.conn().Close(nil)
	}
	return dst, nil
}

// abandonsBody reports whether the unread body rules out another request, given
// that the response has begun and perhaps ended. A client that was never told to
// continue may send its body or may not.
func (c *Codec) abandonsBody(ended bool) bool {
	return c.body.uninvited || ended && (c.body.reader.Chunked() || c.body.reader.Left() > maxSkipped)
}

// finish follows the last byte of a response.
func (c *Codec) finish() {
	c.phase = idle
	c.wire.NextResponse()
	c.exchange().Finished()
	if !c.exchange().Observed() && c.body == nil && !c.paused && !c.eof && !c.closing && !c.stopping {
		return
	}
	if c.stopping {
		c.closing = c.closing || c.body != nil || c.waiting() == 0
		c.restartClock()
	}
	c.end(nil)
	c.resume()
	switch {
	case c.eof || c.closing && c.body == nil:
		c.conn().Close(c.cause)
	case c.body == nil:
	case c.closing || c.abandonsBody(true):
		c.leave()
	default:
		c.await(skipping)
	}
}

// leave ends a connection whose peer may still be sending a body.
func (c *Codec) leave() {
	c.await(leaving)
	_ = c.conn().CloseWrite() // which fails only if it is closed altogether
}
