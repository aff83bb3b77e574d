package exchange

import (
	"bytes"
	"slices"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// fallback returns the route of a request that no pattern takes: that of the innermost
// group with a prefix of its path, so that the group's stages see it too.
func (x *Exchange) fallback(host, path []byte) int {
	if x.Router.MatchGroup == nil || len(path) == 0 || path[0] != '/' {
		return Unmatched
	}
	return x.Router.MatchGroup(host, "", path)
}

// evades reports whether the path of r, once it is decoded and tidied, leads past a guard
// that route n lacks. That is how a file server or a proxy behind route n would read it.
func (x *Exchange) evades(r Request, n int) bool {
	t, p := x.Router, r.EscapedPath()
	if !r.h.Unclean() && bytes.IndexByte(p, '%') < 0 {
		return false
	}
	plain := bytes.ReplaceAll(httpmsg.UnescapePath(p), []byte(`\`), []byte("/"))
	read := bytes.ReplaceAll([]byte(clean(string(plain))), []byte("%"), []byte("%25")) // Match decodes
	host := x.hostName(r)
	other := t.Match(host, r.h.Method, read)
	if other == Unmatched {
		other = x.fallback(host, read)
	}
	return slices.ContainsFunc(t.Routes[other].Guards, func(guard int) bool { return !slices.Contains(t.Routes[n].Guards, guard) })
}

// RouteInHand returns the number of the route that is to answer, or -1 if none is.
func (x *Exchange) RouteInHand() int {
	if x.head.exchange == nil || x.Driver.Progress() == Idle {
		return -1
	}
	return x.head.number()
}
