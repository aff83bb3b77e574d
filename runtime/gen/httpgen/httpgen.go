// Package httpgen is what the generated code of an HTTP pipeline calls, in any
// version of HTTP. It is apart from package gen so that other servers do not link it.
//
// It is not for handlers, and may change in any release.
package httpgen

import (
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Codec is a pointer to a codec of HTTP, or to a type that embeds one.
type Codec = exchange.Codec[http1.Response]

// A Router is what a codec knows of a spec: its module, and its routes if they are patterns.
type Router = exchange.Router

// A Route is one of a [Router].
type Route = exchange.Route

// Unmatched is the number of the route that takes what no pattern or prefix does.
const Unmatched = exchange.Unmatched

// UseRouter gives c its router, before the connection opens.
func UseRouter(c Codec, r *Router) { exchange.Of(c).Router = r }

// AnswerThrough makes the codec's own responses pass the stages that have an OnWrite.
func AnswerThrough(c Codec, stages loop.Conn[http1.Response]) { exchange.Of(c).Stages = stages }

// Segment returns the first segment of a path, decoded, and what follows it. A
// final slash is the segment "/".
func Segment(path []byte) (segment, rest []byte) { return httpmsg.Segment(path) }

// RouteOf returns the number of the request's route.
func RouteOf(r http1.Request) int { return exchange.Request(r).Route() }

// Rerouted reports whether r is for [Unrouted], even if its route has a default.
func Rerouted(r http1.Request) bool { return exchange.Request(r).Rerouted() }

// Unrouted answers a request that no route takes, as ServeMux would.
func Unrouted(r http1.Request) error { return exchange.Request(r).AnswerUnrouted() }

// Divert reports whether r has gone to the middleware of the request in hand, which will write it.
func Divert(c Codec, r http1.Response) bool {
	return exchange.Of(c).Divert(*httpmsg.CastResponse[httpmsg.Response](&r))
}

// Unanswered returns what is left of cause after a handler's OnError has returned
// left. One that leaves the request with nobody to answer it has not handled the error.
func Unanswered(c Codec, cause, left error) error {
	if left == nil && exchange.Of(c).Unanswered() {
		return cause
	}
	return left
}

// Failure returns the error of a route that has no Conn, as one that will be answered.
// Nobody else could respond after a [loop.Drop].
func Failure(err error) error {
	if conn.IsFailure(err) {
		return err
	}
	return conn.NoResponse(err)
}
