package conn

import (
	"errors"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

var (
	errSwitching    = errors.New("loop: the connection is already switching")
	errCannotSwitch = errors.New("loop: only a connection that a listener accepted can switch")
)

// Switch arranges for the transport to go to the scope that build returns, once the
// current callback and any job are over.
func (s *Scope) Switch(build func(*executor.Loop) (*Scope, error)) error {
	switch {
	case s.Closing():
		return executor.ErrClosed
	case s.transport.Site.Shared || s.transport.Site.Client:
		return errCannotSwitch
	case s.HeldBy(HoldSwitch):
		return errSwitching
	}
	next, err := build(s.transport.Loop)
	if err != nil {
		return err
	}
	s.extra().next = next
	s.Hold(HoldSwitch)
	s.Wake()
	return nil
}

// HandOver gives the transport, with all that it holds, to next. The scope that had it
// closes, which leaves its handles as harmless as any stale ones.
func (t *Transport) HandOver(next *Scope) {
	old := t.scope
	old.Keep(-t.kept())
	t.scope, next.transport = next, t
	next.holds, next.writes = old.holds&(HoldPressure|HoldMemory), old.writes
	next.SetCause(old.Cause())
	t.input, t.Backlog = min(t.input, inputAtEOF), true

	old.extra().cause, old.work.next = nil, nil
	old.Close(ErrSwitched)
	old.Settle()
	t.Wake()
	next.Open()
}
