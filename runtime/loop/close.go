package loop

import (
	"math"
	"time"
)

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
	s.gone.Store(true)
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
	}
	s.close(nil)
	s.end()
}

func (s *Socket) end() {
	s.flags |= ended
	s.schedule()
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
		if s.emit(EventShutdown) && !s.shared() { // no handler can close a shared socket
			return
		}
		s.flags |= draining
		if s.is(datagram) {
			s.rare.owed = drainDatagrams
		} else if n := s.loop.kernel.Unread(int(s.fd)); n > 0 {
			s.extra().owed = n
		}
		s.schedule()
	}
}

// windDown takes the next steps towards the end of the connection.
func (s *Socket) windDown() {
	if s.is(draining) && !s.is(closing) && s.drained() {
		s.close(nil)
	}
	if s.is(writeClosed) && s.is(inputEnded) {
		s.close(nil)
	}
	if s.is(closing) && s.hasErrands() {
		s.warnErrands()
	}
	switch {
	case s.is(ended|parting) || !s.is(writeClosed):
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

// drained reports whether all that had arrived before the shutdown is handled.
func (s *Socket) drained() bool {
	if s.heldBy(holdAwait | holdSwitch) {
		return false
	}
	if s.is(datagram) {
		return s.drainedDatagrams()
	}
	unread := s.rare != nil && s.rare.owed > 0 && !s.is(eof)
	return !unread && (!s.is(backlog) || s.in.len() == 0)
}

func (s *Socket) sendFIN() {
	if !s.is(finSent | datagram) {
		s.flags |= finSent
		_ = s.loop.kernel.CloseWrite(int(s.fd)) // fails after a reset, which the poller reports
	}
}

// mustLinger reports whether closing now could destroy output. Input that meets
// a closed socket is answered with a reset, and that discards what the peer has
// not yet received, or on some systems not yet read.
func (s *Socket) mustLinger() bool {
	if linger := s.options().Linger; s.is(eof|broken|datagram) || !s.is(wrote) || linger != nil && *linger == 0 {
		return false
	}
	if s.is(lingering) {
		return true
	}
	kernel := s.loop.kernel
	if s.in.len() > 0 || s.is(established) && s.rare.tunnel.session.MidRecord() || kernel.Unread(int(s.fd)) > 0 {
		s.flags |= midMessage
	}
	return s.is(midMessage) || kernel.Unsent(int(s.fd)) > 0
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
		l.buffers.freeInput(&s.in)
		s.notify()
		if s.rare != nil && s.rare.next != nil {
			s.abandonSwitch()
		}
	}
	if s.is(ended) && !s.is(finished) {
		s.flags |= finished
		l.dismiss(s.token)
		s.countClosed()
		s.site.leave(l)
	}
}

func (s *Socket) notify() {
	var cause error
	if s.rare != nil {
		cause = s.rare.cause
	}
	if p, ok := asPanic(s.event(EventClose, cause)); ok {
		s.report("OnClose panicked", p)
	}
}

func (s *Socket) closeDescriptor() {
	l := s.loop
	l.buffers.freeOutput(&s.out)
	if r := s.rare; r != nil {
		if r.watchdog != nil {
			l.timers.disarm(&r.watchdog.timer)
		}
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

const (
	firstCheck = 2 * time.Millisecond
	lastCheck  = 250 * time.Millisecond
	// lingerQuiet is how long a peer that was still sending must be silent before
	// its socket is closed. It covers a round trip around the world.
	lingerQuiet = 500 * time.Millisecond
)

// A watchdog ends a connection that is on its way out and has stalled. It has
// to poll, since no event says that the kernel's queue has shrunk a little.
type watchdog struct {
	timer
	left         int // bytes still to go at the last progress
	moved, heard time.Duration
	interval     time.Duration
}

func (s *Socket) startWatchdog() {
	r, now := s.extra(), s.loop.now
	if r.watchdog == nil {
		r.watchdog = &watchdog{timer: timer{fire: s.checkProgress}, left: math.MaxInt, moved: now, heard: now, interval: firstCheck}
		s.loop.timers.arm(&r.watchdog.timer, now+firstCheck)
	}
}

func (s *Socket) checkProgress() {
	if s.is(ended) {
		return
	}
	w, l := s.rare.watchdog, s.loop
	left := s.out.len() + l.kernel.Unsent(int(s.fd))
	if s.is(broken) {
		left = s.in.len() + l.kernel.Unread(int(s.fd))
	}
	if left < w.left {
		w.left, w.moved = left, l.now
	}
	deadline := later(w.moved, s.options().CloseTimeout)
	switch {
	case s.is(lingering) && (l.now >= deadline || left == 0 && (!s.is(midMessage) || l.now >= w.heard+lingerQuiet)):
		s.end()
	case l.now >= deadline:
		s.abort(ErrCloseTimeout)
	default:
		w.interval = min(2*w.interval, lastCheck)
		l.timers.arm(&w.timer, min(l.now+w.interval, deadline))
	}
}
