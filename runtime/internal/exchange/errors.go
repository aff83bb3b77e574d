package exchange

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/loopgen/loopgen/runtime/internal/calls"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/loop"
)

// IsUndecodable reports whether err is about the client's input.
func IsUndecodable(err error) bool {
	_, ok := err.(*loop.DecodeError) //nolint:errorlint // the runtime closes only for one that is not wrapped
	return ok
}

// IsPanic reports whether err is a handler's panic.
func IsPanic(err error) bool {
	_, ok := err.(*loop.PanicError) //nolint:errorlint // as above
	return ok
}

// WithoutNil replaces an error that is or wraps a nil pointer, whose methods may
// panic. A panic stays one, whatever its value.
func WithoutNil(err error) error {
	if IsPanic(err) {
		return err
	}
	all := causes(err, unwrap)
	if i := slices.IndexFunc(all, isNil); i >= 0 {
		return fmt.Errorf("a nil %T was returned as an error", all[i])
	}
	return err
}

// errorPointer describes *http1.Error, which cannot be named from here.
type errorPointer[E any] interface {
	*E
	error
}

// Fail answers the request that is Waiting with what the client may know of err,
// and logs the rest. E is http1.Error, and err has passed [WithoutNil].
func Fail[E httpmsg.PublicError[F, B], P errorPointer[E], F httpmsg.PublicField, B httpmsg.PublicFieldError](x *Exchange, err error) error {
	x.noteFailure(err)
	answer := httpmsg.Error{Status: 500}
	if !IsPanic(err) { // which the runtime logs
		speaker, withText := owner{x.Router.module(), reflect.TypeFor[P]()}.disclose(causes(err, unwrap))
		if speaker == nil && x.call.kind != NoCall {
			if response, ok := x.Router.GRPC.StatusOf(err); ok {
				return x.refuse(response)
			}
		}
		var expected bool
		answer, expected = explain[E, P](err, speaker, withText)
		if x.scope != nil && x.scope.Deserted(err) {
			answer, expected = httpmsg.Error{Status: 503}, true
		} else if answer.Status == 500 && !expected && x.overdue() { // not every library wraps its context's error
			answer.Status = 504
		}
		if !expected {
			x.Conn.Report("request failed", err)
		}
	}
	return x.refuse(x.refusal(answer, err))
}

func (x *Exchange) refuse(response httpmsg.Response) error {
	err := x.Driver.Answer(response)
	if err == nil || x.Driver.Progress() != Waiting {
		return err
	}
	x.Conn.Report("cannot send the response to an error", err)
	return x.Driver.AnswerDirectly(x.refusal(httpmsg.Error{Status: 500}, nil))
}

// explain returns what to tell the client, and whether that is all there is to say.
func explain[E httpmsg.PublicError[F, B], P errorPointer[E], F httpmsg.PublicField, B httpmsg.PublicFieldError](err error, speaker statusError, withText bool) (answer httpmsg.Error, expected bool) {
	switch {
	case speaker != nil:
		answer.Status = speaker.HTTPStatus()
		if withText {
			answer.Message = speaker.Error()
		}
		if e, ok := errors.AsType[P](speaker); ok {
			given := httpmsg.CastError[httpmsg.Error]((*E)(e))
			answer.Header, answer.Fields = given.Header, given.Fields
		}
		return answer, withText
	case errors.Is(err, loop.ErrOverBudget): // the runtime has logged an eviction
		return httpmsg.Error{Status: 503, Header: []httpmsg.Field{{Name: "Retry-After", Value: "1"}}}, IsUndecodable(err)
	case IsUndecodable(err):
		return httpmsg.Error{Status: 400}, true
	case errors.Is(err, loop.ErrNoRoute):
		return httpmsg.Error{Status: 404}, true
	case errors.Is(err, loop.ErrFull):
		return httpmsg.Error{Status: 503}, false
	case errors.Is(err, context.DeadlineExceeded):
		return httpmsg.Error{Status: 504}, false
	case errors.Is(err, calls.ErrUnavailable):
		return httpmsg.Error{Status: 503}, false
	}
	return httpmsg.Error{Status: 500}, false
}

// refusal returns the response to e, in the form of the request's route.
func (x *Exchange) refusal(e httpmsg.Error, cause error) httpmsg.Response {
	if x.call.kind != NoCall {
		return x.Router.GRPC.Refuse(e, cause)
	}
	return x.head.entry().Refuse.of(e)
}

// Refusal is the same for a clone, on any goroutine. For a call it has yet to be translated.
func (r Request) Refusal(e httpmsg.Error) httpmsg.Response { return r.h.entry().Refuse.of(e) }

func (refuse Refusal) of(e httpmsg.Error) httpmsg.Response {
	if refuse == nil {
		refuse = refuseInText
	}
	r := refuse(e.Status, e.Error(), e.Fields...)
	r.Header = append(r.Header, httpmsg.Field{Name: "X-Content-Type-Options", Value: "nosniff"})
	r.Header = append(r.Header, e.Header...)
	return r
}

func refuseInText(status int, message string, _ ...httpmsg.FieldError) httpmsg.Response {
	return httpmsg.Response{Status: status, ContentType: httpmsg.PlainText, Body: []byte(message + "\n")}
}

// Unanswered reports whether a request is waiting with nobody left to answer it.
func (x *Exchange) Unanswered() bool {
	if d, answered := x.diversion(); d != nil { // which is an open request, but not one that answers
		return !answered && !x.scope.HeldBy(conn.HoldAwait|conn.HoldClose) && !x.scope.HasRef(conn.RefNew)
	}
	return x.Driver != nil && x.Driver.Progress() == Waiting && !x.Driver.Receiving() && !x.Late() && x.unattended()
}
