package exchange

import "errors"

// ErrStale is for a request that has had its response.
var ErrStale = errors.New("http1: the request is not the one that its connection is answering")

// A Stream follows one request on its loop, until the response ends. It is the only
// way to a pending body, so whoever keeps the bytes of one is a Stream.
type Stream interface {
	// Body takes borrowed data of a pending body. Unless it asks for more, none
	// comes until the next [Request.Pull]. An error is answered, and closes the connection.
	Body(data []byte, last bool) (more bool, err error)
	// Writable follows the connection's OnWritable.
	Writable()
	// End is the last call. The cause is nil if a response was written to its end,
	// and then the call comes from inside that Write.
	End(cause error)
}

// Exchange returns the exchange that is answering r, or nil if r is stale.
func (r Request) Exchange() *Exchange {
	x := r.h.exchange
	if x == nil || x.Driver.Progress() == Idle || x.head.serial != r.h.serial {
		return nil
	}
	return x
}

// Attach makes s follow r, or returns [ErrStale].
func (r Request) Attach(s Stream) error {
	x := r.Exchange()
	if x == nil {
		return ErrStale
	}
	x.stream = s
	if b := x.Driver.Pending(); b != nil && r.h.body != b { // r is a stage's clone
		r.h.body = b
	}
	return nil
}

// Pull asks for more of a pending body, for the Stream that is attached. The first
// call tells a client that is waiting to continue.
func (r Request) Pull() {
	if x := r.Exchange(); x != nil && x.stream != nil && x.Driver.Pending() != nil {
		x.Driver.Pull()
	}
}

// Hijacked ends a request whose connection has left HTTP, with no call of its Stream. What the
// new owner sends is not read, so without a response it counts as a 101.
func (x *Exchange) Hijacked() {
	x.stream = nil
	if x.Driver.Progress() == Waiting {
		x.Answered(101)
	}
	x.Finished()
	x.End(nil)
}

// Stream returns what follows the request in hand, or nil.
func (x *Exchange) Stream() Stream { return x.stream }

// EndStream ends the Stream, if there is one.
func (x *Exchange) EndStream(cause error) {
	if s := x.stream; s != nil {
		x.stream = nil
		s.End(cause)
	}
}
