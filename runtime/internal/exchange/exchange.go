// Package exchange serves a request in any version of HTTP: it routes it, lets a
// [Stream] follow it, answers its errors, and logs and counts its response.
//
// A version embeds a [Slot] in its codec and implements [Driver]. For each request it
// fills [Exchange.Head] and calls [Exchange.Begin]; as the response goes out it calls
// Answered, Sent, Finished and End, and for an error [Fail]. Generated code and package nethttp
// reach the version only through here. All but reading a [Request] is for the loop alone.
//
// It reads and writes no wire format, keeps no deadline, and never closes a connection.
//
// A group's 404s have a route number too, from a second matcher of the prefixes. A
// connection has one timer for its routes' timeouts, which finds out when it fires
// whether it was early.
package exchange

import (
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/internal/meter"
	"github.com/loopgen/loopgen/runtime/loop"
)

// An Exchange is a request and its response. A connection of HTTP/1 uses one for
// all its requests in turn. It must not be copied once it is open.
type Exchange struct {
	// Conn is the connection as the codec sees it.
	Conn loop.Conn[[]byte]
	// Driver must be set before the first request or error, and never changed.
	Driver Driver
	// Router is set by generated code. It is nil in a codec that a test has made.
	Router *Router

	scope   *gen.Scope
	head    head
	stream  Stream
	meter   *meter.Answers // of the last response; nil without admin
	entry   *entry         // nil without an access log
	scratch *[]byte        // see withSlash
	watch   *watch         // nil until a route has a timeout
	kept    int            // for the request in hand; see Keep
	call    call

	amendments *amendments // nil until a built-in stage has seen a request
}

// A Driver is a version's side of an [Exchange]. It is asked only about errors,
// pending bodies, streams and requests with no route, and never on the path of a
// plain request.
type Driver interface {
	// Progress says how far the request in hand has got.
	Progress() Progress
	// Answer writes a response through the stages that have an OnWrite.
	Answer(httpmsg.Response) error
	// AnswerDirectly writes a response that no stage sees.
	AnswerDirectly(httpmsg.Response) error
	// Continue writes a More or a Last that a [Coder] had kept back.
	Continue(httpmsg.Response) error

	// Pending returns the body that is still arriving, or nil.
	Pending() *Body
	// Pull has more of that body given to the Stream, and invites it if the client waits.
	Pull()
	// Receiving reports whether the Stream has asked for more of the body, and can get it.
	Receiving() bool
	// BodyLimit returns the max_body setting. Any goroutine may call it.
	BodyLimit() int
}

// A Multiplexed is a [Driver] whose request has a stream of its own, as in HTTP/2.
type Multiplexed interface {
	// Attachment returns the one place that all the streams of the connection have.
	Attachment() *Attachment
}

// An Attachment is what is kept for the streams of a connection. It is told of the close, after theirs.
type Attachment interface{ Closed() }

// Progress is how far a request has got.
type Progress uint8

// Input that could not be read is also Waiting, for its refusal.
const (
	Idle       Progress = iota // no request is in hand
	Waiting                    // for its final response
	Responding                 // the head of that has been sent
)

// Open is called when the connection opens.
func (x *Exchange) Open(c loop.Conn[[]byte], accessLog bool) {
	x.Conn, x.scope = c, gen.ScopeOf(c)
	x.scope.SetSubject((*subject)(x))
	x.meter = meter.AnswersOf(x.scope)
	if accessLog {
		x.entry = new(entry)
	}
}

// Head returns the head that is being read, or that of the last request.
func (x *Exchange) Head() *httpmsg.Head { return &x.head.Head }

// NextHead empties the head, for the version to read another into it.
func (x *Exchange) NextHead() { x.head = head{serial: x.head.serial} }

// Begin makes a request of the head, which is whole, and settles its route. The
// request borrows raw, which has the head's text and then any body that came with it.
func (x *Exchange) Begin(raw []byte) Request {
	r := Request{raw, &x.head}
	r.h.exchange = x
	r.h.serial++
	x.makeCurrent()
	if t := x.Router; t.hasPatterns() {
		n := unasked
		if r.h.Plain() && !t.ByHost {
			n = t.Match(nil, r.h.Method, r.EscapedPath())
		}
		if n <= Unmatched || t.Routes[n].Subtree != 0 { // an exact route raises no more questions
			n = x.route(r, n)
		}
		r.h.route = int32(n)
		route := &t.Routes[r.h.number()]
		if route.Timeout > 0 {
			x.startTimeout(route.Timeout)
		}
		if route.Cloned {
			r = r.Clone()
		}
		if t.GRPC != nil {
			x.recognize(r)
		}
	}
	if x.entry != nil {
		x.entry.begin(r)
	}
	return r
}

// Answered is called as the final response begins, and ends a route that was to give it.
func (x *Exchange) Answered(status int) {
	if x.scope.HasRef(conn.RefNew) || x.scope.Owes() {
		x.endRoute()
	}
	if m := x.meter; m != nil && x.call.kind == NoCall {
		if m.Route != int(x.head.route) || m.Status != status {
			m = x.findMeter(status)
		}
		m.Add()
	}
	if x.entry != nil {
		x.entry.answered(status)
	}
	if x.Amends() {
		x.amendments.outcome.Status = status
	}
}

// Sent records bytes of the response's body, for the access log.
func (x *Exchange) Sent(n int) {
	if x.entry != nil {
		x.entry.bytes += n
	}
}

// End writes the access log, ends the Stream and releases what was kept.
// The cause is what cut the response short, or nil. It does nothing the second time.
func (x *Exchange) End(cause error) {
	if x.call.kind != NoCall {
		x.endCall(cause)
	}
	x.logAccess(cause)
	x.endAmendments(cause)
	x.EndStream(cause)
	x.release()
}

// Observed reports whether [Exchange.End] may have anything to do for a request of HTTP/1.
func (x *Exchange) Observed() bool {
	return x.entry != nil || x.stream != nil || x.kept != 0 || x.Amends()
}
