package loop

// setCause keeps the first reason for the close.
func (s *Socket) setCause(err error) {
	if err != nil && s.extra().cause == nil {
		s.rare.cause = err
	}
}

// close stops all callbacks but OnClose, and lets the output go on its way.
func (s *Socket) close(cause error) {
	if s.is(closing) {
		return
	}
	if s.plans != nil && s.plans.farewell != nil && !s.is(writeClosed) {
		s.flags |= parting
	}
	s.flags |= closing | writeClosed
	s.holds |= holdClose
	s.refs.Or(refClosed)
	s.setCause(cause)
	s.stopIdle()
	if s.plans != nil {
		s.stopTimers()
	}
	if s.rare != nil {
		s.cancelJob()
	}
	s.schedule()
}

// abort closes, and discards the output. The peer gets a reset, so that it
// cannot take a stream that was cut short for a whole one.
func (s *Socket) abort(cause error) {
	if s.is(ended) {
		return
	}
	if !s.is(lingering) {
		s.setCause(cause)
		s.flags |= resetPeer
		s.loseAll(cause)
	}
	s.close(nil)
	s.end()
}

func (s *Socket) end() {
	s.flags |= ended
	s.schedule()
}

// windDown takes the next steps towards the end of the connection.
func (s *Socket) windDown() {
	switch {
	case !s.is(draining) || s.is(closing):
	case s.drained():
		s.endDrain()
	case s.is(unwritable) && !s.is(datagram) && !s.heldBy(holdConnect):
		s.startWatchdog()
	}
	if s.is(writeClosed) && s.is(inputEnded) {
		s.close(nil)
	}
	if s.is(closing) && s.hasErrands() {
		s.warnErrands()
	}
	switch {
	case s.is(ended|parting|forced) || !s.is(writeClosed):
	case s.heldBy(holdConnect):
		if s.is(closing) && s.out.len() == 0 {
			s.flags |= ended
		}
	case s.out.len() > 0:
		if s.is(closing) {
			s.startWatchdog()
		}
	case s.owesNotice():
		s.Buffer() // for the flush to put it in
	case !s.is(closing):
		s.sendFIN()
	case !s.mustLinger():
		s.flags |= ended
	case !s.is(lingering):
		s.flags |= lingering
		s.sendFIN()
		s.startWatchdog()
	}
	if s.is(ended | lingering) {
		s.finish()
	}
}

func (s *Socket) sendFIN() {
	if !s.is(finSent | datagram | resetPeer) {
		s.flags |= finSent
		_ = s.loop.kernel.CloseWrite(int(s.fd)) // fails after a reset, which the poller reports
	}
}

// mustLinger reports whether closing now could destroy output. Input that meets
// a closed socket is answered with a reset, and that discards what the peer has
// not yet received, or on some systems not yet read.
func (s *Socket) mustLinger() bool {
	kernel := s.loop.kernel
	switch linger := s.options().Linger; {
	case s.is(broken|datagram) || !s.is(wrote) || linger != nil && *linger == 0:
		return false
	case s.is(resetPeer): // which has to follow the output
		return kernel.Unsent(int(s.fd)) > 0
	case s.is(eof):
		return false
	case s.is(lingering):
		return true
	}
	if s.midInput() || kernel.Unread(int(s.fd)) > 0 {
		s.flags |= midMessage
	}
	return s.is(midMessage) || kernel.Unsent(int(s.fd)) > 0
}

// midInput reports whether input has been read that no codec has taken.
func (s *Socket) midInput() bool {
	return s.in.len() > 0 || s.is(established) && s.rare.tunnel.session.MidRecord()
}

// overheard notes input that came after the close.
func (s *Socket) overheard() {
	s.flags |= midMessage
	if s.rare != nil && s.rare.watchdog != nil {
		s.rare.watchdog.heard = s.loop.now
	}
}

// finish closes the descriptor once it has ended, and runs OnClose once there
// is no work left that could use the handlers. Lingering does not delay OnClose.
func (s *Socket) finish() {
	l := s.loop
	if s.is(ended) {
		s.closeDescriptor()
	}
	if s.heldBy(holdAwait) || s.hasErrands() {
		return
	}
	if !s.is(notified) {
		s.flags |= notified
		s.loseLeftovers()
		l.buffers.freeInput(&s.in)
		s.notify()
		if s.rare != nil && s.rare.next != nil {
			s.abandonSwitch()
		}
	}
	s.reportLoss()
	if s.is(ended) && !s.is(finished) {
		s.flags |= finished
		l.dismiss(s.token)
		s.countClosed()
		if !s.is(uncounted) {
			s.site.leave(l)
		}
	}
}

func (s *Socket) notify() {
	var cause error
	if s.rare != nil {
		cause = s.rare.cause
	}
	s.loop.failedDials = s.failedDials()
	defer func() {
		if s.loop.phase < stopAccepting { // from then on, a dial by way of a task counts too
			s.loop.failedDials = 0
		}
	}()
	if p, ok := asPanic(s.event(EventClose, cause)); ok {
		s.report("OnClose panicked", p)
	}
}

func (s *Socket) closeDescriptor() {
	l := s.loop
	l.buffers.freeOutput(&s.out)
	if s.rare != nil {
		s.stopWatchdog()
		s.stopConnecting()
	}
	if s.fd < 0 {
		return
	}
	fd := int(s.fd)
	s.fd = -1
	if s.shared() { // it may be inherited
		l.poller.Remove(fd)
	} else {
		l.poller.Forget(fd)
	}
	if s.is(resetPeer) {
		l.kernel.Reset(fd)
	} else {
		l.kernel.Close(fd, s.options().Linger)
	}
}
