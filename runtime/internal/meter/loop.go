package meter

import (
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// padding keeps what one loop writes off the cache lines of another.
type padding [64]byte

type counter struct {
	pending int64 // the loop's own
	total   atomic.Int64
}

// TurnBounds are the upper bounds of the buckets of turns, but for the last.
var TurnBounds = [...]time.Duration{100 * time.Microsecond, time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond, time.Second}

// A Loop is the figures of one event loop. Only that loop calls Begin and End; any
// goroutine may call the rest.
type Loop struct {
	Name, Group string
	Index       int
	Sites       []*Site // one for each endpoint

	inner   *executor.Loop
	server  *Server
	changed []*counter
	began   atomic.Int64 // the turn, plus one; 0 between turns
	busy    atomic.Int64
	turns   [len(TurnBounds) + 1]atomic.Int64
	_       padding
}

// Connections returns how many the loop has.
func (l *Loop) Connections() int { return int(l.inner.Connections.Load()) }

// Tasks counts those that are waiting, and those refused so far.
func (l *Loop) Tasks() (pending int, rejected int64) { return l.inner.TaskStats() }

func (l *Loop) add(c *counter, n int64) {
	if c.pending == 0 {
		l.changed = append(l.changed, c)
	}
	c.pending += n
}

// Begin starts a turn.
func (l *Loop) Begin(now time.Duration) {
	l.began.Store(int64(now) + 1)
	if s := l.server; s.dozing.Load() && s.dozing.Swap(false) {
		s.alarm <- struct{}{} // there is room: each Doze takes the value that it causes
	}
}

// End publishes the turn. One that was only a poll does not count as work.
func (l *Loop) End(took time.Duration, worked bool) {
	for _, s := range l.Sites {
		s.takeTraffic()
		s.publishWaiting()
	}
	for _, c := range l.changed {
		c.total.Add(c.pending)
		c.pending = 0
	}
	l.changed = l.changed[:0]
	l.began.Store(0)
	if !worked {
		return
	}
	i := 0
	for i < len(TurnBounds) && took > TurnBounds[i] {
		i++
	}
	l.busy.Add(int64(took))
	l.turns[i].Add(1)
}

// Turns returns the time that the finished turns took, and their number in each bucket.
func (l *Loop) Turns() (busy time.Duration, counts [len(TurnBounds) + 1]int64) {
	for i := range counts {
		counts[i] = l.turns[i].Load()
	}
	return time.Duration(l.busy.Load()), counts
}

// Lag returns how long the present turn has taken, or 0 between turns.
func (l *Loop) Lag() time.Duration {
	if began := l.began.Load(); began != 0 {
		return l.inner.Clock() - time.Duration(began-1)
	}
	return 0
}

// A Position stays the same for as long as a loop makes no progress.
type Position struct {
	began int64
	step  uint64
}

// Position returns where the loop is.
func (l *Loop) Position() Position { return Position{l.began.Load(), l.inner.Step.Load()} }

// InTurn is false while the loop waits for its poller.
func (p Position) InTurn() bool { return p.began != 0 }

// Blame returns the endpoint that a loop had entered last, or nil for a task. For one of
// another server on the same loop, it returns nil and true.
func (s *Server) Blame(p Position) (e *Endpoint, foreign bool) {
	site := uint32(p.step)
	for i := range s.Endpoints {
		if s.Endpoints[i].site.ID == site {
			return &s.Endpoints[i], false
		}
	}
	return nil, site != 0
}
