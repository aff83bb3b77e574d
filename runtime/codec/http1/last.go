package http1

import (
	"errors"
	"math"

	"github.com/loopgen/loopgen/runtime/loop"
)

var errContested = errors.New("http1: a response came in place of one that may yet follow, which they could have been given")

// mustBeLast reports whether the server wants no request after the one whose
// response is beginning.
func (c *Codec) mustBeLast(status int) bool {
	if loop.Answering(c.conn, answerOf(status)) {
		if c.behind > 0 && c.body == nil && !c.closing {
			c.conn.Report("closing with requests unanswered", errContested)
		}
		return true
	}
	return c.conn.Draining() && c.servedArrivals()
}

func answerOf(status int) loop.Answer {
	switch {
	case status < 400:
		return loop.Success
	case status < 500 && status != 408:
		return loop.Refusal
	}
	return loop.GaveUp
}

// waiting returns the input that has arrived behind the request in hand.
func (c *Codec) waiting() int { return int(c.behind) + loop.Unread(c.conn) }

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
	c.arrived -= int32(min(int64(c.head.size)+max(c.head.length, 0), int64(c.arrived)))
	return c.arrived == 0
}
