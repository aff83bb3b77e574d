package http1

import (
	"errors"
	"math"

	"github.com/loopgen/loopgen/runtime/loop"
)

var errContested = errors.New("http1: a later request could have been given an earlier one's late response")

// mustBeLast reports whether the server wants no request after the one whose
// response is beginning.
func (c *Codec) mustBeLast(status int) bool {
	if loop.Answering(c.conn(), answerOf(status)) {
		if c.body == nil && !c.closing {
			loop.Discard(c.conn(), loop.Unread(c.conn()), errContested)
		}
		return true
	}
	return c.conn().Draining() && c.servedArrivals()
}

func answerOf(status int) loop.Answer {
	switch {
	case status < 400 && status != 202 && status != 204 && status != 304:
		return loop.Success
	case status == 408 || status == 503 || status == 504:
		return loop.Timeout
	case status < 500:
		return loop.NoResult
	}
	return loop.Failure
}

// waiting returns the input that has arrived behind the request in hand.
func (c *Codec) waiting() int { return int(c.behind) + loop.Unread(c.conn()) }

// servedArrivals reports whether a server that is stopping has got through the
// pipelined requests. It counts those that it first found, so that a client which
// keeps sending cannot put off the close.
func (c *Codec) servedArrivals() bool {
	waiting := c.waiting()
	switch {
	case waiting == 0 || c.body != nil:
		return true
	case c.arrived == 0:
		c.arrived = int32(min(waiting, math.MaxInt32))
		return false
	}
	h := c.exchange().Head()
	c.arrived -= int32(min(int64(h.Fields.End)+max(h.Length, 0), int64(c.arrived)))
	return c.arrived == 0
}
