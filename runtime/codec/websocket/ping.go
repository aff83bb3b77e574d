package websocket

import (
	"cmp"
	"time"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/loop"
)

var pingFrame = appendFrame(nil, opPing, nil)

// life is what is known of the peer since the last ping.
type life uint8

const (
	silent life = iota
	queued      // likewise, but the ping went behind other output
	heard       // it has sent or taken something
)

// onTimer serves every deadline. A message never touches the timer: it only leaves
// word that the peer is alive.
func (c *Codec) onTimer(conn loop.Conn[[]byte]) error {
	switch {
	case c.state == open:
		c.keepAlive()
	case c.state == closing:
		conn.Close(c.extras.cause)
	case c.busy():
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
	c.untilPing -= passed
	if c.untilPing == 0 {
		c.ping()
		c.untilPing, c.untilDead = c.PingInterval, cmp.Or(c.untilDead, c.PongTimeout, 30*time.Second)
	}
	c.timer.Reset(c.step())
}

func (c *Codec) ping() {
	c.life, c.unsent = silent, int64(gen.ScopeOf(c.conn).Transport().Undelivered())
	if c.unsent > 0 {
		c.life = queued
	}
	c.send(pingFrame)
}

// showsLife allows for a pong that cannot be heard, because the server holds the
// input, or cannot be sent, because the peer is working through a backlog.
func (c *Codec) showsLife() bool {
	if c.life == heard || c.conn.Held() {
		return true
	}
	return (c.life == queued || !c.conn.Writable()) && int64(gen.ScopeOf(c.conn).Transport().Undelivered()) < c.unsent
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
	c.send(pong)
	if c.extras != nil {
		c.extras.pong = nil
	}
}

// OnWritable sends a pong that has been waiting.
func (c *Codec) OnWritable(loop.Conn[[]byte]) error {
	c.life = heard
	if c.extras != nil && c.extras.pong != nil && c.state != closing {
		c.answerPing(c.extras.pong)
	}
	return nil
}
