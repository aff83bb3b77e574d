package loop

import (
	"fmt"
	"io"
	"os"
	"syscall"
)

func wouldBlock(errno syscall.Errno) bool { return errno == syscall.EAGAIN || errno == syscall.EINTR }

// read reads once, so that a firehose gets no more of a turn than the others.
func (s *Socket) read() {
	switch {
	case s.is(datagram):
		s.receive()
		return
	case s.is(handshaking) || s.is(secured) && !s.is(closing):
		s.readSecure()
		return
	}
	space := s.loop.buffers.reading()
	n, errno := s.loop.kernel.Read(int(s.fd), space)
	switch {
	case wouldBlock(errno):
		return
	case errno != 0:
		s.abort(os.NewSyscallError("read", errno))
		return
	case n == 0:
		s.flags |= eof
	}
	s.countReceived(n)
	if s.is(closing) {
		s.overheard()
		return
	}
	s.noteReceived(n)
	s.received(space[:n:n])
}

// noteReceived records n bytes from the kernel.
func (s *Socket) noteReceived(n int) {
	if s.idle != nil && n > 0 {
		s.idle.touch(ReadIdle, s.loop.now)
	}
	if s.is(draining) {
		s.extra().owed -= n
	}
}

// received decodes fresh, which is in the loop's buffer. Under test it is copied,
// so that lent memory is never used again: the next message would cover the
// poison, and could pass for one that was kept.
func (s *Socket) received(fresh []byte) {
	if !s.heldBy(holdStep) {
		s.consume(fresh)
		return
	}
	fresh = append(make([]byte, 0, len(fresh)), fresh...)
	if s.consume(fresh); !s.heldBy(holdAwait) {
		s.loop.spoil(fresh)
	}
}

// consume decodes the leftovers and then fresh, which is in the loop's buffer,
// and keeps what remains.
func (s *Socket) consume(fresh []byte) {
	if s.is(datagram) {
		s.consumeDatagrams()
		return
	}
	memory := &s.loop.buffers
	if s.in.len() > 0 {
		memory.keep(&s.in, fresh)
		s.in.head += s.decode(s.in.bytes())
		if s.heldBy(holdStep) {
			s.in = buffer{b: s.in.bytes()} // as in received
		}
	} else if n := s.decode(fresh); n < len(fresh) || s.heldBy(holdAwait) {
		memory.keep(&s.in, fresh[n:])
		if s.heldBy(holdAwait) {
			memory.lend(n)
		}
	}
	if s.in.b != nil && !s.heldBy(holdAwait) {
		memory.trim(&s.in)
	}
	if s.held() {
		s.flags |= backlog
		return
	}
	s.flags &^= backlog
	if s.is(eof) {
		s.endInput()
	} else if s.in.len() > s.options().MaxReadBuffer {
		s.conclude(&DecodeError{ErrReadOverflow})
	}
}

// decode hands in to the pipeline until that needs more or is held, and returns
// how much it took.
func (s *Socket) decode(in []byte) (n int) {
	for n < len(in) && !s.held() {
		took, interrupted := s.feed(in[n:len(in):len(in)])
		if n += took; took == 0 || !interrupted {
			break
		}
	}
	return n
}

// feed runs the generated decode loop once. If that stops for a reason other
// than a hold or the end of the messages, it is interrupted.
func (s *Socket) feed(in []byte) (n int, interrupted bool) {
	s.loop.running = running{s.token, handling}
	n, err := s.readPipeline(in)
	s.countDecoded()
	if n < 0 || n > len(in) {
		n, err = len(in), &DecodeError{fmt.Errorf("the codec took %d bytes of %d", n, len(in))}
	}
	if n > 0 {
		s.flags |= decoded
	}
	if err != nil {
		if isDecodeError(err) {
			s.flags |= midMessage
			if s.is(datagram) {
				s.countLoss(len(in), 0)
				n = len(in) // there is no telling where the next message begins
			}
		}
		s.conclude(err)
	}
	s.Enter(0)
	s.loop.leaveCallback()
	if !s.heldBy(holdStep) {
		return n, err != nil
	}
	if s.heldBy(holdAwait) {
		s.rare.job.loan = in[:n]
	} else {
		s.loop.spoil(in[:n])
	}
	return n, true
}

func (s *Socket) readPipeline(in []byte) (n int, err error) {
	n = len(in) // what a panic leaves, since nothing after it can be trusted
	defer catch(&err)
	s.loop.enter(s.site)
	return s.pipeline.Read(in)
}

// endInput follows the last message.
func (s *Socket) endInput() {
	if s.is(inputEnded) {
		return
	}
	s.flags |= inputEnded
	switch {
	case s.is(broken):
		s.abort(nil)
	case s.in.len() > 0:
		s.conclude(&DecodeError{io.ErrUnexpectedEOF})
	case !s.emit(EventEOF):
		s.drain()
	}
}
