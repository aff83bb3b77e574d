package exchange

import (
	"context"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/internal/meter"
)

// A Translator tells which requests are calls of gRPC, and says in gRPC's terms whatever they are
// answered by stages, errors and the router. Each response that it returns is a Whole.
type Translator interface {
	// Recognize returns what r is, and its grpc-timeout or else -1.
	Recognize(r Request) (CallKind, time.Duration)
	// Unimplemented answers a call that none of the routes takes.
	Unimplemented(r Request, routes []Route) httpmsg.Response
	// StatusOf answers with the status that err carries, if it has one.
	StatusOf(err error) (httpmsg.Response, bool)
	// Refuse answers with e, which is all that the client may know of cause.
	Refuse(e httpmsg.Error, cause error) httpmsg.Response
	// Translate answers in place of a response of plain HTTP.
	Translate(httpmsg.Response) httpmsg.Response
}

// A CallKind says whether a request is a call of gRPC.
type CallKind uint8

// The kinds.
const (
	NoCall    CallKind = iota
	PlainCall          // of protobuf, with no compression and no field that has to be checked
	OtherCall
)

// A call is what an exchange knows of a request that is one.
type call struct {
	kind    CallKind
	code    httpmsg.Code
	hasCode bool
	ended   bool
	streams bool
	patient bool
	quiet   bool
}

// recognize comes after the route's timeout has been set. It arms no timer, which is left to the method.
func (x *Exchange) recognize(r Request) {
	if r.h.Version.Major < 2 {
		return
	}
	kind, timeout := x.Router.GRPC.Recognize(r)
	x.call = call{kind: kind}
	if kind != NoCall && timeout >= 0 {
		x.SetDeadline(max(executor.Later(x.scope.Transport().Loop.Now, timeout), 1))
		r.h.deadline = x.head.deadline // r may be a clone
	}
}

// Call returns what the request in hand is. A call is answered with no Date or Content-Length, each
// part of its response has to pass [Exchange.Translate], and [Fail] can end one that has begun.
func (x *Exchange) Call() CallKind { return x.call.kind }

// Prolong is for a call that streams. Its client may then read as slowly as it likes, and
// if it streams too, be silent for as long as it likes.
func (x *Exchange) Prolong(clientStreams bool) {
	x.call.streams, x.call.patient, x.call.quiet = true, true, clientStreams
}

// Reusable reports whether the request in hand is a unary call that only the runtime has had a handle on.
func (x *Exchange) Reusable() bool {
	return x.call.kind != NoCall && !x.call.streams && x.head.entry().Unseen
}

// Reopen makes such an exchange ready for another head.
func (x *Exchange) Reopen() {
	x.NextHead()
	x.call = call{}
}

// AllowsSilence reports whether body_timeout does not apply.
func (x *Exchange) AllowsSilence() bool { return x.call.quiet }

// AllowsBacklog reports whether idle_timeout does not apply to a response that the client is not taking.
func (x *Exchange) AllowsBacklog() bool { return x.call.patient }

// Translate makes r, which is written for a call, into what a client of gRPC can read.
func (x *Exchange) Translate(r *httpmsg.Response) {
	isHead := r.Part < httpmsg.More
	if isHead && r.Status != 0 && r.Status < 200 {
		return
	}
	if isHead && !speaksGRPC(r) {
		*r = x.Router.GRPC.Translate(*r)
	}
	if r.Part == httpmsg.Whole && len(r.Body) == 0 && x.Driver.Progress() == Responding {
		*r = httpmsg.Response{Part: httpmsg.Last, Header: r.Header}
	}
	if (r.Part == httpmsg.Whole || r.Part == httpmsg.Last) && !x.call.ended {
		x.call.code, x.call.hasCode = httpmsg.CodeIn(r.Header), true
	}
}

func speaksGRPC(r *httpmsg.Response) bool {
	if r.ContentType != "" {
		return httpmsg.IsGRPC(r.ContentType)
	}
	for _, f := range r.Header {
		if httpmsg.EqualFold(f.Name, "content-type") {
			return httpmsg.IsGRPC(f.Value)
		}
	}
	return false
}

// endCall settles the code, as near as can be to the one that the client has seen, and counts it.
func (x *Exchange) endCall(cause error) {
	c := &x.call
	if c.ended {
		return
	}
	c.ended = true
	switch {
	case c.hasCode && cause == nil:
	case x.head.deadline != 0 && x.scope.Transport().Loop.Clock() >= x.head.deadline:
		c.code = httpmsg.CodeDeadlineExceeded
	case conn.Wraps(cause, conn.ErrShutdown):
		c.code = httpmsg.CodeUnavailable
	case conn.Wraps(cause, conn.ErrOverBudget):
		c.code = httpmsg.CodeResourceExhausted
	case conn.Wraps(cause, context.Canceled), conn.Wraps(cause, conn.ErrIdle), conn.IsNetworkError(cause):
		c.code = httpmsg.CodeCanceled
	default:
		c.code = httpmsg.CodeInternal
	}
	if c.code == httpmsg.CodeDeadlineExceeded { // what is still unsent is not worth waiting for
		c.patient = false
	}
	if x.meter != nil {
		x.findMeter(meter.FirstCode + int(c.code)).Add()
	}
}
