package httpwire

import (
	"cmp"
	"fmt"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// MaxOmitted is the most that may be streamed to a response that has no body.
const MaxOmitted = 1 << 20

// A framing is how the end of a response's body is marked.
type framing uint8

const (
	notBegun framing = iota
	bodiless         // what the handler writes is left out
	byLength
	byChunks
	byClose
	complete // all is encoded, and NextResponse is due
)

// Begun reports whether the head of a final response has been encoded.
func (c *Conn) Begun() bool { return c.framing != notBegun }

// Complete reports whether all of the response has been encoded.
func (c *Conn) Complete() bool { return c.framing == complete }

// EndsByClose reports whether only a close will mark the end of the response, so
// that a client would take one that is cut short for whole.
func (c *Conn) EndsByClose() bool { return c.framing == byClose }

// OmittedTooMuch reports whether a response that has no body has been streamed over 1 MiB.
func (c *Conn) OmittedTooMuch() bool { return c.framing == bodiless && c.remaining < 0 }

// NextResponse follows a response that is complete.
func (c *Conn) NextResponse() { c.framing = notBegun }

// A Kind is what a response's head does to the request.
type Kind uint8

// The kinds of head.
const (
	Final         Kind = iota // answers it
	Informational             // leaves it waiting
	Switching                 // gives the connection to another protocol
)

// A Plan is how a response's head will be sent.
type Plan struct {
	Status int
	Kind   Kind
	// Close makes the response the last. The format sets it where it must, and the
	// caller may set it too.
	Close bool

	framing           framing
	date, contentType bool  // the response has the field
	length            int64 // -1 for none
}

// Plan checks r, a Whole or a First, and works out into p how it is framed. It does
// not change c, so the caller can act on the plan before it appends the response.
func (c *Conn) Plan(p *Plan, r *httpmsg.Response) error {
	if c.Begun() {
		return ErrBegun
	}
	status := cmp.Or(r.Status, 200)
	if status < 100 || status > 999 {
		return fmt.Errorf("http1: %d is not a status", status)
	}
	p.Status, p.length = status, -1
	if len(r.Header) > 0 {
		given, err := httpmsg.Inspect(r.Header)
		if err != nil {
			return err
		}
		p.length, p.date, p.contentType, p.Close = given.Length, given.Date, given.ContentType, given.Close
	}
	size, whole := int64(len(r.Body)), r.Part == httpmsg.Whole
	// A HEAD that is answered with nothing does not show that a GET would be.
	if p.length < 0 && whole && (size > 0 || !c.is(headMethod)) {
		p.length = size
	}
	switch {
	case status == 101 || c.is(connectMethod) && status/100 == 2:
		p.Kind = Switching
	case status < 200:
		p.Kind = Informational
	case status == 204 || status == 304:
		p.framing, p.length = bodiless, -1
	case c.is(headMethod):
		p.framing = bodiless
	case p.length < 0 && c.is(http10):
		p.framing, p.Close = byClose, true
	case p.length < 0:
		p.framing = byChunks
	case size > p.length || size < p.length && whole:
		return ErrMismatch
	default:
		p.framing = byLength
	}
	return nil
}
