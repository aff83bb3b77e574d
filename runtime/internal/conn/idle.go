package conn

import (
	"math"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// idleTimes are by kind, which is one of the three idle events.
type idleTimes [3]time.Duration

// An idler watches a scope for silence. Traffic only notes the time of the turn;
// the one timer finds out when it fires whether it was early.
type idler struct {
	timer  executor.Timer
	since  idleTimes
	limits *idleTimes // nil for those of the spec
}

func (s *Scope) idler() *idler {
	if s.arranged == nil {
		return nil
	}
	return s.arranged.idle
}

// NoteTraffic ends a silence of one kind, EventReadIdle or EventWriteIdle.
func (s *Scope) NoteTraffic(kind Event) {
	if i := s.idler(); i != nil {
		i.since[kind] = s.transport.Loop.Now
		i.since[EventAllIdle] = i.since[kind]
	}
}

// SetIdle replaces one of the spec's limits, and counts from now.
func (s *Scope) SetIdle(kind Event, d time.Duration) {
	if s.Closing() || s.transport.Site.Shared {
		return
	}
	l := s.transport.Loop
	l.RefuseStranger()
	limits := s.idleLimits()
	limits[kind] = max(d, 0)
	i := s.startIdler()
	i.limits, i.since[kind] = &limits, l.Now
	if !s.HeldBy(HoldConnect) { // which ends in startIdle
		l.Timers.Arm(&i.timer, l.Now)
	}
}

func (s *Scope) idleLimits() idleTimes {
	if i := s.idler(); i != nil && i.limits != nil {
		return *i.limits
	}
	o := &s.transport.Site.Options
	return idleTimes{o.ReadIdle, o.WriteIdle, o.AllIdle}
}

func (s *Scope) startIdler() *idler {
	if now := s.transport.Loop.Now; s.idler() == nil {
		s.arrange().idle = &idler{timer: executor.Timer{Fire: s.idleTimeUp}, since: idleTimes{now, now, now}}
	}
	return s.arranged.idle
}

func (s *Scope) startIdle() {
	if now := s.transport.Loop.Now; s.idleLimits() != (idleTimes{}) {
		s.startIdler().since = idleTimes{now, now, now}
		s.checkIdle()
	}
}

func (s *Scope) idleTimeUp() {
	if s.transport.behind() {
		s.transport.catchUp()
	}
	if !s.Closing() {
		s.checkIdle()
	}
}

func (s *Scope) checkIdle() {
	i, l := s.idler(), s.transport.Loop
	if s.HeldBy(HoldsOfServer) || s.Busy() {
		s.NoteTraffic(EventReadIdle) // the silence is of our own making
	}
	for kind := range i.since {
		i.since[kind] = l.Now - l.Waited(i.since[kind])
		if limit := s.idleLimits()[kind]; limit > 0 && l.Now-i.since[kind] >= limit { // OnIdle may change them
			i.since[kind] = l.Now
			if !s.Emit(Event(kind)) {
				s.transport.channel.CloseIdle()
			}
			if s.Closing() {
				return
			}
		}
	}
	next := time.Duration(math.MaxInt64)
	for kind, limit := range s.idleLimits() {
		if limit > 0 {
			next = min(next, executor.Later(i.since[kind], limit))
		}
	}
	l.Timers.Arm(&i.timer, next)
}
