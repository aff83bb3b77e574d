package http1

import (
	"errors"
	"math"
)

var errContested = errors.New("http1: a later request could have been given an earlier one's late response")

// mustBeLast reports whether the server wants no request after the one whose
// response is beginning.
func (c *Codec) mustBeLast(status int) bool {
	if c.exchange().Contested(status) {
		if s := c.exchange().Scope(); c.body == nil && !c.closing {
			s.Discard(s.Transport().Unread(), errContested)
		}
		return true
	}
	return c.conn().Draining() && c.servedArrivals()
}

// waiting returns the input that has arrived behind the request in hand.
func (c *Codec) waiting() int { return int(c.behind) + c.exchange().Scope().Transport().Unread() }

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
