package meter

import (
	"time"

	"github.com/loopgen/loopgen/runtime/internal/calls"
)

// CallBounds are the upper bounds of the buckets of a pool's answered calls.
var CallBounds = [...]time.Duration{
	100 * time.Microsecond, 300 * time.Microsecond, time.Millisecond, 3 * time.Millisecond, 10 * time.Millisecond, 30 * time.Millisecond,
	100 * time.Millisecond, 300 * time.Millisecond, time.Second, 3 * time.Second, 10 * time.Second,
}

// callTimes are how long a site's answered calls took.
type callTimes struct {
	buckets [len(CallBounds) + 1]counter
	total   counter // in microseconds, since many calls wait at once and nanoseconds would overflow
}

var _ calls.Meter = (*Site)(nil)

// CallEnded implements calls.Meter.
func (s *Site) CallEnded(r calls.Result, took time.Duration) {
	switch r {
	case calls.TimedOut:
		s.Add(CallsTimedOut, 1)
	case calls.Refused:
		s.Add(CallsRefused, 1)
	case calls.Failed:
		s.Add(CallsFailed, 1)
	case calls.Answered:
		i := 0
		for i < len(CallBounds) && took > CallBounds[i] {
			i++
		}
		s.loop.add(&s.times.buckets[i], 1)
		s.loop.add(&s.times.total, took.Microseconds())
	}
}

// SetWaiting implements calls.Meter.
func (s *Site) SetWaiting(n int) { s.waiting = int64(n) }

func (s *Site) publishWaiting() {
	if published := &s.counts[CallsWaiting].total; published.Load() != s.waiting {
		published.Store(s.waiting)
	}
}

// Reconnected implements calls.Meter.
func (s *Site) Reconnected() { s.Add(Reconnects, 1) }

// ReplyIgnored implements calls.Meter.
func (s *Site) ReplyIgnored() { s.Add(RepliesIgnored, 1) }

// CallTimes returns the seconds that the answered calls took, and their number in each bucket.
func (s *Site) CallTimes() (seconds float64, counts [len(CallBounds) + 1]int64) {
	for i := range counts {
		counts[i] = s.times.buckets[i].total.Load()
	}
	return float64(s.times.total.total.Load()) / 1e6, counts
}
