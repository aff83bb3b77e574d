package httpgen

import (
	"slices"

	"github.com/loopgen/loopgen/runtime/internal/exchange"
)

// Groups is the last handler of a spec whose routes all belong to the types of its groups.
type Groups struct{}

// RouteInHand returns the number of the route that is to answer, or -1 if none is.
func RouteInHand(c Codec) int { return exchange.Of(c).RouteInHand() }

// Concerns reports whether the error in hand passes the nth handler, which serves only
// some routes: it is the handler's own, or from further on for a request to one of those.
func Concerns(c Codec, n uint16, routes ...int) bool {
	x := exchange.Of(c)
	return x.Scope().Origin() == n || x.Scope().Reaches(n) && slices.Contains(routes, x.RouteInHand())
}

// Copy returns a router whose limits a server can set from its variables.
func Copy(r *Router) *Router {
	own := *r
	own.Routes = slices.Clone(r.Routes)
	return &own
}
