package http1

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// A Response answers a request, or is one part of the answer.
//
// The codec adds Date, Content-Length or Transfer-Encoding, and Connection, and
// leaves out the body where the method or the status allows none. A status below
// 200, other than 101, is informational: another Response must follow it.
//
// A bad name, status or Content-Length fails Write, and sends nothing.
type Response struct {
	Status      int    // 0 for 200
	ContentType string // empty for none
	Header      []Field
	Body        []byte
	Part        Part
}

// A Field is a line of a header. A control character in its value is sent as a
// space, so a value cannot split a response; a name that is no token fails Write.
type Field struct{ Name, Value string }

// A Part says how much of the answer a [Response] is.
type Part uint8

// A streamed answer is a First, any number of More, and a Last. It is chunked,
// unless the First has a Content-Length field.
const (
	Whole = Part(httpmsg.Whole)
	First = Part(httpmsg.First) // the status and the header, and perhaps some of the body
	More  = Part(httpmsg.More)  // only Body counts
	Last  = Part(httpmsg.Last)  // ends the body; Header is the trailers
)

// Text returns a plain text response.
func Text(status int, text string) Response {
	return Response{Status: status, ContentType: httpmsg.PlainText, Body: []byte(text)}
}

// CheckFinal returns an error unless r is a whole answer, as the result of a blocking route must be.
func (r Response) CheckFinal() error {
	const advice = "return a whole response, or write several from a route that takes a Conn or an http.ResponseWriter"
	switch {
	case r.Part != Whole:
		return errors.New("http1: a response that has a Part cannot be a route's result: " + advice)
	case r.Status >= 100 && r.Status < 200 && r.Status != 101:
		return fmt.Errorf("http1: a %d cannot be a route's result: %s", r.Status, advice)
	}
	return nil
}

// String returns the status and the size of the body.
func (r Response) String() string {
	if r.Part >= More {
		return fmt.Sprintf("%d more bytes", len(r.Body))
	}
	return fmt.Sprintf("%d with %d bytes", cmp.Or(r.Status, 200), len(r.Body))
}

// Clone returns a response that owns its memory.
func (r Response) Clone() Response {
	r.Header, r.Body = slices.Clone(r.Header), bytes.Clone(r.Body)
	return r
}
