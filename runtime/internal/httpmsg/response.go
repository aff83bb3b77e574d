package httpmsg

import (
	"cmp"
	"fmt"
	"strconv"
)

// A Response answers a request, or is one part of the answer. http1.Response
// documents the fields, and [CastResponse] converts between the two.
type Response struct {
	Status      int
	ContentType string
	Header      []Field
	Body        []byte
	Part        Part
}

// A Field is a name and a value of a header.
type Field struct{ Name, Value string }

// A Part says how much of the answer a [Response] is.
type Part uint8

// A streamed answer is a First, any number of More, and a Last.
const (
	Whole Part = iota
	First
	More
	Last
)

// PlainText is the content type of text.
const PlainText = "text/plain; charset=utf-8"

// An Error is a status and what to say with it. Handlers expect an http1.Error, so
// a version passes one on through [CastError].
type Error struct {
	Status  int
	Message string
	Header  []Field
	Fields  []FieldError
}

// A FieldError is what is wrong with one field of a request's input.
type FieldError struct{ Name, Message string }

func (e *Error) Error() string { return cmp.Or(e.Message, reasons[e.Status], strconv.Itoa(e.Status)) }

// Given is what a response's own fields say.
type Given struct {
	Length                   int64 // -1 for none
	Date, ContentType, Close bool
}

// Inspect checks the names and the Content-Length of a response's fields.
func Inspect(header []Field) (g Given, err error) {
	g.Length = -1
	for _, f := range header {
		switch {
		case f.Name == "" || Prefix(f.Name, TokenByte) < len(f.Name):
			return g, fmt.Errorf("http1: %q cannot be the name of a field", f.Name)
		case EqualFold(f.Name, "content-length"):
			n := ParseLength(f.Value)
			if n < 0 || g.Length >= 0 && n != g.Length {
				return g, fmt.Errorf("http1: %q cannot be the Content-Length", f.Value)
			}
			g.Length = n
		case EqualFold(f.Name, "date"):
			g.Date = true
		case EqualFold(f.Name, "content-type"):
			g.ContentType = true
		case EqualFold(f.Name, "connection"):
			g.Close = g.Close || HasToken(f.Value, "close")
		}
	}
	return g, nil
}
