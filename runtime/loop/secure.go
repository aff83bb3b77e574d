package loop

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/loopgen/loopgen/runtime/internal/secure"
)

// handshakeRead is small enough that what follows the handshake in one read
// fits any space that the loop reads into.
const handshakeRead = readSize/2 - secure.MaxRecord

// A tunnel is a socket's TLS. Input is decrypted as soon as it is read, and
// output is encrypted in its place when it is flushed, so holds, watermarks and
// closes work as they do without it.
type tunnel struct {
	session  secure.Session // nil until there is something for it to do
	deadline timer
	sealed   int  // the bytes at the front of the output that are encrypted
	stepping bool // the handshake has the session, on its own goroutine
	finished bool // nothing more can be encrypted
}

// SessionOf returns the TLS of a connection whose handshake has succeeded, or
// nil. It is for package looptls.
func SessionOf(c AnyConn) secure.Session {
	if s := c.socket(); s != nil && s.is(established) {
		return s.rare.tunnel.session
	}
	return nil
}

// beginHandshake holds the connection as if it were still connecting. A client
// speaks first, and a server spends nothing until it is spoken to.
func (s *Socket) beginHandshake() {
	t := &tunnel{deadline: timer{fire: func() { s.abort(ErrHandshakeTimeout) }}}
	s.extra().tunnel = t
	s.flags |= secured | handshaking
	s.holds |= holdConnect
	s.loop.timers.arm(&t.deadline, later(s.loop.clock(), s.site.secure.HandshakeTimeout()))
	if s.rare.dialed != "" {
		s.stepHandshake(nil)
	}
}

func (s *Socket) stepHandshake(in []byte) {
	t, l := s.rare.tunnel, s.loop
	if t.session == nil {
		ctx, cancel := context.WithCancel(context.Background())
		s.rare.cancelConnect = cancel
		session, err := s.site.secure.Begin(ctx, s.rare.dialed)
		if err != nil {
			s.report("TLS handshake refused", err)
			s.abort(err)
			return
		}
		t.session = session
	}
	t.stepping = true
	t.session.Handshake(bytes.Clone(in), func(finished bool, err error) {
		l.tell(func() { s.stepped(finished, err) })
	})
}

func (s *Socket) stepped(finished bool, err error) {
	t := s.rare.tunnel
	if t.stepping = false; s.is(ended) {
		return
	}
	s.Buffer()
	s.schedule()
	if s.seal(); err != nil {
		s.report("TLS handshake failed", err)
		s.failHandshake(err)
	} else if finished {
		s.flags |= established
		s.endHandshake()
		if s.opened(); !s.is(closing) {
			s.decrypt(nil, false)
		}
	}
}

// failHandshake still sends the alert, but nothing that the handlers queued.
func (s *Socket) failHandshake(err error) {
	t := s.rare.tunnel
	s.out.b, t.finished = s.out.b[:s.out.head+t.sealed], true
	s.endHandshake()
	s.setCause(err)
	s.close(nil)
}

func (s *Socket) endHandshake() {
	s.flags &^= handshaking
	s.release(holdConnect)
	s.stopConnecting()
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
		s.flags |= eof
		s.failHandshake(io.ErrUnexpectedEOF) // not logged: health checks do this
	}
}

func (s *Socket) decrypt(in []byte, atEOF bool) {
	session, space := s.rare.tunnel.session, s.loop.buffers.reading()
	n, err := session.Open(space, in, atEOF)
	if errors.Is(err, io.EOF) {
		s.flags, err = s.flags|eof, nil
	}
	if session.Pending() {
		s.Buffer()
		s.seal()
		_ = s.Commit(s.out.b) // the limits hold for a peer that draws such replies and reads none
	}
	if s.received(space[:n:n]); err != nil {
		s.abort(err)
	}
}

// seal encrypts the output. During the handshake, the handlers' has to wait.
func (s *Socket) seal() {
	t, memory := s.rare.tunnel, &s.loop.buffers
	if t.session == nil || t.stepping || t.finished {
		return
	}
	front := s.out.b[:s.out.head+t.sealed]
	plain := buffer{b: append(memory.newOutput(), s.out.b[len(front):]...)}
	defer memory.freeOutput(&plain)
	now, waiting := plain.b, []byte(nil)
	if s.is(handshaking) {
		now, waiting = nil, now
	}
	t.finished = s.is(writeClosed) && !s.is(handshaking)
	front, err := t.session.Seal(front, now, t.finished)
	s.out.b, t.sealed = append(front, waiting...), len(front)-s.out.head
	if err != nil {
		s.abort(err)
	}
}

// flushSecure reports whether the kernel has taken all that can be sent now.
func (s *Socket) flushSecure() bool {
	t := s.rare.tunnel
	if s.seal(); t.sealed > 0 && !s.is(ended) {
		t.sealed -= s.write(s.out.bytes()[:t.sealed])
	}
	return t.sealed == 0
}

// owesNotice reports whether the peer has yet to be told that the output is whole.
func (s *Socket) owesNotice() bool {
	return s.is(established) && !s.is(broken) && !s.rare.tunnel.finished
}

// unheard reports whether a client has yet to begin its handshake.
func (s *Socket) unheard() bool {
	return s.is(handshaking) && s.rare.tunnel.session == nil && s.loop.kernel.Unread(int(s.fd)) == 0
}
