package secure

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/loopgen/loopgen/runtime/internal/buffer"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// A flush encrypts a step at a time, as the kernel takes it, so a backlog stays in
// plain text and is not held twice.
const (
	sealStep      = 2 * buffer.SegmentSize
	sealsPerFlush = 16
)

// With returns the security of a site whose sessions come from p.
func With(p Provider) conn.Security { return security{p} }

type security struct{ provider Provider }

func (s security) Start(log *slog.Logger) error { return s.provider.Start(log) }

// A layer is a stream's TLS. Input is decrypted as soon as it is read.
type layer struct {
	stream   *conn.Stream
	provider Provider
	session  Session        // nil until there is something for it to do
	wire     *buffer.Output // what is encrypted and not sent
	state    conn.LayerState
	carries  bool // wire has some of the stream's output
	plain    bool // the stream's output is from before the handshake, and leaves first, as it is

	// These last as long as the handshake.
	deadline *executor.Timer
	cancel   context.CancelFunc
	backlog  int // see backlogMoved
}

// SessionOf returns the TLS of a scope whose handshake has succeeded, or nil.
func SessionOf(s *conn.Scope) Session {
	if s == nil {
		return nil
	}
	if l, ok := s.Transport().Socket().Layer().(*layer); ok && l.state >= conn.LayerEstablished {
		return l.session
	}
	return nil
}

func (l *layer) State() conn.LayerState { return l.state }
func (l *layer) Unsent() int            { return l.wire.Len() }
func (l *layer) Carries() bool          { return l.carries }
func (l *layer) MidRecord() bool        { return l.state >= conn.LayerEstablished && l.session.MidRecord() }

func (l *layer) Memory() int {
	all, _ := l.wire.Memory()
	return all
}

func (l *layer) Discard() {
	l.stream.Worker.Buffers.FreeOutput(l.wire)
	l.wire, l.carries = nil, false
}

func (l *layer) Close() {
	l.Discard()
	l.stopHandshake()
}

// Read reads no more than is sure to fit once it is decrypted. The poller cannot see
// bytes inside the session, so no whole record may stay there.
func (l *layer) Read() {
	s, memory := l.stream, &l.stream.Worker.Buffers
	size := len(memory.Reading()) - MaxRecord
	if s.Stage == conn.Handshaking {
		size = handshakeRead
	}
	if memory.Ciphertext == nil {
		memory.Ciphertext = make([]byte, buffer.ReadSize)
	}
	in, ok := s.Receive(memory.Ciphertext[:size])
	switch {
	case !ok:
	case s.Stage != conn.Handshaking:
		l.decrypt(in, len(in) == 0)
	case len(in) > 0:
		l.step(in)
	default:
		l.hungUp()
	}
}

func (l *layer) decrypt(in []byte, atEOF bool) {
	s, space := l.stream, l.stream.Worker.Buffers.Reading()
	n, err := l.open(space, in, atEOF)
	if err != nil && errors.Is(err, io.EOF) {
		s.NoteEOF()
		err = nil
		if atEOF && s.Leftovers() > 0 && !s.Undecoded { // with no close_notify, a decoder must not take the rest for a whole message
			s.Scope().Refuse(io.ErrUnexpectedEOF)
			return
		}
	}
	if l.session.Pending() {
		s.BeginOutput()
		l.seal(nil, false)
		_ = s.LimitOutput() // which aborts a peer that draws such replies and reads none
	}
	s.Consume(space[:n:n])
	if err != nil {
		s.Scope().Report("TLS stream failed", err)
		s.Abort(err)
	}
}

// open can run the user's code: a client's session cache.
func (l *layer) open(dst, src []byte, atEOF bool) (n int, err error) {
	defer executor.Catch(&err)
	return l.session.Open(dst, src, atEOF)
}

// Flush leaves the handlers' output where it is until the handshake has succeeded.
func (l *layer) Flush() {
	s := l.stream
	if l.plain {
		flushed := l.flushPlain()
		if !flushed {
			return
		}
	}
	for range sealsPerFlush {
		if l.state == conn.LayerEstablished && l.wire.Len() < sealStep {
			l.sealOutput()
		}
		if l.wire.Len() == 0 || s.Ended() {
			break
		}
		s.Send(l.wire)
		if l.wire.Len() > 0 {
			return
		}
		l.Discard()
	}
}

// sealOutput encrypts the next step of the stream's output, and after the last the
// notice that it is whole.
func (l *layer) sealOutput() {
	s := l.stream
	plain := s.Out.Front()
	plain = plain[:min(len(plain), sealStep)]
	last := s.Scope().WritesShut() && len(plain) == s.Out.Len()
	if len(plain) == 0 && !last {
		return
	}
	l.seal(plain, last && !s.Resetting()) // close_notify would hide the reset that is to follow
	s.Out.Advance(len(plain))
	if last {
		l.state = conn.LayerFinished
	}
}

// seal encrypts what the session has to say, and then plain.
func (l *layer) seal(plain []byte, notify bool) {
	if l.state == conn.LayerFinished {
		return
	}
	if l.wire == nil {
		l.wire = l.stream.Worker.Buffers.NewOutput()
	}
	b, err := l.session.Seal(l.wire.Tail, plain, notify)
	l.wire.Commit(b)
	l.carries = l.carries || len(plain) > 0
	if err != nil {
		l.stream.Abort(err)
	}
}
