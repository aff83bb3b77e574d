// Package httpjson reads and writes JSON bodies. [Read] and [Reply] are for a route
// that takes a request, and use encoding/json; a typed route has generated code.
package httpjson

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen/jsongen"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
)

const contentType = "application/json"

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
	in, err := Open(r, reflect.TypeFor[T]().Kind() == reflect.Pointer)
	if err != nil {
		return v, err
	}
	jsongen.Other(&in, &v)
	if err := in.End(); err != nil {
		return v, &http1.Error{Status: 400, Message: Describe(err)}
	}
	return v, nil
}

// Open is the part of [Read] that comes before the JSON, for generated code. An
// optional body that is empty is read as null.
func Open(r http1.Request, optional bool) (jsongen.Reader, error) {
	text, err := textOf(r)
	in := jsongen.NewReader(text)
	in.Budget = exchange.Request(r).Budget()
	switch {
	case err != nil:
		return in, err
	case !in.Blank() && !in.OnlyNull():
		return in, nil
	case optional:
		return jsongen.NewReader(null), nil
	}
	return in, &http1.Error{Status: 400, Message: "the request needs a JSON body"}
}

var null = []byte("null")

// textOf returns the JSON text in the body of r.
func textOf(r http1.Request) ([]byte, error) {
	if len(r.Body()) == 0 && !r.BodyPending() { // some clients give even this a type
		return nil, nil
	}
	if t := r.Header("Content-Type"); t != nil && !isJSON(t) {
		return nil, &http1.Error{Status: 415, Message: "the body must be " + contentType}
	}
	if r.BodyPending() { // which must not pass for an empty one
		return nil, http1.NeedBody
	}
	return decoded(r)
}

func isJSON(mediaType []byte) bool {
	if string(mediaType) == contentType {
		return true
	}
	name, _, _ := strings.Cut(string(mediaType), ";")
	name = strings.ToLower(strings.TrimSpace(name))
	return name == contentType || strings.HasPrefix(name, "application/") && strings.HasSuffix(name, "+json")
}

// Describe says in one line why a body could not be read, for generated code.
func Describe(err error) string {
	if e, ok := errors.AsType[*jsongen.Error](err); ok && e.Found != "" {
		return cmp.Or(e.Path, "the body") + " cannot be a JSON " + e.Found
	}
	return "invalid JSON: " + err.Error()
}

// Reply marshals v into a response, unless there is an error to pass on. The status
// is 200, or that of an HTTPStatus() int method of v. A nil pointer is sent as null.
func Reply[T any](v T, err error) (http1.Response, error) {
	if err != nil {
		return http1.Response{}, err
	}
	r := http1.Response{ContentType: contentType}
	if r.Body, err = json.Marshal(&v); err != nil { // by address, to reach a MarshalJSON with a pointer receiver
		return http1.Response{}, err
	}
	if r.Status, err = Status(v); err != nil {
		return http1.Response{}, err
	}
	return r, nil
}

// Status returns that of an HTTPStatus() int method of v, or 0 if there is none.
func Status[T any](v T) (status int, err error) {
	if s, ok := any(&v).(withStatus); ok {
		status = s.HTTPStatus()
	} else if s, ok := any(v).(withStatus); ok {
		status = statusOf(s)
	}
	if status != 0 && status < 200 {
		return 0, fmt.Errorf("httpjson: the HTTPStatus of %T is %d, which cannot end a request", v, status)
	}
	return status, nil
}

type withStatus interface{ HTTPStatus() int }

// statusOf returns 0 for a nil pointer, unless its method is written to take one.
func statusOf(s withStatus) int {
	if v := reflect.ValueOf(s); v.Kind() == reflect.Pointer && v.IsNil() {
		defer func() { _ = recover() }()
	}
	return s.HTTPStatus()
}
