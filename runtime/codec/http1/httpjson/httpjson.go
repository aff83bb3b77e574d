// Package httpjson reads and writes the JSON of typed routes, with encoding/json.
// A route on the loop can call it too.
package httpjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/internal/jsontext"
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
	value, err := valueOf(r)
	if err != nil {
		return v, err
	}
	if len(value) == 0 || string(value) == "null" {
		if reflect.TypeFor[T]().Kind() == reflect.Pointer {
			return v, nil
		}
		return v, &http1.Error{Status: 400, Message: "the request needs a JSON body"}
	}
	if err := json.Unmarshal(value, &v); err != nil {
		return v, &http1.Error{Status: 400, Message: describe(err)}
	}
	return v, nil
}

// valueOf returns the JSON text in the body of r.
func valueOf(r http1.Request) ([]byte, error) {
	if len(r.Body()) == 0 && !r.BodyPending() { // some clients give even this a type
		return nil, nil
	}
	if t := r.Header("Content-Type"); t != nil && !isJSON(t) {
		return nil, &http1.Error{Status: 415, Message: "the body must be " + contentType}
	}
	if r.BodyPending() { // which must not pass for an empty one
		return nil, http1.NeedBody
	}
	body, err := decoded(r)
	if err != nil {
		return nil, err
	}
	value, err := jsontext.Trim(body)
	if err != nil {
		return nil, &http1.Error{Status: 400, Message: describe(err)}
	}
	return value, nil
}

func isJSON(mediaType []byte) bool {
	if string(mediaType) == contentType {
		return true
	}
	name, _, _ := strings.Cut(string(mediaType), ";")
	name = strings.ToLower(strings.TrimSpace(name))
	return name == contentType || strings.HasPrefix(name, "application/") && strings.HasSuffix(name, "+json")
}

// describe keeps the names of Go types from the client.
func describe(err error) string {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return "invalid JSON: " + err.Error()
	case wrong.Field == "":
		return fmt.Sprintf("the body cannot be a JSON %s", wrong.Value)
	}
	return fmt.Sprintf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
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
	if s, ok := any(&v).(withStatus); ok {
		r.Status = s.HTTPStatus()
	} else if s, ok := any(v).(withStatus); ok {
		r.Status = statusOf(s)
	}
	if r.Status != 0 && r.Status < 200 {
		return http1.Response{}, fmt.Errorf("httpjson: the HTTPStatus of %T is %d, which cannot end a request", v, r.Status)
	}
	return r, nil
}

type withStatus interface{ HTTPStatus() int }

// statusOf returns 0 for a nil pointer, unless its method is written to take one.
func statusOf(s withStatus) int {
	if v := reflect.ValueOf(s); v.Kind() == reflect.Pointer && v.IsNil() {
		defer func() { _ = recover() }()
	}
	return s.HTTPStatus()
}
