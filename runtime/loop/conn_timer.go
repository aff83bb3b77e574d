package loop

import "time"

// A Timer is a callback that [Conn.After] has arranged. Use it on the
// connection's loop. The zero Timer does nothing.
type Timer struct{ t *connTimer }

// Stop cancels the callback, and reports whether it was still to come.
func (t Timer) Stop() bool {
	if t.t == nil || !t.t.socket.loop.timers.disarm(&t.t.timer) {
		return false
	}
	t.t.forget()
	return true
}

// Reset makes the callback run after d, whether or not it has run or been
// stopped. It does not allocate, so it suits a deadline that each message moves.
func (t Timer) Reset(d time.Duration) {
	if t.t == nil || t.t.socket.is(closing) {
		return
	}
	t.t.socket.loop.refuseStranger()
	l, p := t.t.socket.loop, t.t.socket.plan()
	if t.t.place == 0 {
		t.t.index = int32(len(p.timers))
		p.timers = append(p.timers, t.t)
	}
	l.timers.arm(&t.t.timer, later(l.clock(), d))
}

// A connTimer is listed with its socket while it is armed, for the close.
type connTimer struct {
	timer
	socket *Socket
	index  int32
	origin uint16 // here, where it takes no room, rather than in fire's closure
}

func (t *connTimer) forget() {
	p := t.socket.plans
	last := len(p.timers) - 1
	p.timers[t.index] = p.timers[last]
	p.timers[t.index].index = t.index
	p.timers[last], p.timers = nil, p.timers[:last]
}

func (s *Socket) stopTimers() {
	for _, t := range s.plans.timers {
		s.loop.timers.disarm(&t.timer)
	}
	s.plans.timers = nil
}
