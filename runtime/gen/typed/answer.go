package typed

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen/jsongen"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/loop"
)

// An Answer is the response that is being made of a route's result.
type Answer struct {
	JSON *jsongen.Writer // nil if there is no body

	status int
	header []http1.Field
	err    error
}

// SetStatus takes that of the result, which is 0 for the usual one.
func (a *Answer) SetStatus(status int) {
	a.status = status
	if status != 0 && status < 200 {
		a.fail(fmt.Errorf("the HTTPStatus of a result is %d, which cannot end a request", status))
	}
}

// Status returns that of an HTTPStatus() int method of v, or 0 if there is none.
func Status[T any](v T) int {
	if s, ok := any(&v).(withStatus); ok {
		return s.HTTPStatus()
	}
	if s, ok := any(v).(withStatus); ok {
		return statusOf(s)
	}
	return 0
}

type withStatus interface{ HTTPStatus() int }

// statusOf returns 0 for a nil pointer, unless its method is written to take one.
func statusOf(s withStatus) int {
	if v := reflect.ValueOf(s); v.Kind() == reflect.Pointer && v.IsNil() {
		defer func() { _ = recover() }()
	}
	return s.HTTPStatus()
}

func (a *Answer) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// Add adds a field to the header, unless its value is empty.
func (a *Answer) Add(name, value string) {
	if value == "" {
		return
	}
	if a.header == nil {
		a.header = make([]http1.Field, 0, 4)
	}
	a.header = append(a.header, http1.Field{Name: name, Value: value})
}

// AddText adds the text of v.
func (a *Answer) AddText(name string, v encoding.TextMarshaler) {
	text, err := v.MarshalText()
	if err != nil {
		a.fail(fmt.Errorf("the header field %s: %w", name, err))
	}
	a.Add(name, string(text))
}

// AddTime adds an HTTP date, unless t is zero.
func (a *Answer) AddTime(name string, t time.Time) {
	if !t.IsZero() {
		a.Add(name, t.UTC().Format(httpDate))
	}
}

// AddDuration adds whole seconds, rounded up, as Retry-After has, unless there are none.
func (a *Answer) AddDuration(name string, d time.Duration) {
	if d > 0 {
		a.Add(name, strconv.FormatInt(int64((d-1)/time.Second)+1, 10))
	}
}

func (a *Answer) response(body []byte) http1.Response {
	if a.JSON == nil {
		return http1.Response{Status: cmp.Or(a.status, 204), Header: a.header}
	}
	return http1.Response{Status: a.status, ContentType: jsonType, Header: a.header, Body: body}
}

// Send writes the answer on the loop, straight from its buffer.
func (a Answer) Send(c loop.Conn[http1.Response]) error {
	var body []byte
	if a.JSON != nil {
		defer a.JSON.Release()
		var err error
		body, err = a.JSON.Bytes()
		a.fail(err)
	}
	if a.err != nil {
		return a.err
	}
	return c.Write(a.response(body))
}

// take returns a response that owns its memory.
func (a Answer) take() (http1.Response, error) {
	var body []byte
	if a.JSON != nil {
		var err error
		body, err = a.JSON.Take()
		a.fail(err)
	}
	if a.err != nil {
		return http1.Response{}, a.err
	}
	return a.response(body), nil
}

// Result returns the response of a route off the loop. It calls answer within max_buffered.
func Result(r http1.Request, answer func() Answer) (response http1.Response, err error) {
	refused := exchange.Request(r).Encode(func() int {
		response, err = answer().take()
		return cap(response.Body)
	})
	if refused != nil {
		return http1.Response{}, refused
	}
	return response, err
}
