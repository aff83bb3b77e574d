package http1

import (
	"errors"
	"fmt"
	"io"

	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/internal/httpwire"
	"github.com/loopgen/loopgen/runtime/loop"
)

// An Error is an error with a status, which the client is told about.
//
// An error that no OnError has handled is answered by the codec. If it is or wraps
// an Error, or an error with an HTTPStatus method whose type is of the server's own
// module, the response has that one's status and text, and [loop.ErrNoRoute] is a 404.
// Text that quotes a wrapped error of another module is logged instead.
// Any other is logged, and its text stays on the server: the status is 503 for
// [loop.ErrFull], [loop.ErrOverBudget] and a [loop.Pool] that has no connection, 504 for
// [context.DeadlineExceeded], and otherwise 500.
//
// The status must be from 300 to 599. The server's own module is the one that holds the
// generated code, and package main. If an error quotes one of another module, the client
// gets the status alone, or a 500 if it is the other error's status too.
//
// An OnError that returns nil and writes no response leaves the error unhandled, unless an
// Await, a Reply, a route off the loop or a Ref taken for this request may still answer.
// The codec's responses pass the stages' OnWrite, even where no OnMessage came before. The
// router's 404 and 405 are JSON if any route is a typed one.
type Error struct {
	Status  int
	Message string       // empty for the status's own text
	Header  []Field      // such as WWW-Authenticate or Retry-After
	Fields  []FieldError // which a typed route sends as "fields"
}

// A FieldError is what is wrong with one field of a request's input.
type FieldError struct {
	Name    string // as the client knows it, such as limit or items[2].quantity
	Message string // such as "must be at least 1"
}

func (e *Error) Error() string { return httpmsg.CastError[httpmsg.Error](e).Error() }

// HTTPStatus returns e.Status.
func (e *Error) HTTPStatus() int { return e.Status }

var (
	errTimeout   = &Error{Status: 408}
	errLargeBody = &Error{Status: 413}
	errTruncated = fmt.Errorf("%w: %w", &Error{Status: 400, Message: "the request is incomplete"}, io.ErrUnexpectedEOF)
	errSwitched  = errors.New("http1: the response changed protocols, but the handler did not Switch")
)

// OnError answers an error that no later handler has handled: see [Error]. If the
// response has begun, it closes so that the client cannot take that for a whole one.
func (c *Codec) OnError(conn loop.Conn[[]byte], err error) error {
	undecodable := exchange.IsUndecodable(err)
	evicted := undecodable && errors.Is(exchange.WithoutNil(err), loop.ErrOverBudget)
	switch {
	case evicted && (c.phase == inHead || c.phase == inBody):
		err = c.reject(loop.ErrOverBudget)
	case evicted && c.phase != answering: // no response is due, and the runtime has logged it
		return nil
	case undecodable && c.phase == inHead: // the runtime's own error: over max_read_buffer
		err = c.reject(httpwire.ErrLargeHeader)
	case undecodable && c.phase == inBody:
		err = c.reject(errLargeBody)
	}
	if c.phase != answering {
		return err
	}
	err = exchange.WithoutNil(err)
	if c.exchange().Late() { // it would close an idle connection, but is not this request's answer
		conn.Report("error after the answer", err)
		c.closing, c.cause = true, err
		return nil
	}
	if c.exchange().Diverting() && !undecodable && !exchange.IsPanic(err) {
		return exchange.Fail[Error](c.exchange(), err)
	}
	c.endStream(err)
	if c.wire.Begun() {
		if c.wire.EndsByClose() {
			conn.Abort(err)
		}
		if undecodable { // the peer's doing, which is not for the log
			return nil
		}
		return err
	}
	if undecodable || exchange.IsPanic(err) {
		c.closing, c.cause = true, err
	}
	return exchange.Fail[Error](c.exchange(), err)
}

// incomplete returns why a message that is not whole never will be, or nil.
func (c *Codec) incomplete(err error, atEOF bool) error {
	switch {
	case err != nil:
		return c.reject(err).Err
	case atEOF:
		return c.reject(errTruncated).Err
	}
	return nil
}

// reject gives up on the input. A last response is then due, which any handler's
// OnError can write.
func (c *Codec) reject(err error) *loop.DecodeError {
	if e, ok := err.(*httpmsg.Error); ok { //nolint:errorlint // httpwire does not wrap
		err = httpmsg.CastError[Error](e)
	}
	cause := &loop.DecodeError{Err: err}
	c.phase, c.closing, c.cause = max(c.phase, answering), true, cause
	return cause
}
