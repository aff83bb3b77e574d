package h2conn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/h2wire"
)

type event = h2wire.Event[*Stream]

// events have the memory to decode a head in, so that an idle connection needs none.
var events = sync.Pool{New: func() any { return new(event) }}

var (
	errCanceled = fmt.Errorf("http2: the client has reset the stream: %w", context.Canceled)
	errLeft     = fmt.Errorf("http2: the client has closed the connection: %w", context.Canceled)
)

// A session is the pipeline of a socket that speaks HTTP/2.
type session struct {
	scope  conn.Scope
	config Config
	wire   h2wire.Conn[*Stream]

	// running have handlers, or work that has outlasted them. They are what max_streams
	// bounds, so resetting a stream makes no room for another until its work has ended.
	running []*Stream
	waiting []*Stream // to run, in the order of arrival
	sending turns     // have output that only the connection keeps back
	// busy is open while there are streams, so that a close of the socket reaches them.
	busy     conn.Request
	occupied bool
	due      bool // Settle is coming, or running

	attachment exchange.Attachment

	leaving leaving
	timer   *conn.Timer
	fires   time.Duration // these are on the loop's clock
	since   time.Duration // when the last stream ended, or the client was warned
	headAt  time.Duration // when the head that is incomplete began
	widened time.Duration // when the client last added to the connection's window
}

// leaving is how far an orderly close has got.
type leaving uint8

const (
	staying leaving = iota
	warned          // streams may still be on their way
	closed          // to new streams
)

func newSession(config Config) *conn.Scope {
	c := &session{config: config}
	return c.scope.Bind(c)
}

func (c *session) socket() *conn.Transport { return c.scope.Transport() }
func (c *session) now() time.Duration      { return c.socket().Loop.Now }

// commit queues b, which is the socket's Buffer with more frames. If that fails, the socket
// has been aborted, and the streams with it.
func (c *session) commit(b []byte) { _ = c.scope.Commit(b) }

func (c *session) Event(e conn.Event, cause error) error {
	switch e {
	case conn.EventOpen:
		c.open()
	case conn.EventWritable:
		c.wire.NoteRead()
		c.Settle()
	case conn.EventShutdown:
		c.leave(nil)
	case conn.EventReadIdle, conn.EventWriteIdle, conn.EventAllIdle:
		if !c.occupied { // each stream has these events too
			c.leave(conn.ErrIdle)
		}
	case conn.EventEOF:
		c.scope.SetFarewell(nil) // which nobody would read, and would be logged as lost
		c.dismissAll(errLeft)
		c.scope.Close(nil)
	case conn.EventError: // the runtime has refused the input
		c.scope.Close(cause)
	case conn.EventClose:
		if c.attachment != nil {
			c.attachment.Closed()
		}
	}
	return nil
}

func (c *session) open() {
	c.scope.Work().Duplex = true
	c.scope.SetFarewell(c.farewell)
	c.since, c.headAt, c.fires = c.now(), c.now(), c.now()+c.shortestWait()
	c.timer = c.scope.After(c.shortestWait(), conn.Tag{}, c.checkDeadlines)
	c.commit(c.wire.Start(c.scope.Buffer(), c.config.Limits))
}

// Read takes all the frames before it runs any handler. So a request whose body has come
// with it is whole, and one that is reset at once costs nothing more.
func (c *session) Read(in []byte) (n int, err error) {
	if !c.socket().Unwritable() {
		c.wire.NoteRead()
	}
	n, err = c.readFrames(in)
	if err != nil {
		c.scope.Report("closing a connection of HTTP/2", err)
		c.scope.Close(&conn.DecodeError{Err: err})
		return len(in), nil
	}
	c.Settle()
	return n, nil
}

func (c *session) readFrames(in []byte) (n int, err error) {
	e, now, wasInHead := events.Get().(*event), c.now(), c.wire.InHead()
	defer events.Put(e)
	for size := -1; size != 0 && n < len(in) && !c.scope.Closing(); n += size {
		if size, err = c.wire.Read(in[n:], now, e); err != nil {
			return n, err
		}
		if len(e.Reply) > 0 {
			c.commit(append(c.scope.Buffer(), e.Reply...))
		}
		if !c.scope.Closing() {
			c.handle(e)
		}
	}
	c.wire.Rest()
	e.Stream, e.Bytes = nil, nil
	if c.wire.InHead() && (n > 0 || !wasInHead) {
		c.headAt = now
		c.watch()
	}
	return n, nil
}

func (c *session) handle(e *event) {
	switch e.Kind {
	case h2wire.Head:
		c.accept(e)
	case h2wire.Data:
		e.Stream.Owner.receive(e.Bytes)
	case h2wire.Trailers:
		e.Stream.Owner.trailers = int32(len(e.Bytes))
		e.Stream.Owner.receive(e.Bytes)
	case h2wire.Reset:
		e.Stream.Owner.dismiss(resetCause(e))
	case h2wire.Unblocked:
		if e.Stream != nil {
			e.Stream.Owner.queue()
		} else {
			c.widened = c.now()
		}
	case h2wire.Resized:
		for _, s := range c.running {
			s.queue()
		}
	case h2wire.Pong:
		c.closeToStreams()
	}
}

func resetCause(e *event) error {
	switch {
	case e.Mistake != nil:
		return &conn.DecodeError{Err: e.Mistake}
	case e.Code == h2wire.Cancel || e.Code == h2wire.NoError:
		return errCanceled
	}
	return fmt.Errorf("%w, with %v", errCanceled, e.Code)
}

func (c *session) accept(e *event) {
	s := newStream(c, e)
	c.waiting = append(c.waiting, s)
	if !c.occupied {
		c.occupied = true
		c.scope.Begin(&c.busy, c, conn.Tag{})
		c.scope.Work().Running++
		c.watch()
	}
}

// Settle starts the streams that can, and gives those with output their turns. None starts while
// the socket is backed up, since a head is written whatever the watermarks say.
func (c *session) Settle() {
	c.due = true
	started := 0
	for ; started < len(c.waiting) && len(c.running) < c.config.MaxStreams && c.scope.Writable(); started++ {
		s := c.waiting[started]
		c.waiting[started] = nil
		s.start()
	}
	c.waiting = slices.Delete(c.waiting, 0, min(started, len(c.waiting)))
	for _, s := range c.waiting {
		s.Rest(false) // for the budget
	}
	c.due = false
	c.takeTurns()
	c.noteVacancy()
}

// release follows the end of a stream that has run.
func (c *session) release(s *Stream) {
	if s.promised > 0 {
		s.promise(0)
	}
	last := len(c.running) - 1
	c.running[s.place] = c.running[last]
	c.running[s.place].place = s.place
	c.running[last], c.running = nil, c.running[:last]
	switch {
	case c.due:
	case len(c.waiting) > 0:
		c.due = true
		c.socket().Loop.Defer(c)
	default:
		c.noteVacancy()
	}
}

func (c *session) noteVacancy() {
	if !c.occupied || len(c.running)+len(c.waiting) > 0 {
		return
	}
	c.occupied = false
	c.busy.End()
	c.scope.Work().Running--
	c.scope.Wake()
	switch c.leaving {
	case staying:
		c.since = c.now()
	case closed:
		c.scope.Close(nil)
	}
}

// Canceled follows the close of the socket. It implements conn.Owner.
func (c *session) Canceled() {
	if t := c.socket(); t.Resetting() { // what waits in the streams is lost with its own output
		for _, s := range c.running {
			t.Lose(nil).Output += s.Unsent()
		}
	}
	c.dismissAll(cmp.Or(c.scope.Cause(), errLeft))
}

func (c *session) dismissAll(cause error) {
	waiting := c.waiting
	c.waiting = nil
	for _, s := range slices.Concat(waiting, c.running) {
		if s != nil { // or Settle has just started it
			s.dismiss(cause)
		}
	}
	if !c.due {
		c.noteVacancy()
	}
}

// leave begins an orderly close, in which no request is lost: the client is warned, and
// the streams that it has sent before it knew are served.
func (c *session) leave(cause error) {
	if c.leaving != staying || c.scope.Closing() {
		return
	}
	c.scope.SetCause(cause)
	c.leaving, c.since = warned, c.now()
	c.commit(c.wire.AppendWarning(c.scope.Buffer()))
	c.arm(c.now() + warningGrace)
}

func (c *session) closeToStreams() {
	if c.leaving != warned {
		return
	}
	c.leaving = closed
	if c.occupied {
		c.commit(c.wire.AppendGoAway(c.scope.Buffer(), h2wire.NoError, ""))
	} else {
		c.scope.Close(nil)
	}
}

// farewell is the last frame. It also makes the socket linger for the client's
// last ones, which would otherwise draw a reset.
func (c *session) farewell(dst []byte, cause error) []byte {
	for s := range c.wire.Owners {
		if s.stopping {
			dst = c.wire.AppendReset(dst, &s.wire, h2wire.NoError)
		}
	}
	if mistake, ok := errors.AsType[*h2wire.Error](cause); ok {
		return c.wire.AppendGoAway(dst, mistake.Code, mistake.Reason)
	}
	if cause == nil || errors.Is(cause, conn.ErrIdle) {
		return c.wire.AppendGoAway(dst, h2wire.NoError, "")
	}
	return c.wire.AppendGoAway(dst, codeOf(cause), "")
}

// codeOf is for what the server has ended on its own.
func codeOf(cause error) h2wire.Code {
	switch {
	case conn.Wraps(cause, conn.ErrOverBudget), conn.Wraps(cause, conn.ErrWriteOverflow):
		return h2wire.EnhanceYourCalm
	case conn.Wraps(cause, conn.ErrIdle):
		return h2wire.Cancel
	}
	return h2wire.InternalError
}
