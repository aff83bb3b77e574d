package poll

import (
	"runtime"
	"sync/atomic"
	"time"
)

// busyLoops counts the loops of the process that have not slept of late.
var busyLoops atomic.Int32

// A share decides when a loop that has work should give up its P all the same.
type share struct {
	since      time.Time // when it last slept, yielded or chose not to
	backOffEnd time.Time // until which it does not yield
	busy       bool
	crowded    bool // there were more busy loops than Ps
}

// due reports whether to yield. There is no need while some P has no busy loop.
func (s *share) due(now time.Time) bool {
	if now.Sub(s.since) <= yieldEvery {
		return false
	}
	s.since = now
	s.setBusy(true)
	spare := runtime.GOMAXPROCS(0) - int(busyLoops.Load())
	s.crowded = spare < 0
	return spare <= 0 && now.After(s.backOffEnd)
}

// yielded ends a yield.
func (s *share) yielded(now time.Time) {
	if d := BackOff(now.Sub(s.since)); d > 0 && !s.crowded {
		s.backOffEnd = now.Add(d)
	}
	s.since = now
}

// rest follows a sleep.
func (s *share) rest(now time.Time) { s.since = now }

func (s *share) setBusy(busy bool) {
	switch {
	case busy && !s.busy:
		busyLoops.Add(1)
	case !busy && s.busy:
		busyLoops.Add(-1)
	}
	s.busy = busy
}
