package loop

import (
	"context"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
)

// A Reply is one request, which is owed exactly one answer. A last handler or a route may
// take it in place of a [Conn], and answer before it returns or from any later callback on
// the loop. Other loops and goroutines use its [Reply.Ref].
//
// A Reply is comparable and can be stored. Its answer reaches only its own request.
//
// One that is answered before its method returns allocates nothing. An error after the
// answer is only logged. An error that no OnError handles closes the connection, after
// the answers that were due before it. So does a timeout once part of the answer has
// been written, even if it is handled.
//
// # Order
//
// With order: request, an answer waits for those before it. So do Close, CloseWrite and
// an unhandled error, which stop the decoding, and abort the connection if they wait
// for close_timeout. A half-close, Finish, Switch and a shutdown wait for every open
// request.
//
// An early answer waits as bytes. If an Encode or an OnWrite of the program's may keep
// state, it waits as a copy and is encoded when it is due, and an error then closes the
// connection. Early output counts against max_buffered, and stops the reading above the
// high watermark. With pause_on_unwritable, whole answers do not count against
// max_write_buffer, since in_flight bounds them.
//
// # Blocking routes
//
// A blocking route is a request too. Those that overlap each get a copy of their
// message. Work that outlasts its timeout keeps its place in in_flight until it
// returns. Work that is still queued is dropped at its timeout, or with
// [context.Canceled] at a FIN under on_eof: cancel. Work that found a free worker
// starts in any case.
type Reply[Out any] opaque.Box[conn.Reply[Out]]

// Send answers the request, and msg may be borrowed. After an answer, a timeout or the close,
// it returns [ErrAnswered] and sends nothing. An error in encoding fails the request.
func (r Reply[Out]) Send(msg Out) error {
	if h := opaque.Open(r); h.To != nil {
		return h.To.Send(h.Conn, msg)
	}
	return ErrAnswered
}

// Fail ends the request as if its method had returned err: what an OnError writes is the answer.
// [Drop] ends it with none, except over HTTP. After an answer, Fail does nothing.
func (r Reply[Out]) Fail(err error) {
	if h := opaque.Open(r); h.To != nil && err != nil {
		h.To.Fail(h.Conn, err)
	}
}

// Context returns a context that ends with the request, at its timeout, and when the client
// leaves. It is made only if asked for.
//
// With on_eof: cancel a FIN counts as leaving, even behind unread input, and also for
// an Await that a message began. An HTTP/2 stream ignores on_eof.
func (r Reply[Out]) Context() context.Context {
	return opaque.Open(r).To.Context(opaque.Open(r).Conn)
}

// Conn returns the request's connection. What that writes before Send is part of the answer,
// and takes its turn with it.
//
// An error of its timers or its Await fails the request. After Send it can push, and
// after a timeout it writes nothing.
func (r Reply[Out]) Conn() Conn[Out] { return Conn[Out](opaque.Open(r).Conn) }

// Ref returns the handle for other goroutines.
func (r Reply[Out]) Ref() ReplyRef[Out] { return ReplyRef[Out](r) }

// A ReplyRef is a [Reply] for any goroutine. Its methods never block, and no full queue refuses them.
type ReplyRef[Out any] opaque.Box[conn.Reply[Out]]

// Send is [Reply.Send], and copies msg as [Ref.Send] does.
func (r ReplyRef[Out]) Send(msg Out) error { return r.post(msg, nil) }

// Fail is [Reply.Fail], and returns [ErrAnswered] if it came too late.
func (r ReplyRef[Out]) Fail(err error) error {
	if err == nil {
		return nil
	}
	return r.post(*new(Out), err)
}

func (r ReplyRef[Out]) post(msg Out, err error) error {
	if h := opaque.Open(r); h.To != nil {
		return h.To.Post(h.Conn, msg, err)
	}
	return ErrAnswered
}
