package loop

import (
	"bytes"
	"context"
	"io"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/secure"
)

// handshakeRead is small enough that what follows the handshake in one read
// fits any space that the loop reads into.
const handshakeRead = readSize/2 - secure.MaxRecord

// handshakeRecheck is how soon an overdue handshake is looked at again, if the
// delay was the server's.
const handshakeRecheck = 100 * time.Millisecond

// A lobby is the pipeline of an accepted connection until its handshake has
// succeeded. Health checks and scanners thus cost no handlers, and no handler
// sees the close of a connection that it did not see open.
type lobby struct{ listener *listener }

func (lobby) Read([]byte) (int, error) { return 0, nil }
func (lobby) Event(Event, error) error { return ErrNoHandler }

// beginHandshake holds the connection as if it were still connecting. A client
// speaks first, and a server spends nothing until it is spoken to.
func (s *Socket) beginHandshake() {
	t := &tunnel{deadline: &timer{fire: s.checkHandshake}}
	s.extra().tunnel = t
	s.flags |= secured | handshaking
	s.holds |= holdConnect
	s.timeHandshake(s.site.secure.HandshakeTimeout())
	if s.site.dials() {
		s.stepHandshake(nil)
	}
}

func (s *Socket) timeHandshake(d time.Duration) {
	s.loop.timers.arm(s.rare.tunnel.deadline, later(s.loop.clock(), d))
}

// checkHandshake ends an overdue handshake if that is down to the peer, or to a
// callback that has blocked for the whole timeout.
func (s *Socket) checkHandshake() {
	t, l := s.rare.tunnel, s.loop
	var excused bool
	if t.stepping {
		stalled := l.now-t.deadline.when > handshakeRecheck // and the callback perhaps with the loop
		excused = stalled || t.session.Blocked() < s.site.secure.HandshakeTimeout()
	} else {
		excused = l.kernel.Unread(int(s.fd)) > 0
	}
	if excused {
		s.timeHandshake(handshakeRecheck)
	} else {
		s.refuseHandshake(ErrHandshakeTimeout)
	}
}

func (s *Socket) stepHandshake(in []byte) {
	t, l := s.rare.tunnel, s.loop
	if t.session == nil {
		ctx, cancel := context.WithCancel(context.Background())
		s.rare.cancelConnect = cancel
		ends := secure.Ends{Local: s.local, Remote: s.remoteAddr(sender{})}
		if to := s.rare.dialed; to != nil {
			ends.Dialed = to.address
		}
		session, err := s.site.secure.Begin(ctx, ends)
		if err != nil {
			s.refuseHandshake(err)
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
	if s.rare.tunnel.stepping = false; s.is(ended) {
		return
	}
	s.Buffer()
	s.schedule()
	answered := s.rare.tunnel.session.Pending()
	s.seal()
	switch {
	case err != nil:
		s.report("TLS handshake failed", err)
		s.flags |= midMessage // a reset would overtake the alert
		s.failHandshake(err)
	case finished:
		s.establish()
	case answered: // the peer's time starts again, once it has the answer
		s.flush()
		s.timeHandshake(s.site.secure.HandshakeTimeout())
		s.shutdown(s.loop.phase)
	default:
		s.shutdown(s.loop.phase)
	}
}

// establish gives the connection to its handlers, and them what came in with
// the end of the handshake.
func (s *Socket) establish() {
	s.flags |= established
	s.endHandshake()
	if waiting, ok := s.pipeline.(lobby); !ok {
		s.opened()
	} else if !s.is(closing) {
		next, err := waiting.listener.build(s.loop)
		if err != nil {
			s.report("constructor failed", err)
			s.abort(err)
			return
		}
		s.rare.next = next
		s.switchOver()
		s = next
	}
	if !s.is(closing) {
		s.decrypt(nil, false)
	}
}

func (s *Socket) refuseHandshake(err error) {
	s.report("TLS handshake failed", err)
	s.abort(err)
}

// hungUp is not logged on a listener, because health checks do it.
func (s *Socket) hungUp() {
	if s.site.dials() {
		s.refuseHandshake(io.ErrUnexpectedEOF)
		return
	}
	s.flags |= eof
	s.failHandshake(io.ErrUnexpectedEOF)
}

// failHandshake still sends the alert. If the handlers have queued output, which
// must not follow it, a reset does.
func (s *Socket) failHandshake(err error) {
	s.setCause(err)
	s.rare.tunnel.finished = true
	if s.out.len() > s.rare.tunnel.sealed {
		s.flush()
		s.abort(err)
		return
	}
	s.endHandshake()
	s.close(nil)
}

func (s *Socket) endHandshake() {
	s.flags &^= handshaking
	s.release(holdConnect)
	s.stopConnecting()
}

// stepping reports whether the handshake is at work on its own goroutine.
func (s *Socket) stepping() bool { return s.is(handshaking) && s.rare.tunnel.stepping }

// awaitsClient reports whether an accepted connection's handshake has used all
// that has arrived. To a shutdown that connection is as idle as any.
func (s *Socket) awaitsClient() bool {
	return s.is(handshaking) && !s.stepping() && !s.site.dials() && s.loop.kernel.Unread(int(s.fd)) == 0
}
