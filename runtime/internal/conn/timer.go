package conn

import (
	"fmt"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// The most timers that a scope may have armed. A shared one has those of all its peers.
const (
	maxTimers       = 1 << 16
	maxSharedTimers = 1 << 20
)

var errManyTimers = fmt.Errorf("the connection has too many timers: %w", executor.ErrFull)

// A Timer is a callback of a scope, which lists it while it is armed, for the close.
// Nil does nothing.
type Timer struct {
	timer  executor.Timer
	scope  *Scope
	caller Caller
	index  int32
}

// After runs f after d, as a callback of the running handler.
func (s *Scope) After(d time.Duration, tag Tag, f func() error) *Timer {
	if s.Closing() {
		return nil
	}
	t := &Timer{scope: s}
	t.timer.Fire = func() {
		if t.stillDue() {
			t.forget()
			t.scope.Call(t.caller, f)
		}
	}
	t.Reset(d)
	t.caller = Caller{Tag: tag, origin: s.origin}
	return t
}

// stillDue first lets the transport catch up, which may stop or reset the timer.
func (t *Timer) stillDue() bool {
	transport := t.scope.transport
	return !transport.behind() || transport.Worker.Timers.Survives(&t.timer, transport.catchUp)
}

// Stop cancels the callback, and reports whether it was still to come.
func (t *Timer) Stop() bool {
	if t == nil || !t.timer.Armed() {
		return false
	}
	t.scope.transport.Worker.Timers.Disarm(&t.timer)
	t.forget()
	return true
}

// Reset makes the callback run after d. A timer that was for one request is then for the one in hand.
func (t *Timer) Reset(d time.Duration) {
	if t == nil || t.scope.Closing() {
		return
	}
	l, a := t.scope.transport.Loop, t.scope.arrange()
	l.RefuseStranger()
	if t.scope.Serial != 0 && t.scope.Stale(t.caller.Tag) {
		t.caller.Tag = t.scope.Tag()
	}
	if !t.timer.Armed() {
		if len(a.timers) >= maxTimers && !t.scope.allowsMoreTimers() {
			return
		}
		t.index = int32(len(a.timers))
		a.timers = append(a.timers, t)
	}
	t.scope.transport.Worker.Timers.Arm(&t.timer, executor.Later(l.Clock(), d))
}

// allowsMoreTimers is for a scope that has maxTimers.
func (s *Scope) allowsMoreTimers() bool {
	if s.transport.Site.Shared && len(s.arranged.timers) < maxSharedTimers {
		return true
	}
	s.Report("cannot set a timer", errManyTimers)
	s.Ask(Abort, Tag{}, errManyTimers)
	return false
}

func (t *Timer) forget() {
	a := t.scope.arranged
	last := len(a.timers) - 1
	a.timers[t.index] = a.timers[last]
	a.timers[t.index].index = t.index
	a.timers[last], a.timers = nil, a.timers[:last]
}

// HasTimers reports whether any is armed.
func (s *Scope) HasTimers() bool { return s.arranged != nil && len(s.arranged.timers) > 0 }

func (s *Scope) stopTimers() {
	if i := s.idler(); i != nil {
		s.transport.Worker.Timers.Disarm(&i.timer)
	}
	for s.HasTimers() {
		s.arranged.timers[0].Stop()
	}
}
