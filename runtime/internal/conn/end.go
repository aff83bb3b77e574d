package conn

// An Ending is a handler's wish to end its connection, which the Channel grants.
type Ending uint8

// The endings are named after the methods of loop.Conn.
const (
	CloseWrite Ending = iota
	Finish
	Close
	Abort
)

// Ask passes on an ending that could still change something.
func (s *Scope) Ask(r Ending, by Tag, cause error) {
	if !s.Attached() || s.transport.life != live || s.Closing() && r != Abort {
		return
	}
	s.transport.Loop.RefuseStranger()
	if r == Close || r == CloseWrite {
		s.endInTurn(by, cause, func() { s.transport.channel.Grant(r, cause) })
		return
	}
	s.transport.channel.Grant(r, cause)
}

// Grant implements Channel.
func (t *Transport) Grant(r Ending, cause error) {
	switch s := t.scope; {
	case r == CloseWrite:
		s.flushBacklog()
		s.SetFarewell(nil)
		s.writes = writesShut
		s.SignalRoom()
		t.Wake()
	case r == Finish && !s.Draining():
		s.Drain()
	case r == Close:
		s.Close(cause)
	case r == Abort:
		t.channel.Abort(cause)
	}
}

// Abandon is the part of an Abort that every channel has, and returns the loss for it
// to complete. The peer gets a reset, so that it cannot take a stream that was cut short
// for a whole one.
func (t *Transport) Abandon(cause error) *Loss {
	t.scope.SetCause(cause)
	t.reset = true
	lost := t.Lose(cause)
	lost.Output += t.losable()
	lost.work = lost.work || t.scope.Unfinished() || t.scope.Working()
	t.scope.Close(nil)
	t.End()
	return lost
}

// Resetting reports whether the close is to end in a reset.
func (t *Transport) Resetting() bool { return t.reset }

// End has the descriptor closed.
func (t *Transport) End() {
	t.life = max(t.life, ending)
	t.Wake()
}

// AbortAtTimeout ends a connection that has outlasted a shutdown.
func (t *Transport) AbortAtTimeout() {
	dropped := t.life == live && t.Stage != Undialed
	t.channel.Abort(ErrShutdown)
	if dropped {
		t.Site.Aborted.add(t)
	}
}

// EndNow is End from within a Settle.
func (t *Transport) EndNow() {
	t.life = max(t.life, ending)
	t.retire()
}

// retire follows the end, or the start of lingering, which does not delay OnClose.
func (t *Transport) retire() {
	if t.life == ending {
		t.CloseDescriptor()
	}
	if t.scope.Working() {
		return
	}
	t.dropInput()
	t.scope.Settle()
	t.reportLoss()
	if t.life != ending {
		return
	}
	t.life = gone
	if t.token >= 0 {
		t.Loop.Deregister(t.token)
	}
	if t.fd == carriedFD {
		return
	}
	if t.Meter != nil {
		t.Meter.Closed(t, t.scope.Cause())
	}
	if t.Stage != Undialed {
		t.Leave()
	}
}

func (t *Transport) dropInput() {
	if t.extras != nil && t.extras.loss != nil {
		t.extras.loss.Input += t.in.Len()
	}
	t.Worker.Buffers.FreeInput(t.in)
	t.in = nil
	t.returnLoan()
}

// CloseDescriptor is the part of EndNow that calls no handler. It is harmless twice.
func (t *Transport) CloseDescriptor() {
	t.freeOutput()
	t.stopWatchdog()
	if l := t.Layer(); l != nil {
		l.Close()
	}
	if t.fd < 0 {
		return
	}
	fd := t.FD()
	t.fd = -1
	if t.Site.Shared { // it may be inherited
		t.Loop.Poller.Remove(fd)
	} else {
		t.Loop.Poller.Forget(fd)
	}
	if t.reset {
		t.Loop.Kernel.Reset(fd)
	} else {
		t.Loop.Kernel.Close(fd, t.Site.Linger)
	}
}
