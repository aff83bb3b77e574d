package typed

import (
	"cmp"
	"errors"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen/jsongen"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
)

const jsonType = "application/json"

// Body returns a reader of the JSON in the body of r, or an error that httpjson.Read
// describes. An optional body that is empty is read as null.
func Body(r http1.Request, optional bool) (jsongen.Reader, error) {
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
		return nil, &http1.Error{Status: 415, Message: "the body must be " + jsonType}
	}
	if r.BodyPending() { // which must not pass for an empty one
		return nil, http1.NeedBody
	}
	return decoded(r)
}

func isJSON(mediaType []byte) bool {
	if string(mediaType) == jsonType {
		return true
	}
	name, _, _ := strings.Cut(string(mediaType), ";")
	name = strings.ToLower(strings.TrimSpace(name))
	return name == jsonType || strings.HasPrefix(name, "application/") && strings.HasSuffix(name, "+json")
}

// Describe says in one line why a body could not be read.
func Describe(err error) string {
	if e, ok := errors.AsType[*jsongen.Error](err); ok && e.Found != "" {
		return cmp.Or(e.Path, "the body") + " cannot be a JSON " + e.Found
	}
	return "invalid JSON: " + err.Error()
}

// BadJSON returns the 400 for the error of a jsongen.Reader.
func BadJSON(err error) error {
	e, ok := errors.AsType[*jsongen.Error](err)
	if !ok {
		return err
	}
	refusal := &http1.Error{Status: 400, Message: shorten(Describe(e))}
	if e.Path != "" {
		refusal.Fields = []http1.FieldError{{Name: shorten(e.Path), Message: shorten(e.Detail())}}
	}
	return refusal
}
