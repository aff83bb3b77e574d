package conn

// SwitchTo has the transport handed over once the current callback and the requests and their work have ended.
func (s *Scope) SwitchTo(next *Scope) {
	s.Precede(next)
	s.Hold(HoldSwitch)
	s.Wake()
}

// SwitchNow hands over a stream at once, from a task. Work that is running goes on, and the OnClose of s waits for it.
func (s *Scope) SwitchNow(next *Scope) { s.transport.channel.(*Stream).HandOver(next) }

// Precede has next closed with s, unless the transport is handed over first.
func (s *Scope) Precede(next *Scope) { s.Work().next = next }

// Bequeath follows SwitchTo. It leaves the next scope's codec what a handshake has agreed for it.
func (s *Scope) Bequeath(v any) { s.work.next.Work().bequest = v }

// Bequest returns what the scope before has left, or nil.
func (s *Scope) Bequest() any {
	if s == nil || s.work == nil {
		return nil
	}
	return s.work.bequest
}

// A Gate is a Pipeline with no handlers, whose scope is not opened. It has a stream
// between two scopes that have some.
type Gate interface{ Begin(*Stream) }

// HandOver gives the transport, with all that it holds, to next. The scope that had it
// closes, which leaves its handles as harmless as any stale ones.
func (s *Stream) HandOver(next *Scope) {
	t, old := &s.Transport, s.scope
	t.scope, next.transport = next, t
	next.holds = old.holds & (HoldPressure | HoldMemory)
	if old.WritesShut() {
		next.writes = writesShut
	}
	next.SetCause(old.Cause())
	if t.Flow != Broken {
		t.stopWatchdog() // of the old scope's drain
	}
	t.input, t.Undecoded = min(t.input, inputAtEOF), true

	w := old.Work()
	w.cause, w.next = nil, nil
	old.Close(ErrSwitched)
	old.Settle()
	t.Wake()
	if gate, ok := next.pipeline.(Gate); ok {
		gate.Begin(s)
		s.Shutdown(s.Worker.Phase)
		return
	}
	next.Open()
}

// TakeLeftovers removes and returns the input that no codec has taken.
func (s *Stream) TakeLeftovers() (in []byte) {
	if s.in != nil {
		in = append(in, s.in.Bytes()...)
		s.in.Advance(len(in))
	}
	s.dropInput()
	return in
}
