package loop

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
)

// A Conn is a handler's handle on a connection, to which it writes values of
// type Out. Use it on the connection's loop, from any callback there; other
// loops and goroutines use its [Conn.Ref]. Using the Conn itself from those is a data
// race, which panics if the runtime detects it.
//
// A Conn is comparable and can be stored. After the close its methods do
// nothing, or return [ErrClosed], and its accessors still work. None of them
// runs a callback before it returns.
//
// On a UDP listener a Conn stands for one sender. The socket is every sender's,
// so Pause and Await hold them all, Abort and CloseWrite do nothing, and Close and
// Finish do nothing before OnShutdown.
//
// A UDP reply leaves from the address that the request was sent to. For a broadcast or a
// multicast, and on the BSDs for an empty reply, the system picks one. A datagram that
// cannot be sent, or that a client's peer refuses, goes to OnError. With an OnShutdown,
// the socket stays open while a reply may still come: while it has sent fewer datagrams
// than it took, has a timer waiting, or has ever given out a Ref or its Loop. Finish or
// Close ends that wait, which otherwise ends one second before shutdown.timeout, or at
// half of a timeout under two seconds.
//
// # How a connection ends
//
// Closing a socket with unread input resets it, which destroys the replies on their
// way. Where that could happen, the socket sends its FIN and discards input until the
// peer has the output, and for at most 5 seconds more. OnClose does not wait for that.
//
// When the server discards input, it resets the connection once the peer has
// acknowledged the output. These cases differ:
//   - An unhandled error closes with no reset if an OnError has written to the peer.
//   - A peer that has never been written to gets a reset for any unhandled error of a
//     handler, since it could not otherwise tell the failure from a clean close.
//   - Input that cannot be decoded draws a reset only where no replies are expected:
//     from a Serve or a route with no result, or once messages have passed without one.
//
// An idle timeout with no OnIdle waits for a reply that is still streaming. A graceful
// stop waits for a handler that has paused or is streaming from OnWritable, and for a
// gap in the input of a peer that is never written to. A paused connection notices a
// reset, but its OnEOF waits behind its unread messages.
type Conn[Out any] conn.Handle[Out]

// An AnyConn is a [Conn], whatever it writes.
type AnyConn conn.AnyHandle

func (c Conn[Out]) s() *conn.Scope    { return conn.Handle[Out](c).Scope() }
func (c Conn[Out]) tag() conn.Tag     { return conn.Handle[Out](c).Tag() }
func (c Conn[Out]) peer() conn.Sender { return c.tag().Sender }

// The compiler passes on the body of an internal method only if this package has inlined
// it. Without that, handlers and generated code would make five more calls for a message.
var _ = func(s *conn.Scope) {
	if s.More(nil, 0) && s.AtEOF() && s.Interrupted() && s.Admit(s.Tag()) == nil && s.Transport() != nil {
		s.Enter(0)
		_ = s.Commit(s.Buffer())
	}
}

// Write encodes msg before it returns, so msg may be borrowed. The bytes are sent by
// the end of the turn. Output past max_write_buffer, apart from one message that
// alone would fill it, aborts the connection with [ErrWriteOverflow]. Large output for
// which the server has no room does so with [ErrOverBudget].
//
// In HTTP, a Conn that came with a request returns [ErrAnswered] once that has its response.
//
// The call is indirect, so whatever msg points to moves to the heap. To avoid an
// allocation, write a struct by value, and take bytes from a package-level variable, a
// field of the handler or the message, not from a literal or a local array.
//
// A codec's own Conn writes raw bytes, which do not pass through Encode.
func (c Conn[Out]) Write(msg Out) error {
	w := conn.Handle[Out](c).Writer()
	if w == nil {
		return ErrClosed
	}
	if err := w.Scope().Admit(c.tag()); err != nil {
		return err
	}
	err := w.Write(msg)
	if err != nil && conn.IsDrop(err) {
		return nil
	}
	return err
}

// Writable reports whether the peer is keeping up. It turns false above the
// high watermark, and true again, with OnWritable, below the low one.
func (c Conn[Out]) Writable() bool { return c.s().Writable() }

// Unsent returns the bytes of output that the system has yet to take.
func (c Conn[Out]) Unsent() int {
	if !c.s().Attached() {
		return 0
	}
	return c.s().Transport().Unsent()
}

// Pause stops messages, even those that have arrived already, until Resume.
//
// If several handlers pause in their own callbacks, it takes as many Resumes, from
// anywhere. A codec's pause and those of the other handlers cannot end each other.
func (c Conn[Out]) Pause() { c.s().Pause(c.pause()) }

// Resume undoes Pause. Messages come again unless something else keeps them back: see
// [Conn.Held].
func (c Conn[Out]) Resume() { c.s().Resume(c.pause()) }

// pause returns the hold that c owns. Only a codec's writer has the method.
func (c Conn[Out]) pause() conn.Hold {
	if _, ok := conn.Handle[Out](c).Writer().(interface{ OfCodec() }); ok {
		return conn.HoldCodecPause
	}
	return conn.HoldPause
}

// Held reports whether a Pause, an Await, a Broadcast, in_flight or max_buffered is keeping
// messages back. For backpressure, which does so too, see [Conn.Writable].
func (c Conn[Out]) Held() bool { return !c.s().Closing() && c.s().HeldBy(conn.HoldsOfServer) }

// Await runs work on the server's blocking pool, once the current callback has
// returned, and afterwards then, on the loop, with its error. A nil then passes
// that error to the OnErrors.
//
// Meanwhile the connection decodes nothing, so replies keep their order and the
// current message stays valid. Its timers and tasks do run, and must not touch
// what work uses. A close cancels the context and skips then, and OnClose waits
// for work to return.
//
// Await returns [ErrFull] if the pool is saturated, and [ErrAwaiting] if the
// connection is awaiting already.
//
// A stage that awaits gets the same message again once then returns nil. If then
// returns [Drop], the message is swallowed.
func (c Conn[Out]) Await(work func(context.Context) error, then func(Conn[Out], error) error) error {
	return c.s().Await(c.tag(), work, func(err error) error {
		if then == nil {
			return err
		}
		return then(c, err)
	})
}

// Draining reports whether the server has been asked to stop. It is true through
// the drain delay, ahead of OnShutdown, so a protocol can send its peers elsewhere.
func (c Conn[Out]) Draining() bool {
	return c.s() != nil && c.s().Transport().Worker.Phase != executor.Serving
}

// Stopping returns a channel that is closed when the server's connections get OnShutdown,
// for code that has a context and no callback. A stream or a long poll should then end.
// The context itself goes on, so that the request can finish.
//
// The context must come from a route, a [Reply] or an Await. For any other the channel is nil.
func Stopping(ctx context.Context) <-chan struct{} { return conn.Stopping(ctx) }

// CloseWrite sends what was written and then a FIN. Messages still arrive, and
// the connection closes when they end.
func (c Conn[Out]) CloseWrite() error {
	if c.s().Closing() {
		return ErrClosed
	}
	c.s().Ask(conn.CloseWrite, c.tag(), nil)
	return nil
}

// Finish closes the connection once the messages that have arrived are handled,
// nothing keeps messages back, every request is answered, and OnWritable has no more to
// write. A shutdown does that for a pipeline that has no OnShutdown, and the peer's FIN
// for one with no OnEOF.
func (c Conn[Out]) Finish() { c.s().Ask(conn.Finish, c.tag(), nil) }

// Close sends what was written and closes; OnClose is given cause. It gives up
// if the peer takes nothing for close_timeout.
func (c Conn[Out]) Close(cause error) { c.s().Ask(conn.Close, c.tag(), cause) }

// Abort discards the unsent output and resets the connection; OnClose is given
// cause. It also cuts short a Close that is still sending.
func (c Conn[Out]) Abort(cause error) { c.s().Ask(conn.Abort, c.tag(), cause) }

// SetFarewell is for a codec whose protocol ends with a message of its own. When
// the connection closes, other than by an abort or after CloseWrite, f appends that
// message to the output, as an encoder does. The socket then lingers for an answer,
// which it discards. On UDP it does nothing.
func (c Conn[Out]) SetFarewell(f func(dst []byte, cause error) []byte) { c.s().SetFarewell(f) }

// Loop returns the loop that serves the connection.
func (c Conn[Out]) Loop() Loop {
	c.s().NoteRef() // since Execute is a way back to c
	return opaque.Wrap[Loop](c.s().Transport().Loop)
}

// Now returns the time, read once a turn: it is far cheaper than time.Now, and
// behind it by as long as the turn has taken.
func (c Conn[Out]) Now() time.Time { return c.s().Transport().Loop.Wall() }

// RemoteAddr returns the peer's address. It is nil until a dial has connected.
func (c Conn[Out]) RemoteAddr() net.Addr { return c.s().Transport().RemoteAddr(c.peer()) }

// LocalAddr returns this end's address. It is nil until a dial has connected. On a
// UDP listener it is the address that the datagram was sent to, from which replies leave.
func (c Conn[Out]) LocalAddr() net.Addr {
	local := c.s().Transport().Local
	if c.peer() == (conn.Sender{}) || !c.peer().Value().Local.IsValid() {
		return local
	}
	return net.UDPAddrFromAddrPort(netip.AddrPortFrom(c.peer().Value().Local, local.(*net.UDPAddr).AddrPort().Port()))
}

// Report logs an error with the connection's listener and peer. It shares the
// loop's limit of ten a second, so no peer can flood the log through it. In HTTP
// the line also has the request's method, route and id.
func (c Conn[Out]) Report(msg string, err error) { c.s().ReportFor(c.tag(), msg, err) }

// Log writes to the server's log, with the connection's loop, listener and peer.
// A slog.LogValuer is resolved before it returns, so it may use borrowed memory.
// Unlike [Conn.Report] it has no limit. A message with a control character is quoted.
func (c Conn[Out]) Log(level slog.Level, msg string, attrs ...slog.Attr) {
	ctx := context.Background()
	if c.s() == nil || !c.s().Transport().Worker.Log.Enabled(ctx, level) {
		return
	}
	t := c.s().Transport()
	all := t.Identity(c.peer())
	for _, a := range attrs {
		all = append(all, slog.Attr{Key: a.Key, Value: a.Value.Resolve()})
	}
	t.Worker.Log.LogAttrs(ctx, level, executor.OneLine(msg), all...)
}
