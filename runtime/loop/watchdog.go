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
	// lingerLimit is how long a peer that has all the output may go on sending.
	lingerLimit = 5 * time.Second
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
	if left < w.left || s.is(broken) && s.awaitsWorker() {
		w.moved = l.now
	}
	w.left = left
	patience := s.options().CloseTimeout
	delivered := s.is(lingering) && left == 0
	if delivered {
		patience = min(patience, lingerLimit)
	}
	deadline := later(w.moved, patience)
	switch {
	case delivered && (l.now >= deadline || s.is(resetPeer) || !s.is(midMessage) || l.now >= w.heard+lingerQuiet):
		s.end()
	case l.now < deadline:
		w.interval = min(2*w.interval, lastCheck)
		l.timers.arm(&w.timer, min(l.now+w.interval, deadline))
	case s.is(lingering):
		s.flags |= resetPeer
		s.lose(ErrCloseTimeout).output += left
		s.end()
	default:
		s.abort(ErrCloseTimeout)
	}
}
