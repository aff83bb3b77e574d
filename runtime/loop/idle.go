package loop

import (
	"math"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
)

// Idle says which kind of silence has lasted too long.
type Idle uint8

// The kinds.
const (
	ReadIdle  Idle = iota // nothing was received for read_idle
	WriteIdle             // nothing was sent for write_idle
	AllIdle               // neither happened for all_idle
)

func (k Idle) String() string { return [...]string{"read idle", "write idle", "all idle"}[k] }

// An idler watches a connection for silence. Traffic only notes the time of the
// turn; the one timer finds out when it fires whether it was early.
type idler struct {
	timer
	since  [3]time.Duration  // by kind
	limits *[3]time.Duration // nil for those of the spec
}

func (i *idler) touch(kind Idle, now time.Duration) { i.since[kind], i.since[AllIdle] = now, now }

// noteSent records output. While backpressure keeps input waiting, a peer that
// takes its replies is not the silent one.
func (s *Socket) noteSent() {
	s.idle.touch(WriteIdle, s.loop.now)
	if s.heldBy(holdPressure) && (s.in.len() > 0 || s.watched&poll.Readable == 0) {
		s.idle.touch(ReadIdle, s.loop.now)
	}
}

// SetIdle replaces the spec's read_idle, write_idle or all_idle for this
// connection, as for a keep-alive that the peer chooses. It counts from now, and
// 0 turns it off. On a UDP listener it does nothing.
func (c Conn[Out]) SetIdle(kind Idle, d time.Duration) {
	s := c.s
	if s.closed() || s.shared() {
		return
	}
	s.loop.refuseStranger()
	limits := s.idleLimits()
	limits[kind] = max(d, 0)
	if s.idle == nil {
		s.idle = s.newIdler()
	}
	s.idle.limits, s.idle.since[kind] = &limits, s.loop.now
	if !s.heldBy(holdConnect) { // which ends in startIdle
		s.loop.timers.arm(&s.idle.timer, s.loop.now)
	}
}

func (s *Socket) idleLimits() [3]time.Duration {
	if s.idle != nil && s.idle.limits != nil {
		return *s.idle.limits
	}
	o := s.options()
	return [...]time.Duration{o.ReadIdle, o.WriteIdle, o.AllIdle}
}

func (s *Socket) newIdler() *idler {
	now := s.loop.now
	i := &idler{timer: timer{fire: s.idleTimeUp}, since: [...]time.Duration{now, now, now}}
	if s.idle != nil {
		i.limits = s.idle.limits
	}
	return i
}

func (s *Socket) startIdle() {
	if s.idleLimits() != [3]time.Duration{} {
		s.idle = s.newIdler()
		s.checkIdle()
	}
}

func (s *Socket) stopIdle() {
	if s.idle != nil {
		s.loop.timers.disarm(&s.idle.timer)
		s.idle = nil
	}
}

func (s *Socket) idleTimeUp() {
	if s.behind() {
		s.catchUpForTimer()
	}
	if s.idle != nil {
		s.checkIdle()
	}
}

// closeIdle lets a handler that is streaming from OnWritable reach its end, since
// a clean close would pass off a part for the whole.
func (s *Socket) closeIdle() {
	switch {
	case !s.is(unwritable) || s.is(datagram):
		s.force(ErrIdle)
	case !s.is(draining):
		s.setCause(ErrIdle)
		s.drain()
	}
}

func (s *Socket) checkIdle() {
	i, now, next := s.idle, s.loop.now, time.Duration(math.MaxInt64)
	if s.heldBy(holdsOfHandlers) || s.hasErrands() {
		i.touch(ReadIdle, now) // the silence is of our own making
	}
	for kind := range i.since {
		i.since[kind] = now - s.loop.waited(i.since[kind])
		if limit := s.idleLimits()[kind]; limit > 0 && now-i.since[kind] >= limit { // OnIdle may change them
			i.since[kind] = now
			if !s.emit(Event(kind)) {
				s.closeIdle()
			}
			if s.is(closing) {
				return
			}
		}
	}
	for kind, limit := range s.idleLimits() {
		if limit > 0 {
			next = min(next, later(i.since[kind], limit))
		}
	}
	s.loop.timers.arm(&i.timer, next)
}

// listenAgain ends a hold of the handler's own. The peer's silence counts from
// now, since it could not be heard meanwhile.
func (s *Socket) listenAgain(h holds) {
	if s.idle != nil && s.heldBy(h) {
		s.idle.touch(ReadIdle, s.loop.now)
	}
	s.release(h)
}
