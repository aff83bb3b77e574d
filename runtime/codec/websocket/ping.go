package websocket

import (
	"cmp"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
)

var pingFrame = appendFrame(nil, opPing, nil)

// onTimer serves every deadline. A message never touches the timer: it only leaves
// word that the peer is alive.
func (c *Codec) onTimer(conn loop.Conn[[]byte]) error {
	switch {
	case c.state == open:
		c.keepAlive()
	case c.state == closing:
		conn.Close(c.rare.cause)
	case conn.Held():
		c.timer.Reset(stoppingPoll)
	default:
		c.goAway()
	}
	return nil
}

// step returns the time to the next ping, or to the pong's deadline if that is sooner.
func (c *Codec) step() time.Duration { return min(c.untilPing, cmp.Or(c.untilDead, c.untilPing)) }

func (c *Codec) keepAlive() {
	passed := c.step()
	switch {
	case c.untilDead == 0 || c.showsLife():
		c.untilDead = 0
	case c.untilDead == passed:
		c.conn.Close(loop.ErrIdle)
		return
	default:
		c.untilDead -= passed
	}
	if c.untilPing -= passed; c.untilPing == 0 {
		c.send(pingFrame)
		c.untilPing, c.untilDead = c.PingInterval, cmp.Or(c.untilDead, c.PongTimeout, 30*time.Second)
		c.alive, c.unsent = false, int64(c.conn.Unsent())
	}
	c.timer.Reset(c.step())
}

// showsLife allows for a pong that cannot be heard, because a handler holds the
// input, or cannot be sent, because the peer is working through a backlog.
func (c *Codec) showsLife() bool {
	return c.alive || c.conn.Held() || !c.conn.Writable() && int64(c.conn.Unsent()) < c.unsent
}

// send writes a control frame. If that fails, the connection is closed already.
func (c *Codec) send(frame []byte) {
	c.unsent += int64(len(frame))
	_ = c.conn.Write(frame)
}

// answerPing owes a peer that does not read only its latest pong, as the RFC allows.
func (c *Codec) answerPing(pong []byte) {
	if !c.conn.Writable() {
		r := c.extra()
		r.pong = append(r.pong[:0], pong...)
		return
	}
	if c.send(pong); c.rare != nil {
		c.rare.pong = nil
	}
}

// OnWritable sends a pong that has been waiting.
func (c *Codec) OnWritable(loop.Conn[[]byte]) error {
	if c.alive = true; c.rare != nil && c.rare.pong != nil && c.state != closing {
		c.answerPing(c.rare.pong)
	}
	return nil
}
