package jsongen

import (
	"bytes"
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"time"
)

// Unmarshal gives a value to v, which may keep it.
func Unmarshal(r *Reader, v json.Unmarshaler) {
	if start := r.pos; r.skip() != nil {
		r.check(start, v.UnmarshalJSON(r.own(span{start: start, end: r.pos})))
	}
}

// Text gives a string to v, which may keep it.
func Text(r *Reader, v encoding.TextUnmarshaler) {
	start := r.pos
	if r.peek() != '"' {
		r.nullOr(wantString)
	} else if text := r.own(r.scanString()); !r.failed() {
		r.check(start, v.UnmarshalText(text))
	}
}

// Other has encoding/json read a value into what v points to.
func Other(r *Reader, v any) {
	start := r.pos
	if r.skip() == nil {
		return
	}
	text := r.own(span{start: start, end: r.pos})
	var err error
	if r.Strict {
		d := json.NewDecoder(bytes.NewReader(text))
		d.DisallowUnknownFields()
		err = d.Decode(v)
	} else {
		err = json.Unmarshal(text, v)
	}
	if err == nil {
		return
	}
	e := translate(start, err)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		r.pinpoint(e, wrong)
	}
	r.failWith(e)
}

// pinpoint moves e to the value that encoding/json refused, whose own path has no
// indexes and has the names of embedded structs. An offset that came through an
// UnmarshalJSON is in some other text, and is known by leading elsewhere.
func (r *Reader) pinpoint(e *Error, wrong *json.UnmarshalTypeError) {
	if wrong.Offset < 1 || wrong.Offset > int64(r.pos-e.Offset) {
		return
	}
	offset := e.Offset + int(wrong.Offset) - 1 // the last byte of a scalar, or a bracket
	path := new(locator).path(r.in, offset)
	field := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
	if bytes.Contains(fold(nil, []byte(path)), fold(nil, []byte(field))) {
		e.Offset, e.Path = offset, ""
	}
}

// PresentInString is Present for a field with the option "string", to which "null" is null too.
func (r *Reader) PresentInString() bool {
	text := r.in[r.pos:]
	if !bytes.HasPrefix(text, []byte(`"n`)) && !bytes.HasPrefix(text, []byte(`"\`)) {
		return r.Present()
	}
	ahead := Reader{in: text[:min(len(text), len(`""`)+len("null")*unitSize)]}
	return string(ahead.borrow(ahead.scanString())) != "null"
}

// Quoted reads a field with the option "string".
func Quoted[T any](r *Reader, v *T) {
	start := r.pos
	text := r.skip()
	if text == nil {
		return
	}
	field := struct {
		V T `json:",string"` //nolint:staticcheck // T is a scalar, or points to one
	}{*v}
	if err := json.Unmarshal([]byte(`{"V":`+string(text)+`}`), &field); err != nil {
		e := translate(start, err)
		if e.Path = ""; e.Err == nil {
			e.Reason, e.Found = "must be a string that holds "+describe(reflect.TypeFor[T]()), ""
		}
		r.failWith(e)
	}
	*v = field.V
}

// QuotedInt is Quoted, with a short cut for the usual id.
func QuotedInt[T signed | unsigned](r *Reader, v *T) {
	start := r.pos
	if r.peek() == '"' {
		r.pos++
		if n, ok := r.natural(); ok && r.peek() == '"' && uint64(T(n)) == n {
			r.pos++
			*v = T(n)
			return
		}
	}
	r.pos = start
	Quoted(r, v)
}

// check fails with the error, if any, of a method that was given the value at offset.
func (r *Reader) check(offset int, err error) {
	if err != nil {
		r.failWith(translate(offset, err))
	}
}

// translate rewords the errors of encoding/json that name Go's types. Those of the
// user's methods are theirs to word.
func translate(offset int, err error) *Error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		e := mismatch(offset, describe(wrong.Type), wrong.Value)
		if strings.HasPrefix(wrong.Value, "number ") {
			e = &Error{Offset: offset, Reason: "must be " + describe(wrong.Type) + " that is in range"}
		}
		e.Path = wrong.Field
		return e
	}
	e := &Error{Offset: offset}
	_, badTime := errors.AsType[*time.ParseError](err)
	_, badBytes := errors.AsType[base64.CorruptInputError](err)
	switch text := err.Error(); {
	case badTime, strings.HasPrefix(text, "Time.Unmarshal"):
		e.Reason, e.Err = "has an invalid time", err
	case badBytes:
		e.Reason, e.Err = "has invalid base64", err
	case strings.HasPrefix(text, "json: unknown field "):
		e.Reason = "has the " + strings.TrimPrefix(text, "json: ")
	case strings.HasPrefix(text, "json: "):
		e.Reason = "has a value of the wrong form"
	default:
		e.Reason, e.Err = text, err
	}
	return e
}

// describe says what JSON a t is read from.
func describe(t reflect.Type) string {
	const unknown = "another kind of value"
	if t == nil {
		return unknown
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[json.Number](), kind == reflect.Float32, kind == reflect.Float64:
		return wantNumber
	case kind == reflect.String, reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return wantString
	case kind == reflect.Bool:
		return wantBool
	case reflect.Int <= kind && kind <= reflect.Uintptr:
		return wantInteger
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return wantBase64
	case kind == reflect.Slice, kind == reflect.Array:
		return wantArray
	case kind == reflect.Struct, kind == reflect.Map:
		return wantObject
	}
	return unknown
}
