package conn

import (
	"fmt"
	"math"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

const (
	firstCheck = 2 * time.Millisecond
	lastCheck  = 250 * time.Millisecond
	// lingerQuiet is how long a peer that was still sending must be silent before
	// its socket is closed. It covers a round trip around the world.
	lingerQuiet = 500 * time.Millisecond
	// lingerLimit is how long a peer that has all the output may go on sending.
	lingerLimit = 5 * time.Second
	// readAheadLimit is how long a peer that has filled the read-ahead may take no reply.
	readAheadLimit = 10 * time.Second
)

var errNotReading = fmt.Errorf("%w, and the peer reads no replies", ErrReadOverflow)

// A watchdog ends a stream that can only go on once its peer does, and has stalled.
// It has to poll, since no event says that the kernel's queue has shrunk a little.
type watchdog struct {
	timer    executor.Timer
	left     int // bytes still to go at the last progress
	moved    time.Duration
	interval time.Duration
}

func (s *Stream) startWatchdog() {
	r, now := s.extra(), s.Loop.Now
	if r.watchdog == nil {
		r.watchdog = &watchdog{timer: executor.Timer{Fire: s.checkProgress}, left: math.MaxInt, moved: now, interval: firstCheck}
		s.Loop.Timers.Arm(&r.watchdog.timer, now+firstCheck)
	}
}

func (t *Transport) stopWatchdog() {
	if r := t.extras; r != nil && r.watchdog != nil {
		t.Loop.Timers.Disarm(&r.watchdog.timer)
		r.watchdog = nil
	}
}

func (s *Stream) checkProgress() {
	if s.Ended() {
		return
	}
	w, now := s.extras.watchdog, s.Loop.Now
	left := s.Undelivered()
	if s.Flow == Broken {
		left = s.in.Len() + s.Unread()
	}
	if r := s.scope.Awaited(); left < w.left || s.Flow == Broken && r != nil && s.Site.Pool.isQueued(r) {
		w.moved = now
	}
	w.left = left
	patience, cause := s.Site.CloseTimeout, ErrCloseTimeout
	delivered := s.life == lingering && left == 0
	if delivered {
		patience = min(patience, lingerLimit)
	} else if s.readsAhead() && s.scope.state == serving {
		patience, cause = readAheadLimit, errNotReading
	}
	deadline := executor.Later(w.moved, patience)
	switch {
	case delivered && (now >= deadline || s.reset || !s.MidMessage || s.Stalled() >= lingerQuiet):
		s.End()
	case now < deadline:
		w.interval = min(2*w.interval, lastCheck)
		s.Loop.Timers.Arm(&w.timer, min(now+w.interval, deadline))
	case s.life == lingering:
		s.reset = true
		s.Lose(cause).Output += left
		s.End()
	default:
		s.Abort(cause)
	}
}
