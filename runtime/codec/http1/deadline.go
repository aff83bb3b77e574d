package http1

import (
	"cmp"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/loop"
)

const leavingGrace = time.Second

// One timer serves all the deadlines. A request that arrives whole never touches
// it: the timer finds out when it fires whether it was early.

// await enters a phase that has a deadline of its own.
func (c *Codec) await(p phase) {
	if c.phase != p {
		c.phase = p
		c.restartClock()
	}
}

func (c *Codec) restartClock() {
	c.since, c.received = c.conn().Now(), 0
	c.timer.Reset(min(c.patience(), c.idleTimeout()))
}

func (c *Codec) noteProgress(received int64) {
	if received/exchange.BodyStride > c.received/exchange.BodyStride {
		c.since = c.conn().Now()
	}
	c.received = received
}

// dispensable reports whether a shutdown has nothing to wait for.
func (c *Codec) dispensable() bool { return c.stopping && (c.phase <= idle || c.phase == switched) }

func (c *Codec) idleTimeout() time.Duration {
	return cmp.Or(c.IdleTimeout, exchange.DefaultIdleTimeout)
}

// awaitsBody reports whether the peer alone is holding up the body.
func (c *Codec) awaitsBody() bool {
	return c.phase == inBody || c.phase == skipping || c.pulling && c.conn().Writable()
}

// patience returns how long the present wait may last.
func (c *Codec) patience() time.Duration {
	switch {
	case c.dispensable():
		return exchange.StoppingGrace
	case c.phase == leaving:
		return leavingGrace
	case c.phase == fresh || c.phase == inHead:
		return cmp.Or(c.HeaderTimeout, exchange.DefaultHeaderTimeout)
	case c.awaitsBody():
		return cmp.Or(c.BodyTimeout, exchange.DefaultBodyTimeout)
	}
	return c.idleTimeout()
}

func (c *Codec) checkDeadline(conn loop.Conn[[]byte]) error {
	t := c.exchange().Scope().Transport()
	left := c.patience() - t.Loop.WaitedSince(c.since)
	backedUp := conn.Unsent() > 0 && !conn.Writable() && c.phase != leaving
	if backedUp { // nothing is read meanwhile, so the peer can only be asked to take its output
		left = c.idleTimeout() - t.Stalled()
	}
	switch {
	case left > 0:
		c.timer.Reset(min(left, c.idleTimeout())) // the connection may be idle by then
	case backedUp:
		conn.Abort(loop.ErrIdle)
	case c.heldUp():
		c.restartClock()
	case c.phase == leaving || c.dispensable():
		conn.Close(c.cause)
	case c.phase == inHead || c.phase != skipping && c.awaitsBody():
		return c.reject(errTimeout)
	case c.phase != answering:
		conn.Close(loop.ErrIdle)
	case c.eof || !conn.Writable():
		conn.Abort(loop.ErrIdle)
	default: // a handler may take as long as it likes over a peer that is waiting
		c.restartClock()
	}
	return nil
}

// heldUp reports whether a handler or the memory budget keeps back input that is waited for.
func (c *Codec) heldUp() bool {
	switch {
	case !c.conn().Held() || c.phase == leaving:
		return false
	case c.dispensable():
		return c.waiting() > 0
	}
	return c.phase != answering || c.pulling
}
