package loop

import (
	"fmt"
	"math"
	"time"
)

// The most timers that a socket may have armed. A UDP listener's are those of all
// its senders.
const (
	maxTimers       = 1 << 16
	maxSharedTimers = 1 << 20
)

var errManyTimers = fmt.Errorf("the connection has too many timers: %w", ErrFull)

// After runs f on the loop after d, unless the timer is stopped or the
// connection closes first. An error from f is the handler's own.
//
// A connection may have 65,536 timers waiting, and one more aborts it with
// [ErrFull]. A UDP listener may have 1,048,576, and one more is logged and not set.
func (c Conn[Out]) After(d time.Duration, f func(Conn[Out]) error) Timer {
	if c.s.closed() {
		return Timer{}
	}
	return c.s.after(alarm, d, c.sender, func() error { return f(c) })
}

// Continue returns a timer, which waits for a Reset, for the rest of the handling of c's last message.
// It is for the built-in codecs.
func Continue[Out any](c Conn[Out], f func() error) Timer {
	return c.s.after(handling, math.MaxInt64, sender{}, f)
}

func (s *Socket) after(why occasion, d time.Duration, from sender, f func() error) Timer {
	t := &connTimer{socket: s, origin: s.origin}
	t.fire = func() {
		if t.stillDue() {
			t.forget()
			s.call(why, t.origin, from, f)
		}
	}
	Timer{t}.Reset(d)
	return Timer{t}
}

// stillDue first lets the socket catch up, which may stop or reset the timer.
func (t *connTimer) stillDue() bool {
	s := t.socket
	if !s.behind() {
		return true
	}
	timers := &s.loop.timers
	timers.arm(&t.timer, t.when)
	order := t.order
	s.catchUpForTimer()
	return t.order == order && timers.disarm(&t.timer)
}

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
	s := t.t.socket
	s.loop.refuseStranger()
	l, p := s.loop, s.plan()
	if t.t.place == 0 {
		if len(p.timers) >= maxTimers && !s.allowsMoreTimers() {
			return
		}
		t.t.index = int32(len(p.timers))
		p.timers = append(p.timers, t.t)
	}
	l.timers.arm(&t.t.timer, later(l.clock(), d))
}

// allowsMoreTimers is for a socket that has maxTimers.
func (s *Socket) allowsMoreTimers() bool {
	if s.shared() && len(s.plans.timers) < maxSharedTimers {
		return true
	}
	s.report("cannot set a timer", errManyTimers)
	if !s.shared() {
		s.abort(errManyTimers)
	}
	return false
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
