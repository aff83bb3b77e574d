package conn

import (
	"cmp"
	"log/slog"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// A Scope is the handlers' half of a connection. Generated code holds it in the
// pipeline's struct. It lives from OnOpen to OnClose, which for a Switch is less
// than its transport does.
type Scope struct {
	transport *Transport
	pipeline  Pipeline
	arranged  *arranged
	work      *Work
	Sender    Sender // of the datagram in hand
	Serial    uint32 // of the request in hand, or 0
	refs      refState
	origin    uint16 // the handler that is running, from 1; 0 stands for the last
	holds     Hold
	state     scopeState
	writes    writeMode

	Handling    bool // a message, or the end of an Await that one began
	CancelOnEOF bool // a FIN means that the client has left
}

type scopeState uint8

const (
	serving  scopeState = iota
	draining            // it closes once what has arrived is handled
	closing             // no callback is to come but OnClose
	closed
)

type writeMode uint8

const (
	writesOpen      writeMode = iota
	writesAddressed           // each message is a datagram, to its handle's sender
	writesInTurn              // see Turns
	writesCurrent             // see SetCurrent
	writesShut
)

// arranged is what handlers have set up for later. Every connection of some codecs
// has one, so it is apart from work.
type arranged struct {
	timers   []*Timer
	farewell func([]byte, error) []byte
	pauses   pauses
	idle     *idler
	subject  Subject
	kept     int    // see Keep
	current  uint32 // see SetCurrent
	latest   uint32 // the last current that was not 0
}

func (s *Scope) arrange() *arranged {
	if s.arranged == nil {
		s.arranged = new(arranged)
	}
	return s.arranged
}

// Work is what most scopes never need, kept apart so that they stay small.
type Work struct {
	Open       []*Request
	Running    int          // goroutines and jobs that may use the handlers
	Broadcasts int          // the owners of HoldBroadcast
	Replay     func() error // gives a stage its message again, after its Await
	Duplex     bool         // its writer waits for room by itself, so unsent output holds no input

	// The Turns keep these.
	Answering        uint32 // see the method
	Owed             bool   // what is being written is a whole answer, of which in_flight bounds the number
	Early            int    // bytes of output that wait for their turn
	Backlog, Largest int    // the memory that open requests hold, with that, and the most of one message

	awaited   *Request
	turns     Turns
	unencoded Backlog
	room      chan struct{} // see Room
	cause     error
	next      *Scope // that a Switch has built
	bequest   any    // see Bequeath
	warned    bool   // of the shutdown
	awaitsRef bool   // see TasksDone
}

// Work returns the scope's, which it makes if need be.
func (s *Scope) Work() *Work {
	if s.work == nil {
		s.work = new(Work)
	}
	return s.work
}

// Bind ties the scope to the pipeline that holds it.
func (s *Scope) Bind(p Pipeline) *Scope {
	s.pipeline = p
	return s
}

// Pipeline returns what Bind was given.
func (s *Scope) Pipeline() Pipeline { return s.pipeline }

// Transport returns the scope's socket, even after it has been switched away from.
func (s *Scope) Transport() *Transport { return s.transport }

// Attached reports whether the transport is still the scope's own.
func (s *Scope) Attached() bool { return s != nil && s.transport.scope == s }

// Closing reports whether the close has begun. So it has for a nil Scope.
func (s *Scope) Closing() bool { return s == nil || s.state >= closing }

// Draining reports whether it is to close once what has arrived is handled.
func (s *Scope) Draining() bool { return s.state == draining }

// Warned reports whether it has been told of the shutdown.
func (s *Scope) Warned() bool { return s.work != nil && s.work.warned }

// WritesShut reports whether it accepts no more output.
func (s *Scope) WritesShut() bool { return s.writes == writesShut }

// Cause returns the first reason for the close, or nil.
func (s *Scope) Cause() error {
	if s.work == nil {
		return nil
	}
	return s.work.cause
}

// SetCause keeps the first reason for the close.
func (s *Scope) SetCause(err error) {
	if err != nil && s.Cause() == nil {
		s.Work().cause = err
	}
}

// Wake makes the scope due, with its transport if it still has one.
func (s *Scope) Wake() {
	if s.Attached() {
		s.transport.Wake()
	} else {
		s.transport.Loop.Defer(s)
	}
}

// Open gives the connection to its handlers.
func (s *Scope) Open() {
	t := s.transport
	if tap := t.Site.Tap; tap != nil {
		s.pipeline = tap.Wrap(s, s.pipeline)
	}
	if !s.Closing() {
		s.startIdle()
		s.Emit(EventOpen)
	}
	t.channel.Shutdown(t.Worker.Phase)
}

// OwedWarning reports whether phase p is the time to Warn.
func (s *Scope) OwedWarning(p executor.Phase) bool {
	return p >= s.transport.Site.DrainPhase() && !s.Closing() && !s.Warned()
}

// Warn tells the handlers of the shutdown, or drains if none would hear.
func (s *Scope) Warn() {
	s.Work().warned = true
	if !s.Emit(EventShutdown) {
		s.Drain()
	}
}

// Drain begins a close that waits for what has arrived.
func (s *Scope) Drain() {
	if !s.Closing() {
		s.state = draining
		s.transport.channel.BeginDrain()
		s.Wake()
	}
}

// Close stops all callbacks but OnClose, and lets the output go on its way.
func (s *Scope) Close(cause error) {
	if s.Closing() {
		return
	}
	s.SetCause(cause)
	s.flushBacklog()
	if s.Closing() { // the end of that output has closed it
		return
	}
	s.state, s.writes = closing, writesShut
	s.holds |= HoldClose
	s.refs.Or(refClosed)
	s.stopTimers()
	s.SignalRoom()
	for s.Owes() {
		s.work.Open[0].Cancel()
	}
	s.Wake()
}

// Settle takes a closing scope as far as its work allows, which is to OnClose once
// nothing is left that could use the handlers.
func (s *Scope) Settle() {
	if s.state != closing || s.Working() {
		return
	}
	s.state = closed
	if p := executor.AsPanic(s.event(EventClose, s.Cause())); p != nil {
		s.Report("OnClose panicked", p)
	}
	if s.work != nil && s.work.next != nil { // whose handlers never got the transport
		s.work.next.transport = s.transport
		s.work.next.Close(s.Cause())
		s.work.next.Settle()
	}
}

// SetFarewell has f append a last message to the output at the close.
func (s *Scope) SetFarewell(f func(dst []byte, cause error) []byte) {
	if !s.Closing() && !s.WritesShut() {
		s.arrange().farewell = f
	}
}

func (s *Scope) owesFarewell() bool {
	return s.Closing() && s.arranged != nil && s.arranged.farewell != nil
}

// Report logs an error with the connection's site and peer, within the loop's limit.
func (s *Scope) Report(msg string, err error) { s.ReportFor(Tag{}, msg, err) }

// ReportFor is Report for the request of a tag, or if that has none, of the running callback.
func (s *Scope) ReportFor(tag Tag, msg string, err error) {
	attrs := s.transport.Identity(cmp.Or(tag.Sender, s.Sender))
	if a := s.arranged; a != nil && a.subject != nil {
		serial := cmp.Or(tag.Serial(), s.Serial, a.current)
		if serial == a.latest || serial == 0 && s.Handling {
			attrs = a.subject.Describe(attrs)
		}
	}
	s.transport.Worker.Report(msg, err, attrs...)
}

// Identity says in a log which connection is meant.
func (t *Transport) Identity(from Sender) []slog.Attr {
	attrs := []slog.Attr{t.Site.Label}
	if remote := t.RemoteAddr(from); remote != nil {
		attrs = append(attrs, slog.String("remote", remote.String()))
	}
	return attrs
}
