package http1

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/loopgen/loopgen/runtime/loop"
)

// An Error is an error with a status, which the client is told about.
//
// An error that no OnError has handled is answered by the codec. If it is or wraps
// an Error, or an error with an HTTPStatus method whose type is of the server's own
// module, the response has that one's status and text, and [loop.ErrNoRoute] is a 404.
// Text that quotes a wrapped error of another module is logged instead.
// Any other is logged, and its text stays on the server: the status is 503 for
// [loop.ErrFull], 504 for [context.DeadlineExceeded], and otherwise 500.
type Error struct {
	Status  int
	Message string  // empty for the status's own text
	Header  []Field // such as WWW-Authenticate or Retry-After
}

func (e *Error) Error() string { return cmp.Or(e.Message, reasons[e.Status], strconv.Itoa(e.Status)) }

// HTTPStatus returns e.Status.
func (e *Error) HTTPStatus() int { return e.Status }

var (
	errControl     = &Error{Status: 400, Message: "a control character in the header"}
	errRequestLine = &Error{Status: 400, Message: "malformed request line"}
	errTarget      = &Error{Status: 400, Message: "malformed request target"}
	errField       = &Error{Status: 400, Message: "malformed header field"}
	errHost        = &Error{Status: 400, Message: "a request needs one valid Host"}
	errLength      = &Error{Status: 400, Message: "invalid Content-Length"}
	errFraming     = &Error{Status: 400, Message: "the end of the body is ambiguous"}
	errChunk       = &Error{Status: 400, Message: "malformed chunked body"}
	errTimeout     = &Error{Status: 408}
	errLargeBody   = &Error{Status: 413}
	errLongTarget  = &Error{Status: 414}
	errExpect      = &Error{Status: 417}
	errLargeHeader = &Error{Status: 431}
	errCoding      = &Error{Status: 501, Message: "the only transfer coding is chunked"}
	errVersion     = &Error{Status: 505}

	errTruncated = fmt.Errorf("%w: %w", &Error{Status: 400, Message: "the request is incomplete"}, io.ErrUnexpectedEOF)
	errSwitched  = errors.New("http1: the response changed protocols, but the handler did not Switch")
)

// OnError answers an error that no later handler has handled: see [Error]. If the
// response has begun, it closes so that the client cannot take that for a whole one.
func (c *Codec) OnError(conn loop.Conn[[]byte], err error) error {
	_, undecodable := err.(*loop.DecodeError) //nolint:errorlint // the runtime closes only for these unwrapped
	_, panicked := err.(*loop.PanicError)     //nolint:errorlint // as above
	if undecodable && c.phase == inHead {     // the runtime's own error: over max_read_buffer
		err = c.reject(errLargeHeader)
	} else if undecodable && c.phase == inBody {
		err = c.reject(errLargeBody)
	}
	if c.phase != answering {
		return err
	}
	if !panicked {
		err = withoutNil(err)
	}
	c.endStream(err)
	if c.framing != notBegun {
		if c.framing == byClose { // where a FIN would mark the end
			conn.Abort(err)
		}
		if undecodable { // the peer's doing, which is not for the log
			return nil
		}
		return err
	}
	answer, expected := c.explain(err, undecodable, panicked)
	if !expected && !panicked {
		conn.Report("request failed", err)
	}
	if undecodable || panicked {
		c.closing, c.cause = true, err
	}
	if err = c.answer(c.refusal(answer)); err == nil || c.phase != answering || c.framing != notBegun {
		return err
	}
	conn.Report("cannot send the response to an error", err)
	return c.answerDirectly(c.refusal(Error{Status: 500}))
}

// withoutNil replaces an error that is or wraps a nil pointer, whose methods may panic.
func withoutNil(err error) error {
	all := causes(err, unwrap)
	if i := slices.IndexFunc(all, isNil); i >= 0 {
		return fmt.Errorf("a nil %T was returned as an error", all[i])
	}
	return err
}

// explain returns what to tell the client, and whether that is all there is to say.
func (c *Codec) explain(err error, undecodable, panicked bool) (answer Error, expected bool) {
	if panicked {
		return Error{Status: 500}, false
	}
	answer, expected = disclose(causes(err, unwrap), c.router.module())
	switch {
	case answer.Status != 0:
		return answer, expected
	case undecodable:
		return Error{Status: 400}, true
	case errors.Is(err, loop.ErrNoRoute):
		return Error{Status: 404}, true
	case errors.Is(err, loop.ErrFull):
		return Error{Status: 503}, false
	case errors.Is(err, context.DeadlineExceeded):
		return Error{Status: 504}, false
	}
	return Error{Status: 500}, false
}

// refusal is in the form of the request's route.
func (c *Codec) refusal(e Error) (r Response) {
	if route := c.head.matched(); route != nil && route.Refuse != nil {
		r = route.Refuse(e.Status, e.Error())
	} else if t := c.head.router; t != nil && t.Refuse != nil && c.head.route == Unmatched {
		r = t.Refuse(e.Status, e.Error())
	} else {
		r = Text(e.Status, e.Error()+"\n")
	}
	r.Header = append(append(r.Header, Field{"X-Content-Type-Options", "nosniff"}), e.Header...)
	return r
}

// AnswerThrough makes the codec's own responses pass the stages that have an
// OnWrite. It is for generated code.
func (c *Codec) AnswerThrough(conn loop.Conn[Response]) { c.answers = conn }

func (c *Codec) answer(r Response) error {
	if c.answers != (loop.Conn[Response]{}) {
		return c.answers.Write(r)
	}
	return c.answerDirectly(r)
}

// answerDirectly writes before it finishes, since that may close the connection.
func (c *Codec) answerDirectly(r Response) error {
	b, err := c.encode(nil, &r)
	if err != nil {
		return err
	}
	err = c.conn.Write(b)
	c.finish()
	return err
}
