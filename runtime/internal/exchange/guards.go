package exchange

import (
	"bytes"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// fallback returns the route of a request that no pattern takes: that of the innermost
// group with a prefix of its path, so that the group's stages see it too.
func (t *Router) fallback(host, path []byte) int {
	if t.MatchGroup == nil || len(path) == 0 || path[0] != '/' {
		return Unmatched
	}
	return t.MatchGroup(host, "", path)
}

// match is Match, except that a catch-all does not reach into a group below it that has a guard
// it lacks. It would otherwise serve the group's paths for any method that the group leaves out.
func (t *Router) match(host []byte, method string, path []byte) int {
	return t.withinGuards(t.Match(host, method, path), host, path)
}

// withinGuards is match, given that Match has returned n.
func (t *Router) withinGuards(n int, host, path []byte) int {
	if route := &t.Routes[n]; t.Guarded && route.Subtree > 0 {
		if group := &t.Routes[t.fallback(host, path)]; group.Subtree > route.Subtree && route.lacksGuardOf(group) && !route.hasHostUnlike(group) {
			return Unmatched
		}
	}
	return n
}

func (r *Route) lacksGuardOf(other *Route) bool {
	return slices.ContainsFunc(other.Guards, func(guard int) bool { return !slices.Contains(r.Guards, guard) })
}

// hasHostUnlike reports whether only r has a host, and so comes before all the group's routes.
func (r *Route) hasHostUnlike(group *Route) bool {
	before, _, _ := strings.Cut(r.Pattern, "/")
	host := before[strings.LastIndexAny(before, " \t")+1:]
	return host != "" && group.Prefix[0] == '/'
}

// evades reports whether the path of r, once it is decoded and tidied, leads past a guard
// that route n lacks. That is how a file server or a proxy behind route n would read it.
func (x *Exchange) evades(r Request, n int) bool {
	t := x.Router
	if r.h.Plain() {
		return false
	}
	plain := bytes.ReplaceAll(httpmsg.UnescapePath(r.EscapedPath()), []byte(`\`), []byte("/"))
	read := bytes.ReplaceAll([]byte(clean(string(plain))), []byte("%"), []byte("%25")) // Match decodes
	host := x.hostName(r)
	other := t.match(host, r.h.Method, read)
	if other == Unmatched {
		other = t.fallback(host, read)
	}
	return t.Routes[n].lacksGuardOf(&t.Routes[other])
}

// RouteInHand returns the number of the route that is to answer, or -1 if none is.
func (x *Exchange) RouteInHand() int {
	if x.head.exchange == nil || x.Driver.Progress() == Idle {
		return -1
	}
	return x.head.number()
}
