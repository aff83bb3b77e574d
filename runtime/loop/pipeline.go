package loop

import "errors"

// This file is the contract between the runtime and generated code.

// RunGoGenerateIfThisIsUndefinedV2 is for generated code, which names it so that
// it does not compile against a runtime that cannot run it.
const RunGoGenerateIfThisIsUndefinedV2 = true

// A Pipeline is the handlers of one connection. It is for generated code.
type Pipeline interface {
	// Read decodes and handles messages from in, while [Socket.More] allows and
	// until one fails, and returns how many bytes they took.
	Read(in []byte) (n int, err error)
	// Event runs the handlers of e, or returns [ErrNoHandler].
	Event(e Event, cause error) error
}

// A Writer is a pipeline's outbound half, seen from one handler. It is for
// generated code.
type Writer[T any] interface {
	Write(T) error
	// Clone returns a message that shares no memory with a borrowed one.
	Clone(T) T
}

// ErrNoHandler is for generated code: no handler has a method for the event.
var ErrNoHandler = errors.New("loop: no handler for the event")

// An Event is something other than a message. It is for generated code.
type Event uint8

// The events, for generated code.
const (
	EventReadIdle  = Event(ReadIdle)
	EventWriteIdle = Event(WriteIdle)
	EventAllIdle   = Event(AllIdle)
	EventOpen      = Event(iota)
	EventWritable
	EventEOF
	EventShutdown
	EventError // returns what is left of the cause after the OnErrors
	EventClose
	EventAbandon // a client's constructor failed, so only the last handler exists to be closed
)

// Bind ties the socket to the pipeline that holds it. It is for generated code.
func (s *Socket) Bind(p Pipeline) *Socket {
	s.pipeline = p
	return s
}

// NewConn returns the handle that writes through w. It is for generated code.
func NewConn[Out any](s *Socket, w Writer[Out]) Conn[Out] { return Conn[Out]{s, w, s.sender} }

// More reports whether to decode in[n:]. It is for generated code.
func (s *Socket) More(in []byte, n int) bool { return n == 0 || n < len(in) && s.holds == 0 }

// AtEOF reports whether the input ends where the bytes given to Read do. It is
// for generated code.
func (s *Socket) AtEOF() bool { return s.is(eof | datagram) }

// DecodeFailed marks an error as the decoder's. It is for generated code.
func DecodeFailed(err error) error {
	if isDrop(err) {
		return Drop
	}
	return &DecodeError{err}
}

func isDrop(err error) bool { return err == Drop || wrapsDrop(err) } //nolint:errorlint // the quick test first

// wrapsDrop calls the error's own methods, which panic if it is a nil pointer.
func wrapsDrop(err error) bool {
	defer func() { _ = recover() }()
	return errors.Is(err, Drop)
}

// Enter records that the nth handler is about to run, so that its errors, and
// those of its timers and work, start from it. It is for generated code.
func (s *Socket) Enter(n uint16) {
	if s.refs.has(refUnclaimed) {
		s.leaveHandler()
	}
	s.origin = n
}

// Reaches reports whether the error in hand passes the nth handler. It is for
// generated code.
func (s *Socket) Reaches(n uint16) bool { return s.origin == 0 || s.origin >= n }

// Failed deals with one handler's result of an event, and reports whether that
// ends the event for the others. It is for generated code.
func (s *Socket) Failed(err error) bool {
	s.conclude(err)
	return s.is(closing)
}

// Interrupted reports whether the stage that just ran has awaited or closed, so
// that its message goes no further. It is for generated code.
func (s *Socket) Interrupted() bool { return s.heldBy(holdAwait | holdClose) }

// Replay arranges for an interrupted stage, which returned err, to be given msg
// again after its work. It is for generated code.
func Replay[M any](s *Socket, stage func(M) error, msg M, err error) error {
	if s.is(closing) || err != nil && !isDrop(err) {
		return err
	}
	s.rare.job.replay = func() error { return stage(msg) }
	return nil
}

// event runs the handlers of e.
func (s *Socket) event(e Event, cause error) (err error) {
	defer catch(&err)
	s.loop.enter(s.site)
	return s.pipeline.Event(e, cause)
}

// emit runs the handlers of e, and reports whether there are any.
func (s *Socket) emit(e Event) bool {
	s.loop.running = running{s.token, alarm}
	defer s.loop.leaveCallback()
	err := s.event(e, nil)
	if err == ErrNoHandler { //nolint:errorlint // never wrapped
		return false
	}
	s.conclude(err)
	return true
}

// call runs a callback that a handler left for later, as if from that handler.
func (s *Socket) call(why occasion, origin uint16, from sender, f func() error) {
	current := s.sender
	s.Enter(origin)
	s.sender = from
	s.loop.running = running{s.token, why}
	s.loop.enter(s.site)
	s.conclude(try(f))
	s.loop.leaveCallback()
	s.sender = current
}

// conclude ends a callback that returned err.
func (s *Socket) conclude(err error) {
	if err != nil && !isDrop(err) {
		s.fail(err)
	}
	s.Enter(0)
}

// fail offers err to the OnErrors, and closes unless one of them handles it.
func (s *Socket) fail(err error) {
	_, panicked := asPanic(err)
	undecodable := isDecodeError(err)
	if panicked {
		s.report("handler panicked", err)
	} else if undecodable {
		s.origin = 0
	}
	if s.is(closing) {
		return
	}
	if s.occasion() != handling {
		s.loop.running = running{s.token, failing}
		defer s.loop.leaveCallback()
	}
	written := s.out.len()
	left := s.event(EventError, err)
	explained := s.out.len() > written
	if _, again := asPanic(left); again && left != err { //nolint:errorlint // identity
		s.report("OnError panicked", left)
	}
	if left == ErrNoHandler { //nolint:errorlint // never wrapped
		left = err
	}
	if left != nil && !isDrop(left) {
		err = left
		if _, logged := asPanic(err); !logged {
			s.report("unhandled error", err)
		}
	} else if !panicked && !undecodable {
		return
	}
	switch {
	case s.is(datagram):
	case explained || s.is(closing):
		s.close(err)
	case undecodable && !s.oneWay():
		s.lose(err) // the peer can tell by the reply that does not come
		s.close(err)
	default:
		s.force(err)
		if s.is(decoded) && s.unanswered() {
			s.flags |= resetPeer
			s.lose(err)
		}
	}
}
