package loop

import (
	"os"
	"runtime"
	"syscall"
)

// Buffer returns the output so far, for an encoder to append to. It is for
// generated code.
func (s *Socket) Buffer() []byte {
	if s.out.b == nil {
		s.beginOutput()
	}
	return s.out.b
}

// beginOutput is the only place that has to make the socket due: until the
// buffer is given back, a flush is either due or waiting for the poller.
func (s *Socket) beginOutput() {
	s.loop.refuseStranger()
	s.out.b = s.loop.buffers.newOutput()
	s.schedule()
}

// Commit queues b, which is Buffer with one more message. It is for generated
// code.
func (s *Socket) Commit(b []byte) error {
	if len(b) > int(s.room) {
		return s.commitLarge(b)
	}
	s.out.b = b
	return nil
}

func (s *Socket) commitLarge(b []byte) error {
	if s.is(datagram) {
		if err := s.rare.datagrams.queue(len(b)-len(s.out.b), s.out.len() > s.options().MaxWriteBuffer); err != nil {
			return err
		}
	}
	s.out.b = b
	switch o := s.options(); {
	case s.out.len() > o.MaxWriteBuffer && !s.is(datagram):
		s.abort(ErrWriteOverflow)
		return ErrWriteOverflow
	case s.out.len() > o.HighWatermark:
		s.flags |= unwritable
		if o.PauseOnUnwritable {
			s.holds |= holdPressure
		}
	}
	return nil
}

// flush writes once: a short write means that the kernel is full.
func (s *Socket) flush() {
	head := s.out.head
	switch {
	case s.is(datagram):
		s.flushDatagrams()
	case s.is(broken):
		s.discardOutput()
	case s.is(secured):
		if s.flushSecure() && s.out.len() > 0 {
			return // the rest waits for the handshake, not for the kernel
		}
	case s.out.len() > 0:
		s.write(s.out.bytes())
	}
	if s.out.len() == 0 {
		s.loop.buffers.freeOutput(&s.out)
		if s.rare != nil {
			s.rare.blockedAt = 0
		}
		return
	}
	s.flags |= blocked
	if r := s.extra(); s.out.head != head || r.blockedAt == 0 {
		r.blockedAt = s.loop.now + 1 // which is not 0 on a clock that has not moved
	}
	s.out.compact()
}

func (s *Socket) discardOutput() {
	s.lose(nil).output += s.out.len()
	s.out.head = len(s.out.b)
	if s.is(secured) {
		s.rare.tunnel.sealed = 0
	}
}

// write sends b, the front of the output, and returns how much of it went.
func (s *Socket) write(b []byte) int {
	n, errno := s.loop.kernel.Write(int(s.fd), b)
	if errno != 0 {
		if !wouldBlock(errno) {
			s.broke("write", errno)
		}
		return 0
	}
	s.out.head += n
	s.countSent(n)
	s.flags |= wrote
	if s.idle != nil {
		s.noteSent()
	}
	return n
}

func (s *Socket) checkWritable() {
	if n := s.out.len(); n > 0 && n >= s.options().LowWatermark {
		return
	}
	s.flags &^= unwritable
	s.release(holdPressure)
	if !s.is(closing | broken) {
		s.stopWatchdog() // of a drain, whose peer is keeping up
	}
	if s.is(refilled) {
		// A handler that fills the output each time would never hear from its peer again.
		s.flags &^= refilled
		s.catchUp()
	}
	if s.is(unwritable | writeClosed | broken) {
		return
	}
	if s.emit(EventWritable); s.heldBy(holdPressure) && !s.is(datagram) {
		s.flags |= refilled
	}
}

// checkError looks for a reset on a socket that is not reading.
func (s *Socket) checkError() {
	switch errno := s.loop.kernel.Err(int(s.fd)); {
	case errno == 0:
	case s.is(datagram):
		s.datagramFailed("recv", errno)
	default:
		s.broke("read", errno)
	}
}

// broke deals with a connection that can no longer be written to. What the peer
// sent before it went is still worth handling: a client that sends and closes at
// once resets the first reply. If it did close in good order, even a held
// connection goes on, for as long as it makes progress.
func (s *Socket) broke(call string, errno syscall.Errno) {
	err := os.NewSyscallError(call, errno)
	s.lose(err)
	s.discardOutput()
	s.flags &^= blocked
	if s.is(closing|inputEnded|handshaking) || s.held() && !s.closedFirst(errno) {
		s.abort(err)
		return
	}
	s.flags |= broken
	s.setCause(err)
	s.startWatchdog()
}

// closedFirst reports whether the peer may have sent a FIN before its reset.
// Linux says so with EPIPE. The BSDs say ECONNRESET either way, so there it is
// assumed where a reply could have drawn the reset and there is input to lose.
func (s *Socket) closedFirst(errno syscall.Errno) bool {
	return errno == syscall.EPIPE ||
		runtime.GOOS != "linux" && s.is(wrote) && s.in.len()+s.loop.kernel.Unread(int(s.fd)) > 0
}
