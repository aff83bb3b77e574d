package http1

import "math"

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
