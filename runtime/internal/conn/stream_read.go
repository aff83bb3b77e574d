package conn

import (
	"io"
	"os"
)

func (s *Stream) wantsInput() bool {
	if s.scope.holds == 0 {
		return s.input == inputOpen && !s.Undecoded
	}
	return s.readsWhileHeld()
}

func (s *Stream) readsWhileHeld() bool {
	if s.Stage == Handshaking {
		return !s.layerIs(LayerBusy)
	}
	return s.input == inputOpen && (s.scope.Closing() || s.readsAhead() && s.in.Len() < s.Site.MaxReadBuffer) // the first to discard it
}

// readsAhead reports whether the peer may be one that reads no reply until it has
// written all its requests, for which a pause would be a deadlock. A drain takes only what
// had arrived.
func (s *Stream) readsAhead() bool {
	return s.Site.ReadAhead && s.scope.holds == HoldPressure && (!s.scope.Draining() || s.extras != nil && s.extras.toDrain > 0)
}

// read reads once, so that a firehose gets no more of a turn than the others.
func (s *Stream) read() {
	closing := s.scope.Closing()
	if s.held > 0 && !closing && s.Stage == Connected && s.awaitMemory() { // a handshake is what frees its memory
		return
	}
	if l := s.Layer(); l != nil && (!closing || s.Stage == Handshaking) {
		l.Read()
		return
	}
	fresh, ok := s.Receive(s.Worker.Buffers.Reading())
	if !ok {
		return
	}
	if len(fresh) == 0 {
		s.NoteEOF()
	}
	if closing {
		s.MidMessage = true
	} else {
		s.Consume(fresh)
	}
}

// Receive reads once into space, and reports whether it got anything. No bytes is a FIN.
func (s *Stream) Receive(space []byte) (fresh []byte, ok bool) {
	if most := s.Worker.allowance(); most < len(space) && !s.hasPass() && !s.Site.Pooled {
		space = space[:most]
	}
	n, errno := s.Loop.Kernel.Read(s.FD(), space)
	if errno != 0 {
		if !WouldBlock(errno) {
			s.Abort(os.NewSyscallError("read", errno))
		}
		return nil, false
	}
	s.BytesIn += n
	if n > 0 {
		s.scope.NoteTraffic(EventReadIdle)
	}
	if s.Flow != Blocked { // or else the peer is to be judged by what it takes
		s.NoteMoved()
	}
	if s.extras != nil {
		s.extras.toDrain -= n
	}
	return space[:n:n], true
}

// NoteEOF records that no input follows what has been read.
func (s *Stream) NoteEOF() {
	s.input = max(s.input, inputAtEOF)
	s.noteHangup()
}

// Leftovers returns the input that has been read, and that no codec has taken.
func (t *Transport) Leftovers() int { return t.in.Len() }

// Unread returns the input that waits in the kernel.
func (t *Transport) Unread() int {
	if t.input != inputOpen || t.fd < 0 {
		return 0
	}
	return t.Loop.Kernel.Unread(t.FD())
}

// CatchUp implements Channel.
func (s *Stream) CatchUp() {
	if s.Undecoded && !s.scope.Held() {
		s.Consume(nil)
	}
	if s.wantsInput() && !s.Ended() {
		s.read()
	}
}

// Consume decodes the leftovers and then fresh, which is in the loop's block, and
// keeps what remains. A job may have its message in either.
func (s *Stream) Consume(fresh []byte) {
	memory := &s.Worker.Buffers
	if s.extras != nil {
		s.returnLoan()
	}
	if s.in.Len() > 0 {
		s.in = memory.Append(s.in, fresh, s.Site.MaxReadBuffer)
		s.in.Advance(s.decode(s.in.Bytes()))
	} else if n := s.decode(fresh); n < len(fresh) || s.scope.HeldBy(HoldAwait) {
		s.in = memory.Append(s.in, fresh[n:], s.Site.MaxReadBuffer)
		if n > 0 && s.scope.HeldBy(HoldAwait) {
			s.extra().loan = memory.Lend(n)
			s.Worker.publish()
		}
	}
	if s.in != nil && !s.scope.HeldBy(HoldAwait) {
		s.in = memory.Trim(s.in)
	}
	s.Undecoded = s.scope.Held()
	switch {
	case s.Undecoded:
	case s.input == inputAtEOF:
		s.endInput()
	case s.in.Len() > s.Site.MaxReadBuffer:
		s.scope.Refuse(ErrReadOverflow)
	}
}

// decode hands in to the pipeline until that needs more or is held, and returns
// how much it took, and whether the codec refused some.
func (t *Transport) decode(in []byte) (n int, refused bool) {
	for n < len(in) && !t.scope.Held() {
		took, err := t.scope.Feed(in[n:len(in):len(in)])
		n += took
		refused = refused || IsDecodeError(err)
		if took == 0 || err == nil {
			break
		}
	}
	return n, refused
}

func (s *Stream) decode(in []byte) int {
	n, refused := s.Transport.decode(in)
	s.MidMessage = s.MidMessage || refused
	return n
}

// endInput follows the last message.
func (s *Stream) endInput() {
	s.input = inputEnded
	switch {
	case s.Flow == Broken:
		s.Abort(nil)
	case s.in.Len() > 0:
		s.scope.Refuse(io.ErrUnexpectedEOF)
	default:
		handled := s.scope.Emit(EventEOF)
		if !handled {
			s.scope.Drain()
		}
	}
}
