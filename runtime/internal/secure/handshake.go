package secure

import (
	"bytes"
	"context"
	"io"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/buffer"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// handshakeRead is small enough that what follows the handshake in one read
// fits any space that the loop reads into.
const handshakeRead = buffer.ReadSize/2 - MaxRecord

// handshakeRecheck is how soon an overdue handshake is looked at again, if the
// delay was the server's.
const handshakeRecheck = 100 * time.Millisecond

// Placeholder has no handlers. Health checks and scanners thus cost none, and no handler
// sees the close of a connection that it did not see open.
func (security) Placeholder() *conn.Scope { return new(conn.Scope).Bind(noHandlers{}) }

type noHandlers struct{}

func (noHandlers) Read([]byte) (int, error)      { return 0, nil }
func (noHandlers) Event(conn.Event, error) error { return conn.ErrNoHandler }

// Secure holds the connection as if it were still connecting. A client speaks first,
// and a server spends nothing until it is spoken to.
func (sec security) Secure(s *conn.Stream) {
	l := newLayer(s, sec.provider)
	if s.Site.Client {
		l.step(nil)
	}
}

func newLayer(s *conn.Stream, p Provider) *layer {
	l := &layer{stream: s, provider: p}
	l.deadline = &executor.Timer{Fire: l.checkDeadline}
	s.SetLayer(l)
	s.Stage = conn.Handshaking
	s.Scope().Hold(conn.HoldConnect)
	l.allow(p.HandshakeTimeout())
	return l
}

func (l *layer) allow(d time.Duration) {
	loop := l.stream.Loop
	loop.Timers.Arm(l.deadline, executor.Later(loop.Clock(), d))
}

// checkDeadline ends an overdue handshake if that is down to the peer, or to a
// callback that has blocked for the whole timeout.
func (l *layer) checkDeadline() {
	var excused bool
	if l.state == conn.LayerBusy {
		stalled := l.stream.Loop.Now-l.deadline.When > handshakeRecheck // and the callback perhaps with the loop
		excused = stalled || l.session.Blocked() < l.provider.HandshakeTimeout()
	} else {
		excused = l.stream.Unread() > 0
	}
	reading := l.backlogMoved()
	switch {
	case reading:
		l.allow(l.provider.HandshakeTimeout())
	case excused:
		l.allow(handshakeRecheck)
	default:
		l.refuse(conn.ErrHandshakeTimeout)
	}
}

// step gives the handshake its input, on its own goroutine.
func (l *layer) step(in []byte) {
	if l.session == nil {
		if err := l.begin(); err != nil {
			l.refuse(err)
			return
		}
	}
	l.state = conn.LayerBusy
	l.session.Handshake(bytes.Clone(in), func(finished bool, err error) {
		l.stream.Loop.Tell(func() { l.stepped(finished, err) })
	})
}

func (l *layer) begin() (err error) {
	s := l.stream
	ends := Ends{Local: s.Local, Remote: s.RemoteAddr(conn.Sender{}), MidStream: l.gate() != nil}
	if d := s.Dialed(); d != nil {
		ends.Dialed = d.Address
	}
	var ctx context.Context
	ctx, l.cancel = context.WithCancel(context.Background())
	l.session, err = l.provider.Begin(ctx, ends)
	return err
}

func (l *layer) stepped(finished bool, err error) {
	s := l.stream
	l.state = conn.LayerWaiting
	if s.Ended() {
		return
	}
	s.BeginOutput()
	s.Wake()
	answered := l.session.Pending()
	if answered {
		l.seal(nil, false)
	}
	switch {
	case err != nil:
		l.reject(err)
	case finished && l.plain: // the new handlers' output would leave as it is too
		l.refuse(errEarlyEnd)
	case finished:
		l.establish()
	case answered: // the peer's time starts again, once it has the answer
		s.Flush()
		l.allow(l.provider.HandshakeTimeout())
		s.Shutdown(s.Worker.Phase)
	default:
		s.Shutdown(s.Worker.Phase)
	}
}

// establish gives the connection to its handlers, and them what came in with
// the end of the handshake.
func (l *layer) establish() {
	s := l.stream
	l.endHandshake(conn.LayerEstablished)
	switch gate := l.gate(); {
	case gate == nil && s.Site.Client:
		s.Scope().Open()
	case s.Scope().Closing():
	case gate != nil:
		s.HandOver(gate.next)
	default:
		next, err := s.Build()
		if err != nil {
			s.Scope().Report("constructor failed", err)
			s.Abort(err)
			return
		}
		s.HandOver(next)
	}
	if !s.Scope().Closing() {
		l.decrypt(nil, false)
	}
}

func (l *layer) refuse(err error) {
	l.stream.Scope().Report("TLS handshake failed", err)
	l.stream.Abort(err)
}

// reject is a refusal that lets the output arrive.
func (l *layer) reject(err error) {
	l.stream.Scope().Report("TLS handshake failed", err)
	l.stream.MidMessage = true // a reset would overtake the alert
	l.Fail(err)
}

// hungUp is not logged on a listener, because health checks do it.
func (l *layer) hungUp() {
	switch s := l.stream; {
	case !s.Site.Client:
		s.NoteEOF()
		l.Fail(io.ErrUnexpectedEOF)
	case l.gate() != nil: // the peer may still be reading the plain text
		s.NoteEOF()
		l.reject(io.ErrUnexpectedEOF)
	default:
		l.refuse(io.ErrUnexpectedEOF)
	}
}

// Fail still sends the alert. If the handlers have queued output, which must not
// follow it, a reset does.
func (l *layer) Fail(err error) {
	s := l.stream
	s.Scope().SetCause(err)
	if s.Out.Len() > 0 && !l.plain {
		s.Flush()
		s.Abort(err)
		return
	}
	l.endHandshake(conn.LayerFailed)
	s.Scope().Close(nil)
}

func (l *layer) endHandshake(state conn.LayerState) {
	l.state, l.stream.Stage = state, conn.Connected
	l.stream.Scope().Release(conn.HoldConnect)
	l.stopHandshake()
}

func (l *layer) stopHandshake() {
	if l.deadline != nil {
		l.stream.Loop.Timers.Disarm(l.deadline)
	}
	if l.cancel != nil {
		l.cancel()
	}
	l.deadline, l.cancel = nil, nil
}
