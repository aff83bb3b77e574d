// Package jsonreply is the half of package httpjson that writes. Generated code calls
// it directly, so that a server that reads no JSON does not link gzip.
package jsonreply

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// Of marshals a route's result, unless there is an error to pass on.
func Of[T any](v T, err error) (http1.Response, error) {
	if err != nil {
		return http1.Response{}, err
	}
	r := http1.Response{ContentType: "application/json"}
	if r.Body, err = json.Marshal(&v); err != nil { // by address, to reach a MarshalJSON with a pointer receiver
		return http1.Response{}, err
	}
	if s, ok := any(&v).(withStatus); ok {
		r.Status = s.HTTPStatus()
	} else if s, ok := any(v).(withStatus); ok {
		r.Status = statusOf(s)
	}
	if r.Status != 0 && r.Status < 200 {
		return http1.Response{}, fmt.Errorf("the HTTPStatus of %T is %d, which cannot end a request", v, r.Status)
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

// Refuse returns {"error": message}, which is how a typed route's errors are sent.
func Refuse(status int, message string) http1.Response {
	r, _ := Of(map[string]string{"error": message}, nil) // strings always marshal
	r.Status = status
	return r
}
