package conn

// SwitchTo has the transport handed over once the current callback and any job have ended.
func (s *Scope) SwitchTo(next *Scope) {
	s.extra().next = next
	s.Hold(HoldSwitch)
	s.Wake()
}

// HandOver gives the transport, with all that it holds, to next. The scope that had it
// closes, which leaves its handles as harmless as any stale ones.
func (t *Transport) HandOver(next *Scope) {
	old := t.scope
	t.scope, next.transport = next, t
	next.holds, next.writes = old.holds&(HoldPressure|HoldMemory), old.writes
	next.SetCause(old.Cause())
	if t.Flow != Broken {
		t.stopWatchdog() // of the old scope's drain
	}
	t.input, t.Undecoded = min(t.input, inputAtEOF), true

	w := old.extra()
	w.cause, w.next = nil, nil
	old.Close(ErrSwitched)
	old.Settle()
	t.Wake()
	next.Open()
}
