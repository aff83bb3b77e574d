package poll

import (
	"runtime"
	"testing"
	"time"
)

var epoch = time.Unix(1e9, 0)

// newShares makes n loops that have just slept, in a process with the given Ps.
func newShares(t *testing.T, n, procs int) []share {
	before, shares := runtime.GOMAXPROCS(procs), make([]share, n)
	for i := range shares {
		shares[i].rest(epoch)
	}
	t.Cleanup(func() {
		runtime.GOMAXPROCS(before)
		for i := range shares {
			shares[i].setBusy(false)
		}
	})
	return shares
}

func TestYieldIsDueOnlyWithNoSpareP(t *testing.T) {
	loops := newShares(t, 2, 2)
	first, second := &loops[0], &loops[1]
	at := func(turn time.Duration) time.Time { return epoch.Add(2 * turn * yieldEvery) }
	if first.due(at(1)) {
		t.Error("one busy loop yields, though a P is spare")
	}
	if !second.due(at(1)) || !first.due(at(2)) {
		t.Error("two busy loops keep both Ps")
	}
	if first.due(at(2).Add(yieldEvery)) {
		t.Error("a loop yields twice in one period")
	}
	if second.setBusy(false); first.due(at(3)) {
		t.Error("a loop yields, though the other has gone to sleep")
	}
}

func TestABackOffFollowsALostTimeSlice(t *testing.T) {
	for name, c := range map[string]struct {
		loops         int
		away, backOff time.Duration
	}{
		"a short yield":      {1, timeSlice / 2, 0},
		"a time slice":       {1, timeSlice, 16 * timeSlice},
		"a stopped process":  {1, time.Hour, maxBackOff},
		"more loops than Ps": {2, timeSlice, 0},
	} {
		t.Run(name, func(t *testing.T) {
			loops, now := newShares(t, c.loops, 1), epoch.Add(time.Second)
			for i := range loops {
				loops[i].setBusy(true)
			}
			s := &loops[0]
			s.due(now)
			now = now.Add(c.away)
			s.yielded(now)
			if s.due(now.Add(c.backOff)) {
				t.Errorf("it yields within %v", c.backOff)
			}
			if !s.due(now.Add(c.backOff + 2*yieldEvery)) {
				t.Errorf("it does not yield after %v", c.backOff)
			}
		})
	}
}
