package secure

import (
	"errors"
	"fmt"

	"github.com/loopgen/loopgen/runtime/internal/conn"
)

var (
	errWritesShut = errors.New("loop: TLS cannot begin after CloseWrite")
	errEarlyInput = fmt.Errorf("loop: more than %d KiB was sent behind the request for TLS", handshakeRead>>10)
	errEarlyEnd   = errors.New("loop: the peer finished a TLS handshake that it had not been sent")
)

// A gate has a stream from the old handlers' close until its handshake has succeeded. Since
// no handlers have the stream meanwhile, all of its output is the old ones', and all
// of its input is the handshake's.
type gate struct {
	noHandlers
	provider Provider
	next     *conn.Scope
}

func (sec security) Before(next *conn.Scope) *conn.Scope {
	scope := new(conn.Scope).Bind(&gate{provider: sec.provider, next: next})
	scope.Precede(next)
	return scope
}

// Begin gives the handshake the input that has been read. That may be a ClientHello, which
// MySQL's clients send without waiting. Anything else fails it, so plain text is never
// taken for a part of the session (RFC 3207, section 4.2).
func (g *gate) Begin(s *conn.Stream) {
	switch {
	case s.Flow == conn.Broken:
		s.Abort(nil)
		return
	case s.Scope().WritesShut():
		s.Scope().Report("TLS handshake failed", errWritesShut)
		s.Scope().Close(errWritesShut)
		return
	}
	l := newLayer(s, g.provider)
	l.plain = s.Out.Len() > 0
	if n := s.Undelivered(); n > MaxRecord {
		l.backlog = n
	}
	switch early := s.TakeLeftovers(); {
	case len(early) > handshakeRead:
		l.reject(errEarlyInput)
	case len(early) > 0 || s.Site.Client:
		l.step(early)
	}
}

// gate is nil unless the handshake is under way, and began in mid-stream.
func (l *layer) gate() *gate {
	g, _ := l.stream.Scope().Pipeline().(*gate)
	return g
}

// flushPlain sends what was written before the switch, and reports whether it has all gone.
func (l *layer) flushPlain() bool {
	s := l.stream
	s.Send(s.Out)
	l.plain = s.Out.Len() > 0
	if l.plain {
		s.Flow = conn.Blocked
	}
	return !l.plain
}

// backlogMoved reports whether the peer has taken more of a backlog of plain text since
// the last call. It cannot answer what lies behind that.
func (l *layer) backlogMoved() bool {
	before := l.backlog
	if before > 0 {
		l.backlog = min(before, l.stream.Undelivered())
	}
	return l.backlog < before
}
