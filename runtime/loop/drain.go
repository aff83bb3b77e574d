package loop

import (
	"errors"
	"time"
)

// Finish closes the connection once the messages that have arrived are handled,
// no hold is left, and OnWritable has no more to write. A shutdown does that for
// a pipeline that has no OnShutdown, and the peer's FIN for one with no OnEOF.
func (c Conn[Out]) Finish() {
	if s := c.s; !s.closed() && !s.is(draining) && (!s.shared() || s.is(warned)) {
		s.loop.refuseStranger()
		s.drain()
	}
}

func (s *Socket) shutdown(p phase) {
	switch {
	case p == abortAll:
		s.abortAtTimeout()
	case p < s.site.drainAt || s.is(closing|warned):
	case s.awaitsClient():
		s.close(ErrShutdown)
	case s.heldBy(holdConnect): // opened and stepped come back here
	default:
		s.flags |= warned
		if !s.emit(EventShutdown) {
			s.drain()
		} else if s.shared() && !s.is(draining) {
			s.awaitFinish()
		}
	}
}

// abortAtTimeout also ends a lingering socket. The system could go on sending its
// output, but nobody would know whether that arrived.
func (s *Socket) abortAtTimeout() {
	if s.is(lingering) && !s.is(ended) && s.loop.kernel.Unsent(int(s.fd)) > 1 { // the FIN counts as a byte
		s.flags &^= lingering
	}
	dropped := !s.is(lingering | ended | uncounted)
	s.abort(ErrShutdown)
	if dropped {
		s.site.server.aborted.add(s)
	}
}

var errUnfinished = errors.New("call Finish once no reply is owed, or the shutdown takes its whole timeout")

// finishPoll is how often a UDP listener looks whether a reply can still come.
const finishPoll = 50 * time.Millisecond

// awaitFinish leaves a UDP listener to its OnShutdown for as long as it may owe a
// reply, but not for so long that the clients, which drain next, have no time left.
func (s *Socket) awaitFinish() {
	l, timeout := s.loop, s.site.server.config.ShutdownTimeout
	deadline := later(l.now, timeout-min(time.Second, timeout/2))
	check := new(timer)
	check.fire = func() {
		switch {
		case s.is(draining | closing):
		case !s.mayOweReply():
			s.drain()
		case l.now >= deadline:
			s.report("OnShutdown has left a UDP listener open", errUnfinished)
			s.drain()
		default:
			l.timers.arm(check, min(l.now+finishPoll, deadline))
		}
	}
	check.fire()
}

// mayOweReply reports whether a UDP listener has left a datagram unanswered, or has
// work, a timer or a Ref that could write more.
func (s *Socket) mayOweReply() bool {
	unanswered := s.rare.datagrams.unanswered > 0 && !s.site.oneWay
	return unanswered || s.heldBy(holdAwait) || s.plans != nil && len(s.plans.timers) > 0 || s.refs.has(refTaken)
}

// drain notes how much input is still to be handled, so that a peer that keeps
// sending cannot put off the close.
func (s *Socket) drain() {
	s.flags |= draining
	if s.is(datagram) {
		s.rare.owed = drainDatagrams
	} else if n := s.unread(); n > 0 {
		s.extra().owed = n
	}
	s.schedule()
}

// unread returns the input that waits in the kernel.
func (s *Socket) unread() int {
	if s.is(eof) || s.fd < 0 {
		return 0
	}
	return s.loop.kernel.Unread(int(s.fd))
}

// endDrain closes a socket that has drained.
func (s *Socket) endDrain() {
	switch {
	case !s.tasksDone():
	case !s.is(eof) && (s.is(warned) || s.rare != nil && s.rare.cause != nil):
		s.force(nil)
	default:
		s.close(nil)
	}
}

// drained reports whether all that had arrived before the drain is handled. A
// handler that has paused, or has filled the output, may be in mid-reply, and a
// close would pass that off as a whole one.
func (s *Socket) drained() bool {
	if s.heldBy(holdsOfHandlers | holdSwitch) {
		return false
	}
	if s.is(datagram) {
		return s.drainedDatagrams()
	}
	if s.is(unwritable) {
		return false
	}
	if s.rare != nil && s.rare.owed > 0 && !s.is(eof) || s.is(backlog) && s.in.len() > 0 {
		return false
	}
	// A peer that gets no replies could not tell where a shutdown had cut its input,
	// so that waits for it to pause.
	return !s.is(warned) || s.unread() == 0 || !s.unanswered()
}
