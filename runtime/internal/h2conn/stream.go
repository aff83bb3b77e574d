package h2conn

import (
	"net"
	"slices"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/h2wire"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/internal/poll"
)

// A Stream is one request. It is the conn.Channel of its handlers, the exchange.Driver of
// their codec, and what that codec calls.
//
// Its input is the text of the head, then the body, and then the text of any trailers.
type Stream struct {
	conn.Transport
	session  *session
	wire     h2wire.Stream[*Stream]
	state    *exchange.State[http1.Response] // nil until the handlers open
	handlers *conn.Scope                     // that have served another call, or nil; see spare.go
	request
}

// request is the part of a Stream that is for one request only.
type request struct {
	head      httpmsg.Head
	refusal   *httpmsg.Error
	body      *exchange.Body   // that is pending
	remaining int64            // of a response that has a length; what a bodiless one may yet omit
	ending    *[]httpmsg.Field // the trailers of an end that waits behind data
	next      *Stream          // in the session's turns

	since    time.Duration // when the wait for more of the body began, or stopGrace
	granted  time.Duration // when its window was last added to, or it started
	promised int32         // of the window, by the budget
	received int32         // of the body, up to largestWindow and a stride
	trailers int32         // the size of their text
	place    int32         // in the session's running

	life      life
	phase     phase
	framing   framing
	wanted    bool // more of the body is
	uninvited bool // the client waits for 100 Continue
	queued    bool // in the session's turns
	stopping  bool // the response has ended, and the request has not
}

type life uint8

const (
	waiting life = iota
	running
	released
)

// Of returns the stream that a scope serves, or nil if that has a connection of HTTP/1.
func Of(scope *conn.Scope) *Stream {
	s, _ := scope.Transport().Channel().(*Stream)
	return s
}

func newStream(c *session, e *event) *Stream {
	var s *Stream
	if e.GRPC {
		s = takeSpare(c.socket().Place)
	}
	if s == nil {
		s = new(Stream)
	}
	s.session, s.head, s.refusal, s.wanted = c, e.Head, e.Refusal, true
	s.wire.Owner = s
	c.wire.Open(&s.wire, e)
	s.Carry(s)
	s.Stash(e.Bytes)
	return s
}

// start gives a stream that has waited its handlers.
func (s *Stream) start() {
	c := s.session
	scope, err := s.handlers, error(nil)
	if scope == nil {
		scope, err = build(&c.scope, c.config.Build)
	}
	if err != nil {
		s.reset(h2wire.InternalError)
		s.life = released
		s.Dismiss(err)
		return
	}
	s.life, s.place, s.since, s.granted = running, int32(len(c.running)), c.now(), c.now()
	c.running = append(c.running, s)
	s.Attach(scope)
	s.Notice(0) // so that what the handlers do needs no second Settle
	if scope == s.handlers {
		s.reopen()
	} else {
		scope.Open()
	}
	s.Settle()
}

// receive takes a part of the body, or the trailers.
func (s *Stream) receive(data []byte) {
	if s.Ended() || s.stopping {
		return
	}
	s.Stash(data)
	after := s.received + int32(len(data))
	if after/exchange.BodyStride > s.received/exchange.BodyStride {
		s.since = s.session.now()
	}
	s.received = min(after, largestWindow+after%exchange.BodyStride)
	if s.life == running {
		s.Scope().NoteTraffic(conn.EventReadIdle)
		s.Wake()
	}
	if s.Flow != conn.Blocked { // or else the client is to be judged by what it takes
		s.NoteMoved()
	}
}

// Settle does all that the stream's state calls for.
func (s *Stream) Settle() {
	if s.life != running {
		return
	}
	scope := s.Scope()
	s.decode()
	if s.MayFlush() {
		s.Flush()
	}
	if scope.HeldBy(conn.HoldAwait) {
		scope.StartAwaited()
	}
	if s.phase == answered && !scope.Draining() && !scope.Closing() {
		if s.state.Reusable() && s.keepAsSpare() {
			return
		}
		scope.Drain()
	}
	if scope.Draining() && s.drained() && scope.TasksDone() {
		scope.Close(nil)
	}
	s.Flushed()
	if s.Unwritable() && s.Relieve() && scope.Writable() {
		scope.Emit(conn.EventWritable)
	}
	if scope.WritesShut() {
		s.windDown()
	}
	s.Rest(false)
}

// decode gives the handlers the input that they want, and lets the client send more.
func (s *Stream) decode() {
	scope := s.Scope()
	// A stream has no next request to hold back, and a client may send all before it reads.
	scope.Release(conn.HoldPressure)
	for s.Undecoded && s.wanted && !scope.Held() {
		if s.body != nil {
			scope.AwaitMemory()
		}
		if !scope.Held() {
			s.Undecoded = false
			s.DecodeStash()
			scope.Release(conn.HoldPressure)
			s.Undecoded = s.Undecoded || scope.Held()
		}
	}
	if s.wanted && !scope.Held() && !s.wire.InputEnded() {
		s.grant()
	}
	if s.promised > 0 {
		s.promise(s.wire.Granted())
	}
}

// drained reports whether the handlers have nothing under way. A pause holds back only
// input, which is of no use after the response.
func (s *Stream) drained() bool {
	scope := s.Scope()
	if s.phase == answered {
		return !scope.Owes()
	}
	return !scope.Owes() && !scope.HeldBy(conn.HoldsOfServer) && !s.Unwritable()
}

// windDown ends a stream whose handlers can write no more, once its output has gone.
func (s *Stream) windDown() {
	scope := s.Scope()
	if !s.Ended() && s.Unsent() > 0 {
		return
	}
	s.reset(codeOf(scope.Cause()))
	if !scope.Owes() {
		scope.Close(nil)
	}
	if !scope.Closing() {
		return
	}
	s.EndNow()
	if !scope.Working() {
		s.life = released
		s.session.release(s)
	}
}

// writes reports whether the stream can have a frame.
func (s *Stream) writes() bool { return !s.wire.Closed() && !s.session.scope.Closing() }

// reset closes the stream, unless it is closed. After a whole response, that only
// tells the client to stop sending, and waits for stopGrace.
func (s *Stream) reset(code h2wire.Code) {
	if !s.writes() {
		return
	}
	switch c := s.session; {
	case !s.wire.OutputEnded():
		c.commit(c.wire.AppendReset(c.scope.Buffer(), &s.wire, code))
	case s.state != nil && s.isCall():
		c.commit(c.wire.AppendReset(c.scope.Buffer(), &s.wire, h2wire.NoError))
	case !s.stopping:
		s.stopping, s.since = true, c.now()
		c.arm(s.since + stopGrace)
	}
}

// dismiss ends a stream whose client has no more use for it.
func (s *Stream) dismiss(cause error) {
	c := s.session
	switch s.life {
	case waiting:
		s.life = released
		if i := slices.Index(c.waiting, s); i >= 0 {
			c.waiting = slices.Delete(c.waiting, i, i+1)
		}
		s.Dismiss(cause)
	case running:
		c.sending.remove(s)
		s.Dismiss(cause)
	}
}

// Abort implements conn.Channel, as do the methods that follow.
func (s *Stream) Abort(cause error) {
	if s.life == running && !s.Ended() {
		s.session.sending.remove(s)
		s.Abandon(cause)
	}
}

// Fail resets the stream after what has been written, unless that is a whole response.
func (s *Stream) Fail(err error, _, _ bool) { s.Scope().Close(err) }

// CloseIdle follows a timeout of the listener's child_options.
func (s *Stream) CloseIdle() {
	if s.Unsent() > 0 && s.Unwritable() { // idle_timeout is for that
		return
	}
	s.Scope().Close(conn.ErrIdle)
}

// Evict answers with a 503 if it can.
func (s *Stream) Evict() {
	switch {
	case s.life == waiting:
		s.reset(h2wire.RefusedStream)
		s.dismiss(conn.ErrOverBudget)
		s.session.noteVacancy()
	case s.Unsent() > 0 || s.Scope().Closing():
		s.Abort(conn.ErrOverBudget)
	default:
		s.Lose(conn.ErrOverBudget)
		s.reject()
		s.Scope().Refuse(conn.ErrOverBudget)
	}
}

// Shutdown leaves the last phase to the socket, whose abort ends its streams.
func (s *Stream) Shutdown(p executor.Phase) {
	if s.life == running && p != executor.AbortAll && s.Scope().OwedWarning(p) {
		s.Scope().Warn()
	}
}

// Carrier returns the transport of the socket.
func (s *Stream) Carrier() *conn.Transport { return s.session.socket() }

// Peer returns that of the socket.
func (s *Stream) Peer(from conn.Sender) net.Addr { return s.Carrier().RemoteAddr(from) }

// Open does nothing, nor do the next three: a stream has no descriptor, and all its input is in hand.
func (*Stream) Open(int)         {}
func (*Stream) Ready(poll.Ready) {}
func (*Stream) CatchUp()         {}
func (*Stream) BeginDrain()      {}
