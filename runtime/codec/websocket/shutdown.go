package websocket

import (
	"time"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	// stoppingPoll is how often a shutdown looks whether the messages are handled.
	stoppingPoll = 10 * time.Millisecond
	// stoppingGrace keeps a peer that does not answer from holding up the exit.
	stoppingGrace = time.Second
)

// OnShutdown closes with [GoingAway], once the other handlers have had their
// OnShutdown and the messages that have arrived are handled.
func (c *Codec) OnShutdown(loop.Conn[[]byte]) error {
	if c.state == open {
		c.state = stopping
		c.timer.Reset(0)
	}
	return nil
}

// busy reports whether a message is in hand, or input is waiting its turn.
func (c *Codec) busy() bool {
	return c.conn.Held() || c.behind || gen.ScopeOf(c.conn).Transport().Unread() > 0
}

// countDown takes a frame of that size from what had arrived when the shutdown first
// met one, so that a peer that keeps sending cannot put off the close. The frame begins
// buffered bytes of input.
func (c *Codec) countDown(size int64, buffered int) {
	r := c.extra()
	if c.state == stopping {
		c.state, r.arrived = counting, int64(buffered+gen.ScopeOf(c.conn).Transport().Unread())
	}
	if r.arrived <= 0 && c.kind == opContinuation {
		c.goAway()
	}
	r.arrived -= size
}

func (c *Codec) goAway() { c.beginClose(errGoingAway, min(c.closeTimeout(), stoppingGrace)) }
