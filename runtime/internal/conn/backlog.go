package conn

// A Backlog is output that a codec has accepted and encodes over several turns. Meanwhile
// the connection is as if its output were full.
type Backlog interface {
	// Resume says that the output has room. It may come again before more is written.
	Resume()
	// Flush has to write all that is left, since no more can be written after it.
	Flush()
}

// SetBacklog begins one, or with nil ends it.
func (s *Scope) SetBacklog(b Backlog) {
	s.Work().unencoded = b
	if b != nil {
		t := s.transport
		if t.pressure == writable {
			t.pressure = unwritable
			t.NoteMoved()
		}
		s.Hold(HoldPressure)
	}
	s.Wake()
}

func (s *Scope) backlog() Backlog {
	if s.work == nil {
		return nil
	}
	return s.work.unencoded
}

func (s *Scope) flushBacklog() {
	b := s.backlog()
	if b == nil {
		return
	}
	s.work.unencoded = nil
	if !s.transport.reset {
		b.Flush()
	}
}
