package conn

import (
	"context"
	"errors"
	"fmt"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/verdict"
)

// A Pipeline is the handlers of one scope.
type Pipeline interface {
	// Read decodes and handles messages from in, while [Scope.More] allows and
	// until one fails, and returns how many bytes they took.
	Read(in []byte) (n int, err error)
	// Event runs the handlers of e, or returns [ErrNoHandler].
	Event(e Event, cause error) error
}

// ErrNoHandler says that no handler has a method for an event.
var ErrNoHandler = errors.New("loop: no handler for the event")

// An Event is something other than a message.
type Event uint8

// The events. The first three have the values of loop.Idle.
const (
	EventReadIdle Event = iota
	EventWriteIdle
	EventAllIdle
	EventOpen
	EventWritable
	EventEOF
	EventShutdown
	EventError // returns what is left of the cause after the OnErrors
	EventClose
	EventAbandon // a client's constructor failed, so only the last handler exists to be closed
)

// LastHandler is what Enter is given for the last handler. The types that have routes in
// its place count up from there.
const LastHandler = 1 << 15

// More reports whether to decode in[n:].
func (s *Scope) More(in []byte, n int) bool { return n == 0 || n < len(in) && s.holds == 0 }

// AtEOF reports whether the input ends where the bytes given to Read do.
func (s *Scope) AtEOF() bool { return s.transport.input != inputOpen }

// Enter records that the nth handler is about to run, so that its errors, and
// those of its timers and work, start from it.
func (s *Scope) Enter(n uint16) { s.origin = n }

// Origin returns the handler that the error in hand is from, or 0.
func (s *Scope) Origin() uint16 { return s.origin }

// Reaches reports whether the error in hand passes the nth handler.
func (s *Scope) Reaches(n uint16) bool { return s.origin == 0 || s.origin >= n }

// Failed deals with one handler's result of an event, and reports whether that
// ends the event for the others.
func (s *Scope) Failed(err error) bool {
	s.Conclude(err)
	return s.Closing()
}

// Interrupted reports whether the stage that just ran has awaited or closed, so
// that its message goes no further.
func (s *Scope) Interrupted() bool { return s.HeldBy(HoldAwait | HoldClose) }

// Feed runs the decode loop once, and returns how much it took. If that stopped for
// a reason other than a hold or the end of the messages, the error is not nil, and
// has been dealt with.
func (s *Scope) Feed(in []byte) (n int, err error) {
	s.Handling = true
	n, err = s.read(in)
	if n < 0 || n > len(in) {
		n, err = len(in), &DecodeError{fmt.Errorf("the codec took %d bytes of %d", n, len(in))}
	}
	if n > 0 {
		s.transport.decoded = true
	}
	if err != nil {
		s.Conclude(err)
	}
	s.origin, s.Serial, s.Handling = 0, 0, false
	return n, err
}

func (s *Scope) read(in []byte) (n int, err error) {
	n = len(in) // what a panic leaves, since nothing after it can be trusted
	defer executor.Catch(&err)
	s.transport.Enter()
	return s.pipeline.Read(in)
}

func (s *Scope) event(e Event, cause error) (err error) {
	defer executor.Catch(&err)
	s.transport.Enter()
	return s.pipeline.Event(e, cause)
}

// Emit runs the handlers of e, and reports whether there are any.
func (s *Scope) Emit(e Event) bool {
	err := s.event(e, nil)
	handled := err != ErrNoHandler //nolint:errorlint // never wrapped
	if handled {
		s.Conclude(err)
	}
	return handled
}

// A Caller is the callback that left another for later.
type Caller struct {
	Tag      Tag
	origin   uint16
	handling bool
}

// Caller returns the one that is running, as it is seen through a handle's tag.
func (s *Scope) Caller(tag Tag) Caller { return Caller{tag, s.origin, s.Handling} }

// InStage reports whether c is a handler before the last.
func (c Caller) InStage() bool { return c.origin != 0 && c.origin < LastHandler }

// Call runs a callback as if from c.
func (s *Scope) Call(c Caller, f func() error) {
	current := s.Sender
	s.Sender, s.Serial, s.origin, s.Handling = c.Tag.Sender, c.Tag.Serial(), c.origin, c.handling
	s.transport.Enter()
	err := executor.Try(f)
	if IsFailure(err) && s.hasTurns() && s.work.turns.Failed(c, err) {
		err = nil
	}
	s.Conclude(err)
	s.Sender, s.Serial, s.Handling = current, 0, false
}

// Conclude ends a callback that returned err.
func (s *Scope) Conclude(err error) {
	if IsFailure(err) {
		s.fail(err)
	}
	s.Enter(0)
}

// DecodeFailed returns what Read is to, after a Decode that took n bytes and returned err.
// Only here is noise told from other errors, since a handler's may wrap that of a pool.
func (s *Scope) DecodeFailed(n int, err error) error {
	s.origin = 0
	switch {
	case IsDrop(err):
		return Drop
	case n > 0 && Wraps(err, verdict.ErrBadMessage):
		return err
	case n > 0 && Wraps(err, verdict.ErrNoise):
		s.transport.CountLoss(n, 0)
		if left := s.offer(err); executor.AsPanic(left) != nil {
			s.endInTurn(s.Tag(), left, func() { s.transport.channel.Fail(left, false, false) })
		} else if IsFailure(left) {
			s.transport.logLoss(s.Sender, Loss{Input: n, cause: left})
		}
		return Drop
	}
	return &DecodeError{err}
}

// Refuse is for input that the runtime cannot take, and not the codec.
func (s *Scope) Refuse(err error) {
	s.Handling = true
	s.Conclude(&DecodeError{err})
	s.Handling = false
}

// fail offers err to the OnErrors, and closes unless one of them handles it.
func (s *Scope) fail(err error) {
	panicked, undecodable := executor.AsPanic(err) != nil, IsDecodeError(err)
	if panicked {
		s.Report("handler panicked", err)
	} else if undecodable {
		s.origin = 0
	}
	if s.Closing() {
		return
	}
	written := s.written()
	left := s.offer(err)
	explained := s.written() > written
	if IsFailure(left) {
		err = left
		if executor.AsPanic(err) == nil && !s.Deserted(err) { // a panic is logged already
			s.Report("unhandled error", err)
		}
	} else if !panicked && !undecodable {
		return
	}
	s.endInTurn(s.Tag(), err, func() { s.transport.channel.Fail(err, explained, undecodable) })
}

// Deserted reports whether err says only that the client has left, which is not for the log.
func (s *Scope) Deserted(err error) bool { return s.Departed() && Wraps(err, context.Canceled) }

// offer returns what the OnErrors leave of err.
func (s *Scope) offer(err error) (left error) {
	left = s.event(EventError, err)
	if left == ErrNoHandler { //nolint:errorlint // never wrapped
		return err
	}
	if executor.AsPanic(left) != nil && left != err { //nolint:errorlint // identity
		s.Report("OnError panicked", left)
	}
	return left
}
