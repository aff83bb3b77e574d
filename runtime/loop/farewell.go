package loop

// SetFarewell is for a codec whose protocol ends with a message of its own. When
// the connection closes, other than by an abort or after CloseWrite, f appends that
// message to the output, as an encoder does. The socket then lingers for an answer,
// which it discards. On UDP it does nothing.
func (c Conn[Out]) SetFarewell(f func(dst []byte, cause error) []byte) {
	if !c.s.closed() && !c.s.shared() {
		c.s.plan().farewell = f
	}
}

func (s *Socket) sayFarewell() {
	owed := s.is(parting) && !s.is(ended)
	s.flags &^= parting
	if !owed {
		return
	}
	err := try(func() error {
		if b := s.plans.farewell(s.Buffer(), s.extra().cause); len(b) > len(s.out.b) {
			s.out.b = b
			s.flags = s.flags&^forced | midMessage // the peer is told in its own protocol
		}
		return nil
	})
	if err != nil {
		s.report("farewell panicked", err)
	}
}
