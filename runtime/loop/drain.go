package loop

// Finish closes the connection once the messages that have arrived are handled,
// no hold is left, and OnWritable has no more to write. A shutdown does that for
// a pipeline that has no OnShutdown.
func (c Conn[Out]) Finish() {
	if !c.s.closed() && !c.s.shared() && !c.s.is(draining) {
		c.s.loop.refuseStranger()
		c.s.drain()
	}
}

func (s *Socket) shutdown(p phase) {
	switch {
	case p == abortAll:
		s.abort(ErrShutdown)
	case p < s.site.drainAt || s.is(closing|warned):
	case s.awaitsClient():
		s.close(ErrShutdown)
	case s.heldBy(holdConnect): // opened and stepped come back here
	default:
		s.flags |= warned
		if !s.emit(EventShutdown) || s.shared() { // no handler can close a shared socket
			s.drain()
		}
	}
}

// drain notes how much input is still to be handled, so that a peer that keeps
// sending cannot put off the close.
func (s *Socket) drain() {
	s.flags |= draining
	if s.is(datagram) {
		s.rare.owed = drainDatagrams
	} else if n := s.loop.kernel.Unread(int(s.fd)); n > 0 {
		s.extra().owed = n
	}
	s.schedule()
}

// drained reports whether all that had arrived before the drain is handled. A
// handler that has paused, or has filled the output, may be in mid-reply, and a
// close would pass that off as a whole one.
func (s *Socket) drained() bool {
	if s.heldBy(holdAwait | holdSwitch | holdBroadcast) {
		return false
	}
	if s.is(datagram) {
		return s.drainedDatagrams()
	}
	if s.heldBy(holdPause) || s.is(unwritable) {
		return false
	}
	unread := s.rare != nil && s.rare.owed > 0 && !s.is(eof)
	return !unread && (!s.is(backlog) || s.in.len() == 0)
}
