// Package httpjson reads and writes JSON bodies. [Read] and [Reply] are for a route
// that takes a request, and use encoding/json; a typed route has generated code.
package httpjson

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen/jsongen"
	"github.com/loopgen/loopgen/runtime/gen/typed"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// Read unmarshals the body of r, which may be gzipped, into a T. If T is a pointer,
// the body is optional: an empty one or null gives nil. The error is an [http1.Error]:
//
//   - 415 for a body whose Content-Type is not JSON, which keeps out the data of other
//     sites' forms, or that has another Content-Encoding
//   - 413 for a body that inflates to more than max_body
//   - 400 for one that is not UTF-8, or is not a T
//
// In a stage, it returns [http1.NeedBody] while the body is pending. Off the loop, it
// returns loop.ErrOverBudget if max_buffered leaves no room for the inflated body.
func Read[T any](r http1.Request) (v T, err error) {
	in, err := typed.Body(r, reflect.TypeFor[T]().Kind() == reflect.Pointer)
	if err != nil {
		return v, err
	}
	jsongen.Other(&in, &v)
	if err := in.End(); err != nil {
		return v, &http1.Error{Status: 400, Message: typed.Describe(err)}
	}
	return v, nil
}

// Reply marshals v into a response, unless there is an error to pass on. The status
// is 200, or that of an HTTPStatus() int method of v. A nil pointer is sent as null.
func Reply[T any](v T, err error) (http1.Response, error) {
	if err != nil {
		return http1.Response{}, err
	}
	r := http1.Response{ContentType: "application/json"}
	if r.Body, err = json.Marshal(&v); err != nil { // by address, to reach a MarshalJSON with a pointer receiver
		return http1.Response{}, err
	}
	r.Status = typed.Status(v)
	if r.Status != 0 && r.Status < 200 {
		return http1.Response{}, fmt.Errorf("httpjson: the HTTPStatus of %T is %d, which cannot end a request", v, r.Status)
	}
	return r, nil
}

// Refuse returns {"error": message}, which is how a typed route's errors are sent.
func Refuse(status int, message string) http1.Response {
	r := typed.Refuse(status, message)
	return *httpmsg.CastResponse[http1.Response](&r)
}
