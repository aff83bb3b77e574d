package conn

// SwitchTo has the transport handed over once the current callback and the requests and their work have ended.
func (s *Scope) SwitchTo(next *Scope) {
	s.Work().next = next
	s.Hold(HoldSwitch)
	s.Wake()
}

// HandOver gives the transport, with all that it holds, to next. The scope that had it
// closes, which leaves its handles as harmless as any stale ones.
func (t *Transport) HandOver(next *Scope) {
	old := t.scope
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
	next.Open()
}
