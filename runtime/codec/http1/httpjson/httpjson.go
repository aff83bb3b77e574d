// Package httpjson reads and writes the JSON of typed routes, with encoding/json.
// A route on the loop can call it too.
package httpjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

const contentType = "application/json"

// Read unmarshals the body of r into a T, which is never a nil pointer. Its error
// is an [http1.Error]: 415 if the Content-Type is there and is not JSON, which keeps
// the forms of other sites out, and 400 if the body is not a T.
func Read[T any](r http1.Request) (v T, err error) {
	if t := r.Header("Content-Type"); t != nil && !isJSON(t) {
		return v, &http1.Error{Status: 415, Message: "the body must be " + contentType}
	}
	body := bytes.Trim(r.Body(), " \t\r\n")
	if len(body) == 0 || string(body) == "null" {
		return v, &http1.Error{Status: 400, Message: "the request needs a JSON body"}
	}
	if err := json.Unmarshal(body, &v); err != nil {
		return v, &http1.Error{Status: 400, Message: describe(err)}
	}
	return v, nil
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
// is 200, or that of an HTTPStatus() int method of v.
func Reply[T any](v T, err error) (http1.Response, error) {
	if err != nil {
		return http1.Response{}, err
	}
	r := http1.Response{ContentType: contentType}
	if r.Body, err = json.Marshal(&v); err != nil { // by address, to reach a MarshalJSON with a pointer receiver
		return http1.Response{}, err
	}
	type withStatus interface{ HTTPStatus() int }
	if s, ok := any(&v).(withStatus); ok {
		r.Status = s.HTTPStatus()
	} else if s, ok := any(v).(withStatus); ok {
		r.Status = s.HTTPStatus()
	}
	return r, nil
}

// Refuse returns {"error": message}, which is how a typed route's errors are sent.
func Refuse(status int, message string) http1.Response {
	r, _ := Reply(map[string]string{"error": message}, nil) // strings always marshal
	r.Status = status
	return r
}
