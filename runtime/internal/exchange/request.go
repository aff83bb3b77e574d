package exchange

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// A Request is the data of an http1.Request, whose methods document most of these.
type Request struct {
	raw []byte // the head's text, and a body that came with it
	h   *head
}

// A head is all of a request but its bytes. A response changes nothing in it, since
// work off the loop may be reading it.
type head struct {
	httpmsg.Head
	evasive  bool      // see evades
	route    int32     // see Exchange.route
	serial   uint32    // counts the requests of the exchange
	exchange *Exchange // nil until the head is whole
	body     *Body     // nil if the body came with the head

	values   context.Context // nil for none
	deadline time.Duration   // on the loop's clock; 0 for none
}

// A Body is one that arrives after its request has been passed on.
type Body struct {
	// Announced is how much the client has promised beyond what the Stream has been given.
	Announced int64
	// Trailers are in the version's form. It sets them before it delivers the last data.
	Trailers []byte

	data       []byte
	collected  bool
	pathValues []byte // see Rewritten
}

// Complete makes data the whole body, for good: clones of the request share it.
func (b *Body) Complete(data []byte) { b.data, b.collected = data, true }

// WithPending returns r with a body that is yet to arrive. The result owns its
// memory, since it outlasts the input that r borrows.
func (r Request) WithPending(b *Body) Request {
	r = r.Clone()
	r.h.body = b
	return r
}

// Clone returns a request that owns its memory.
func (r Request) Clone() Request {
	h := *r.h
	if h.body != nil {
		h.body = new(*h.body)
	}
	return Request{bytes.Clone(r.raw), &h}
}

// Head returns what the version has read. Do not change it.
func (r Request) Head() *httpmsg.Head { return &r.h.Head }

// Target returns the path and the query as they were sent.
func (r Request) Target() []byte { return r.h.Target(r.raw) }

// Host returns the host that the request is for.
func (r Request) Host() []byte { return r.h.Authority(r.raw) }

// EscapedPath returns the path, not decoded.
func (r Request) EscapedPath() []byte { return r.h.EscapedPath(r.raw) }

// RawQuery returns what follows the question mark, as it was sent.
func (r Request) RawQuery() []byte {
	_, query, _ := bytes.Cut(r.Target(), []byte("?"))
	return query
}

// Header returns the first value of a field, or nil.
func (r Request) Header(name string) []byte {
	for value := range r.HeaderValues(name) {
		return value
	}
	return nil
}

// HeaderValues iterates over the values of the fields with a name.
func (r Request) HeaderValues(name string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !r.h.MayHave(name) {
			return
		}
		for value, rest, found := nextNamed(r.h.Version, r.h.Fields.Of(r.raw), name); found && yield(value); {
			value, rest, found = nextNamed(r.h.Version, rest, name)
		}
	}
}

func nextNamed(v *httpmsg.Version, stored []byte, name string) (value, rest []byte, found bool) {
	for {
		if v.SeekField != nil {
			stored = v.SeekField(stored, name)
		}
		key, value, rest := v.CutField(stored)
		if key == nil || httpmsg.EqualFold(key, name) {
			return value, rest, key != nil
		}
		stored = rest
	}
}

// Headers iterates over the fields.
func (r Request) Headers() iter.Seq2[[]byte, []byte] {
	return fields(r.h.Version, r.h.Fields.Of(r.raw))
}

// Fields returns them as the version has stored them, for its CutField.
func (r Request) Fields() []byte { return r.h.Fields.Of(r.raw) }

// Trailers iterates over the fields that followed the body.
func (r Request) Trailers() iter.Seq2[[]byte, []byte] {
	var stored []byte
	if r.h.body != nil {
		stored = r.h.body.Trailers
	}
	return fields(r.h.Version, stored)
}

func fields(v *httpmsg.Version, stored []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for name, value, rest := v.CutField(stored); name != nil && yield(name, value); {
			name, value, rest = v.CutField(rest)
		}
	}
}

// Body returns the body, or nothing while it is pending.
func (r Request) Body() []byte {
	if b := r.h.body; b != nil {
		return b.data
	}
	return r.raw[r.h.Fields.End:]
}

// BodyPending reports whether the body is yet to be collected.
func (r Request) BodyPending() bool { return r.h.body != nil && !r.h.body.collected }

// Route returns the number of the request's route.
func (r Request) Route() int { return r.h.number() }

// Rerouted reports whether the router is to answer r, even if its route has a method: another
// would take it with another method or a tidier path, or it is OPTIONS *.
func (r Request) Rerouted() bool { return r.h.route < 0 }

// Wildcards returns the pattern of the request's route, or else its prefix.
func (r Request) Wildcards() string { return cmp.Or(r.h.entry().Pattern, r.h.entry().Prefix) }

// Pattern returns the key of the request's route, or "".
func (r Request) Pattern() string { return r.h.pattern() }

func (h *head) pattern() string { return h.entry().Pattern }

func (h *head) number() int { return int(max(h.route, ^h.route)) }

func (h *head) entry() *Route {
	if h.exchange == nil || !h.exchange.Router.hasPatterns() {
		return &unrouted
	}
	return &h.exchange.Router.Routes[h.number()]
}
