package poll

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// timeSlice is how long Go lets a goroutine run before it preempts it.
	timeSlice = 10 * time.Millisecond
	// maxBackOff bounds how long a share does not yield, so that it soon notices a change.
	maxBackOff = 500 * time.Millisecond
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

// yielded ends a yield. One that took a whole time slice went to a goroutine that
// never waits. That gets its half by preemption, but would get nine tenths if
// it were given a slice for each millisecond of the loop's.
func (s *share) yielded(now time.Time) {
	if away := now.Sub(s.since); away >= timeSlice && !s.crowded {
		s.backOffEnd = now.Add(min(16*away, maxBackOff))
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
