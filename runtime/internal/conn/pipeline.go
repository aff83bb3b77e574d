package conn

import (
	"errors"
	"fmt"

	"github.com/loopgen/loopgen/runtime/internal/executor"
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

// An Occasion is why a scope's handlers are running.
type Occasion uint8

// The occasions.
const (
	Posted   Occasion = iota // a Ref's task, or a callback that is not this scope's
	Handling                 // a message, or the end of the work or the wait that it began
	Alarm                    // a timer or an event
	Failing                  // the OnErrors, with an error that came from any but the handling
)

// LastHandler is what Enter is given for the last handler.
const LastHandler = 1<<16 - 1

// Occasion returns why the scope's handlers are running now.
func (s *Scope) Occasion() Occasion { return s.occasion }

// Origin returns what Enter was given.
func (s *Scope) Origin() uint16 { return s.origin }

// InStage reports whether the running handler is one before the last.
func (s *Scope) InStage() bool { return s.origin != 0 && s.origin != LastHandler }

// More reports whether to decode in[n:].
func (s *Scope) More(in []byte, n int) bool { return n == 0 || n < len(in) && s.holds == 0 }

// AtEOF reports whether the input ends where the bytes given to Read do.
func (s *Scope) AtEOF() bool { return s.transport.input != inputOpen }

// Enter records that the nth handler is about to run, so that its errors, and
// those of its timers and work, start from it.
func (s *Scope) Enter(n uint16) {
	if s.refs.has(refUnclaimed) {
		s.claimRef()
	}
	s.origin = n
}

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
	s.occasion = Handling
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
	s.Enter(0)
	s.occasion = Posted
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
	s.occasion = Alarm
	err := s.event(e, nil)
	handled := err != ErrNoHandler //nolint:errorlint // never wrapped
	if handled {
		s.Conclude(err)
	}
	s.occasion = Posted
	return handled
}

// Call runs a callback that a handler left for later, as if from that handler.
func (s *Scope) Call(why Occasion, origin uint16, from Sender, f func() error) {
	current := s.Sender
	s.Enter(origin)
	s.Sender, s.occasion = from, why
	s.transport.Enter()
	s.Conclude(executor.Try(f))
	s.Sender, s.occasion = current, Posted
}

// Conclude ends a callback that returned err.
func (s *Scope) Conclude(err error) {
	if err != nil && !IsDrop(err) {
		s.fail(err)
	}
	s.Enter(0)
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
	written := s.transport.Unsent()
	left := s.offer(err)
	explained := s.transport.Unsent() > written
	if left != nil && !IsDrop(left) {
		err = left
		if executor.AsPanic(err) == nil { // which is logged already
			s.Report("unhandled error", err)
		}
	} else if !panicked && !undecodable {
		return
	}
	s.transport.channel.Fail(err, explained, undecodable)
}

// offer returns what the OnErrors leave of err.
func (s *Scope) offer(err error) (left error) {
	if s.occasion != Handling {
		s.occasion = Failing
		defer func() { s.occasion = Posted }()
	}
	left = s.event(EventError, err)
	if left == ErrNoHandler { //nolint:errorlint // never wrapped
		return err
	}
	if executor.AsPanic(left) != nil && left != err { //nolint:errorlint // identity
		s.Report("OnError panicked", left)
	}
	return left
}
