package loop

import (
	"errors"
	"io"
	"os"

	"github.com/loopgen/loopgen/runtime/internal/secure"
)

// A tunnel is a socket's TLS. Input is decrypted as soon as it is read, and
// output is encrypted in its place when it is flushed, so holds, watermarks and
// closes work as they do without it.
type tunnel struct {
	session  secure.Session // nil until there is something for it to do
	deadline *timer         // of the handshake, while that lasts
	sealed   int            // the bytes at the front of the output that are encrypted
	stepping bool           // the handshake has the session, on its own goroutine
	spoke    bool           // the handlers have sent something, as well as the handshake
	finished bool           // nothing more can be encrypted
}

// SessionOf returns the TLS of a connection whose handshake has succeeded, or
// nil. It is for package looptls.
func SessionOf(c AnyConn) secure.Session {
	if s := c.socket(); s != nil && s.is(established) {
		return s.rare.tunnel.session
	}
	return nil
}

// readSecure reads no more than is sure to fit once it is decrypted. The poller
// cannot see bytes inside the session, so no whole record may stay there.
func (s *Socket) readSecure() {
	memory := &s.loop.buffers
	space := memory.ciphertext()[:len(memory.reading())-secure.MaxRecord]
	if s.is(handshaking) {
		space = space[:handshakeRead]
	}
	n, errno := s.loop.kernel.Read(int(s.fd), space)
	if errno == 0 {
		s.countReceived(n)
	}
	switch {
	case wouldBlock(errno):
	case errno != 0:
		s.abort(os.NewSyscallError("read", errno))
	case !s.is(handshaking):
		s.noteReceived(n)
		s.decrypt(space[:n], n == 0)
	case n > 0:
		s.stepHandshake(space[:n])
	default:
		s.hungUp()
	}
}

func (s *Socket) decrypt(in []byte, atEOF bool) {
	t, space := s.rare.tunnel, s.loop.buffers.reading()
	n, err := t.open(space, in, atEOF)
	switch {
	case err == nil || !errors.Is(err, io.EOF):
	case atEOF && s.in.len() > 0:
		// With no close_notify, a decoder must not take the rest for a whole message.
		s.flags |= eof
		s.conclude(&DecodeError{io.ErrUnexpectedEOF})
		return
	default:
		s.flags, err = s.flags|eof, nil
	}
	if t.session.Pending() {
		s.Buffer()
		s.seal()
		_ = s.Commit(s.out.b) // the limits hold for a peer that draws such replies and reads none
	}
	if s.received(space[:n:n]); err == nil {
		return
	}
	s.report("TLS stream failed", err)
	s.abort(err)
}

// open can run the user's code: a client's session cache.
func (t *tunnel) open(dst, src []byte, atEOF bool) (n int, err error) {
	defer catch(&err)
	return t.session.Open(dst, src, atEOF)
}

// seal encrypts the output. During the handshake, the handlers' has to wait.
func (s *Socket) seal() {
	t, memory := s.rare.tunnel, &s.loop.buffers
	if t.session == nil || t.stepping || t.finished {
		return
	}
	if news := s.is(established) && (s.out.len() > t.sealed || s.is(writeClosed)); !news && !t.session.Pending() {
		return
	}
	plain := buffer{b: memory.newOutput()}
	if t.sealed == 0 { // as usual, and then nothing need be copied
		plain, s.out = s.out, plain
	} else {
		end := s.out.head + t.sealed
		plain.b, s.out.b = append(plain.b, s.out.b[end:]...), s.out.b[:end]
	}
	now, waiting := plain.bytes(), []byte(nil)
	if s.is(handshaking) {
		now, waiting = nil, now
	}
	t.spoke = t.spoke || len(now) > 0
	t.finished = s.is(writeClosed) && !s.is(handshaking)
	notify := t.finished && !s.is(resetPeer) // close_notify would hide the reset that is to follow
	front, err := t.session.Seal(s.out.b, now, notify)
	s.out.b, t.sealed = append(front, waiting...), len(front)-s.out.head
	if memory.freeOutput(&plain); err != nil {
		s.abort(err)
	}
}

// flushSecure reports whether the kernel has taken all that can be sent now.
func (s *Socket) flushSecure() bool {
	t := s.rare.tunnel
	if s.seal(); t.sealed > 0 && !s.is(ended) {
		n := s.write(s.out.bytes()[:t.sealed]) // a failure changes sealed
		t.sealed -= n
	}
	return t.sealed == 0
}

// owesNotice reports whether the peer has yet to be told that the output is whole.
func (s *Socket) owesNotice() bool {
	return s.is(established) && !s.is(broken) && !s.rare.tunnel.finished
}
