package conn

import (
	"errors"
	"os"
	"syscall"

	"github.com/loopgen/loopgen/runtime/internal/buffer"
	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// writesPerFlush takes a head, a file and what follows it.
const writesPerFlush = 3

// Flush implements Channel.
func (s *Stream) Flush() {
	s.answered = s.answered || s.Out.Len() > 0 && s.Stage == Connected
	switch l := s.Layer(); {
	case s.Flow == Broken:
		s.discardOutput()
	case l == nil:
		s.Send(s.Out)
	default:
		l.Flush()
		if s.Stage == Handshaking && l.Unsent() == 0 && s.Out.Len() > 0 {
			return // the rest waits for the handshake, not for the kernel
		}
	}
	s.EndFlush()
	if s.Flow == Blocked && s.held <= SmallHolding && !s.Ended() {
		_ = s.LimitOutput() // which has aborted, if need be
	}
}

// Send writes from out. A short write means that the kernel is full.
func (s *Stream) Send(out *buffer.Output) {
	for i := 0; i < writesPerFlush && out.Len() > 0; i++ {
		offered, n, errno := out.Len(), 0, syscall.Errno(0)
		if out.Contiguous() {
			n, errno = s.Loop.Kernel.Write(s.FD(), out.Front())
		} else {
			offered, n, errno = s.writeSegments(out)
		}
		if errno != 0 {
			if !WouldBlock(errno) {
				s.broke("write", errno)
			}
			return
		}
		out.Advance(n)
		s.wrote = true
		s.NoteSent(n)
		// While backpressure keeps input waiting, a peer that takes its replies is not the silent one.
		if s.scope.HeldBy(HoldPressure) && (s.in.Len() > 0 || s.watched&poll.Readable == 0) {
			s.scope.NoteTraffic(EventReadIdle)
		}
		if n < offered {
			return
		}
	}
}

func (s *Stream) writeSegments(out *buffer.Output) (offered, n int, errno syscall.Errno) {
	if file, offset, left := out.File(); file != nil {
		n, errno = s.writeFile(file, offset)
		return left, n, errno
	}
	parts, offered := s.Worker.Buffers.Parts(out)
	n, errno = s.Loop.Kernel.Writev(s.FD(), parts)
	clear(parts)
	return offered, n, errno
}

// writeFile aborts over a fault of the file, since the peer has been promised its bytes.
func (s *Stream) writeFile(file buffer.File, offset int) (int, syscall.Errno) {
	n, err := file.Send(s.Loop.Kernel, s.FD(), offset)
	if errno, ok := errors.AsType[syscall.Errno](err); ok || err == nil {
		return n, errno
	}
	s.Abort(err)
	return 0, syscall.EAGAIN
}

func (s *Stream) discardOutput() {
	s.Lose(nil).Output += s.losable()
	if s.Out != nil {
		s.Out.Clear()
	}
	if l := s.Layer(); l != nil {
		l.Discard()
	}
}

func (s *Stream) checkWritable() {
	again := s.pressure == refilled
	relieved := s.Relieve()
	if !relieved {
		if s.readsAhead() && s.in.Len() >= s.Site.MaxReadBuffer {
			s.startWatchdog()
		}
		return
	}
	if !s.scope.Closing() && s.Flow != Broken {
		s.stopWatchdog() // since the peer is keeping up
	}
	if again {
		s.CatchUp() // or a handler that fills the output each time would never hear from its peer
	}
	if !s.scope.Writable() {
		return
	}
	s.scope.Emit(EventWritable)
	if s.scope.HeldBy(HoldPressure) {
		s.pressure = refilled
	}
}

// checkError looks for a reset on a stream that is not reading.
func (s *Stream) checkError() {
	if errno := s.Loop.Kernel.Err(s.FD()); errno != 0 {
		s.broke("read", errno)
	}
}

// broke deals with a connection that can no longer be written to. What the peer
// sent before it went is still worth handling: a client that sends and closes at
// once resets the first reply. If it did close in good order, even a held
// connection goes on, for as long as it makes progress.
func (s *Stream) broke(call string, errno syscall.Errno) {
	err := os.NewSyscallError(call, errno)
	s.Lose(err)
	s.discardOutput()
	if s.scope.Closing() || s.input == inputEnded || s.Stage == Handshaking || s.scope.Held() && !s.closedFirst(errno) {
		s.Abort(err)
		return
	}
	s.Flow = Broken
	s.scope.SetCause(err)
	s.startWatchdog()
	if s.scope.Owes() {
		for _, r := range s.scope.work.Open {
			if w, ok := r.Owner.(Waiter); ok {
				w.Wake()
			}
		}
	}
}

// A Waiter is an Owner that may be waiting for EventWritable, which a Broken stream never has.
type Waiter interface{ Wake() }

// closedFirst reports whether the peer may have sent a FIN before its reset.
// Linux says so with EPIPE. The BSDs say ECONNRESET either way, so there it is
// assumed where a reply could have drawn the reset and there is input to lose.
func (s *Stream) closedFirst(errno syscall.Errno) bool {
	return errno == syscall.EPIPE || sys.Sockets.BSD && s.wrote && s.in.Len()+s.Unread() > 0
}
