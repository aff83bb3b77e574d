package loop

import (
	"math"
	"time"
)

const (
	firstCheck = 2 * time.Millisecond
	lastCheck  = 250 * time.Millisecond
	// lingerQuiet is how long a peer that was still sending must be silent before
	// its socket is closed. It covers a round trip around the world.
	lingerQuiet = 500 * time.Millisecond
)

// A watchdog ends a connection that is on its way out and has stalled. It has
// to poll, since no event says that the kernel's queue has shrunk a little.
type watchdog struct {
	timer
	left         int // bytes still to go at the last progress
	moved, heard time.Duration
	interval     time.Duration
}

func (s *Socket) startWatchdog() {
	r, now := s.extra(), s.loop.now
	if r.watchdog == nil {
		r.watchdog = &watchdog{timer: timer{fire: s.checkProgress}, left: math.MaxInt, moved: now, heard: now, interval: firstCheck}
		s.loop.timers.arm(&r.watchdog.timer, now+firstCheck)
	}
}

func (s *Socket) stopWatchdog() {
	if r := s.rare; r != nil && r.watchdog != nil {
		s.loop.timers.disarm(&r.watchdog.timer)
		r.watchdog = nil
	}
}

func (s *Socket) checkProgress() {
	if s.is(ended) {
		return
	}
	w, l := s.rare.watchdog, s.loop
	left := s.out.len() + l.kernel.Unsent(int(s.fd))
	if s.is(broken) {
		left = s.in.len() + l.kernel.Unread(int(s.fd))
	}
	if left < w.left {
		w.left, w.moved = left, l.now
	}
	deadline := later(w.moved, s.options().CloseTimeout)
	switch {
	case s.is(lingering) && (l.now >= deadline || left == 0 && (!s.is(midMessage) || l.now >= w.heard+lingerQuiet)):
		s.end()
	case l.now >= deadline:
		s.abort(ErrCloseTimeout)
	default:
		w.interval = min(2*w.interval, lastCheck)
		l.timers.arm(&w.timer, min(l.now+w.interval, deadline))
	}
}
