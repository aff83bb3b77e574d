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
	since [3]time.Duration // by kind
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

func (s *Socket) idleLimits() [3]time.Duration {
	o := s.options()
	return [...]time.Duration{o.ReadIdle, o.WriteIdle, o.AllIdle}
}

func (s *Socket) startIdle() {
	if now := s.loop.now; s.idleLimits() != [3]time.Duration{} {
		s.idle = &idler{timer{fire: s.checkIdle}, [...]time.Duration{now, now, now}}
		s.checkIdle()
	}
}

func (s *Socket) stopIdle() {
	if s.idle != nil {
		s.loop.timers.disarm(&s.idle.timer)
		s.idle = nil
	}
}

func (s *Socket) checkIdle() {
	i, now, next := s.idle, s.loop.now, time.Duration(math.MaxInt64)
	if s.heldBy(holdPause|holdAwait) || s.hasErrands() {
		i.touch(ReadIdle, now) // the silence is of our own making
	}
	for kind, limit := range s.idleLimits() {
		if limit == 0 {
			continue
		}
		if now-i.since[kind] >= limit {
			i.since[kind] = now
			if !s.emit(Event(kind)) {
				s.close(ErrIdle)
			}
			if s.is(closing) {
				return
			}
		}
		next = min(next, later(i.since[kind], limit))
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
