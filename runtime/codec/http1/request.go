package http1

import (
	"errors"
	"iter"
	"strings"

	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// A Request is borrowed, as are the bytes that its methods return. Those do not
// allocate, except to undo percent-encoding or the folding of a field.
type Request exchange.Request

func (r Request) data() exchange.Request { return exchange.Request(r) }

// Method returns GET, POST and so on.
func (r Request) Method() string { return r.data().Head().Method }

// Proto returns HTTP/2.0, HTTP/1.1 or HTTP/1.0.
func (r Request) Proto() string { return r.data().Head().Version.Name }

// Target returns the path and the query as they were sent.
func (r Request) Target() []byte { return r.data().Target() }

// Host returns the host that the request is for, with its port if it gave one. That of
// an absolute target wins over the Host field.
func (r Request) Host() []byte { return r.data().Host() }

// Path returns the path, decoded. [Request.Pattern] tells which route takes it.
func (r Request) Path() []byte { return httpmsg.UnescapePath(r.data().EscapedPath()) }

// Pattern returns the key of the route that takes the request, or "" if none does.
// It is known before the stages run.
func (r Request) Pattern() string { return r.data().Pattern() }

// PathValue returns what a wildcard of the pattern stands for, decoded, or nil if
// there is none of that name.
func (r Request) PathValue(name string) []byte {
	if value := r.data().RewrittenPathValue(name); value != nil {
		return value
	}
	_, pattern, _ := strings.Cut(r.data().Wildcards(), "/")
	rest := r.data().EscapedPath()
	for part := range strings.SplitSeq(pattern, "/") {
		if len(rest) == 0 {
			break
		}
		wildcard, isWild := strings.CutPrefix(part, "{")
		wildcard, isRest := strings.CutSuffix(strings.TrimSuffix(wildcard, "}"), "...")
		wanted := isWild && wildcard == name && name != "$"
		if wanted && isRest {
			return httpmsg.UnescapePath(rest[1:])
		}
		var segment []byte
		segment, rest = httpmsg.Segment(rest)
		if wanted {
			return segment
		}
	}
	return nil
}

// RawQuery returns what follows the question mark, as it was sent.
func (r Request) RawQuery() []byte { return r.data().RawQuery() }

// Header returns the first value of a field, whose name may be in any case, or
// nil if there is none.
func (r Request) Header(name string) []byte { return r.data().Header(name) }

// HasToken reports whether any field of that name lists the token, as
// "Connection: keep-alive, Upgrade" lists upgrade.
func (r Request) HasToken(name, token string) bool {
	for value := range r.HeaderValues(name) {
		if httpmsg.HasToken(value, token) {
			return true
		}
	}
	return false
}

// Headers iterates over the names and values of the fields, as they were sent.
func (r Request) Headers() iter.Seq2[[]byte, []byte] { return r.data().Headers() }

// Trailers iterates over the fields that followed a chunked body.
func (r Request) Trailers() iter.Seq2[[]byte, []byte] { return r.data().Trailers() }

// ContentLength returns the length that the request gave for its body, or -1 for a body
// whose length is not given, such as a chunked one.
func (r Request) ContentLength() int64 { return r.data().Head().Length }

// Body returns the body. A route always has all of it; a stage has none of it
// while [Request.BodyPending].
func (r Request) Body() []byte { return r.data().Body() }

// BodyPending reports whether the body is yet to be read. One that is over 64
// KiB, is chunked or waits for 100 Continue is left until the stages have let the
// request pass. A stage that needs it first returns [NeedBody].
func (r Request) BodyPending() bool { return r.data().BodyPending() }

// String returns the method and the path. It leaves out what may be secret.
func (r Request) String() string { return r.Method() + " " + string(r.data().EscapedPath()) }

// Clone returns a request that owns its memory. A body that is pending stays so,
// unless a stage passes the clone on.
func (r Request) Clone() Request { return Request(r.data().Clone()) }

// NeedBody is what a stage returns for a request whose body is pending, to be
// given the same message again once the body is there. It may be wrapped.
var NeedBody = errors.New("http1: the stage needs the body") //nolint:staticcheck // a signal, like loop.Drop
