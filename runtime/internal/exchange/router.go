package exchange

import (
	"bytes"
	"fmt"
	"net"
	"path"
	"strings"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

// A Router is what the codec knows of a spec: its module, and its routes if they are
// patterns.
type Router struct {
	Module  string   // whose errors may speak to the client
	Routes  []Route  // by number
	Methods []string // that the patterns name, sorted
	ByHost  bool     // some pattern or prefix has a host
	Guarded bool     // some route has Guards
	// Match returns the number of the route whose pattern takes a clean path, or [Unmatched].
	Match func(host []byte, method string, path []byte) int
	// MatchGroup is Match for the routes with a Prefix. It is nil if there are none.
	MatchGroup func(host []byte, method string, path []byte) int
	// Refuse is as in a Route, for the router's own 404 and 405.
	Refuse Refusal
	// GRPC is nil unless some route is a method of gRPC.
	GRPC Translator
}

// A Route is one key of routes, or else takes what no pattern does under a Prefix.
type Route struct {
	Pattern string
	Prefix  string
	// Subtree is the number of segments of a Prefix, or of a pattern that takes all below it.
	Subtree int
	// Refuse makes the response to an error; nil for plain text.
	Refuse  Refusal
	Timeout time.Duration // 0 for none
	MaxBody int           // 0 for the codec's
	Cloned  bool          // its requests own their memory, and so does what the stages borrow from them
	Unseen  bool          // by the handlers of the user's, none of which has events or connection state
	Guards  []int         // a number for each stage and middleware that it has of its own
}

// Unmatched is the number of the route that takes what no pattern or prefix does.
const Unmatched = 0

// unrouted is the route of a request with no router, or whose routes are not patterns.
var unrouted Route

// A Refusal makes the response to an error.
type Refusal func(status int, message string, fields ...httpmsg.FieldError) httpmsg.Response

func (t *Router) hasPatterns() bool { return t != nil && t.Match != nil }

func (t *Router) module() string {
	if t == nil {
		return ""
	}
	return t.Module
}

// unasked stands for what Match would return.
const unasked = -1

// route returns the number of r's route, given what Match has returned for a plain path. If the
// router has a redirect, a 405 or a 400 for it, that is the complement of the number of its fallback.
func (x *Exchange) route(r Request, n int) int {
	var redirect []byte
	if p := r.EscapedPath(); n == unasked {
		n, redirect = x.lookUp(r)
	} else {
		n, redirect = x.orSubtreeRoot(x.Router.withinGuards(n, nil, p), nil, r.h.Method, p, nil)
	}
	if redirect != nil {
		return ^x.Router.fallback(x.hostName(r), redirect)
	}
	rerouted := false
	if n == Unmatched {
		n, rerouted = x.Router.fallback(x.hostName(r), r.EscapedPath()), x.nearlyMatches(r)
	}
	switch {
	case rerouted:
		return ^n
	case x.Router.Guarded && x.evades(r, n):
		r.h.evasive = true
		return ^x.Router.fallback(x.hostName(r), r.EscapedPath())
	}
	return n
}

// nearlyMatches reports whether r, which has no route, is to get something other than a 404.
func (x *Exchange) nearlyMatches(r Request) bool { return r.isAboutServer() || x.allowed(r) != nil }

func (r Request) isAboutServer() bool { return string(r.Target()) == "*" }

// lookUp returns the route, or the path that the client should have asked for.
func (x *Exchange) lookUp(r Request) (n int, redirect []byte) {
	t, h, host, p := x.Router, r.h, x.hostName(r), r.EscapedPath()
	if !h.Plain() && h.Method != "CONNECT" && !r.isAboutServer() {
		if tidy := clean(string(p)); tidy != string(p) {
			p = []byte(tidy)
			redirect = p
		}
	}
	if len(p) == 0 || p[0] != '/' {
		return 0, nil
	}
	return x.orSubtreeRoot(t.match(host, h.Method, p), host, h.Method, p, redirect)
}

// orSubtreeRoot returns the route n of path p and its redirect, unless p lacks a final slash.
func (x *Exchange) orSubtreeRoot(n int, host []byte, method string, p, redirect []byte) (int, []byte) {
	t := x.Router
	if p[len(p)-1] == '/' || n > 0 && t.Routes[n].Subtree == 0 {
		return n, redirect
	}
	// The root of a subtree is reached without its final slash too.
	below := x.withSlash(p)
	if m := t.match(host, method, below); m > 0 {
		if depth := t.Routes[m].Subtree; depth == 0 || depth == bytes.Count(below, []byte("/")) {
			return 0, below
		}
	}
	return n, redirect
}

func (x *Exchange) hostName(r Request) []byte {
	if !x.Router.ByHost {
		return nil
	}
	host := r.Host()
	switch colon := bytes.LastIndexByte(host, ':'); {
	case colon < 0 || r.h.Method == "CONNECT":
	case !bytes.ContainsAny(host[:colon], ":[]") && !bytes.ContainsAny(host[colon:], "[]"):
		return host[:colon]
	default:
		if name, _, err := net.SplitHostPort(string(host)); err == nil {
			return []byte(name)
		}
	}
	return host
}

// withSlash returns p with a final slash, in a buffer that the next call reuses.
func (x *Exchange) withSlash(p []byte) []byte {
	const kept = 256
	if x.scratch == nil {
		x.scratch = new([]byte)
	}
	b := append(append((*x.scratch)[:0], p...), '/')
	if cap(b) <= kept {
		*x.scratch = b
	}
	return b
}

// clean keeps a final slash, which path.Clean would drop.
func clean(p string) string {
	if !strings.HasPrefix(p, "/") {
		p = "/" + p
	}
	switch tidy := path.Clean(p); {
	case tidy == "/" || !strings.HasSuffix(p, "/"):
		return tidy
	case tidy != p[:len(p)-1]:
		return tidy + "/"
	}
	return p
}

// allowed returns the methods with which the path of r has a route.
func (x *Exchange) allowed(r Request) (methods []string) {
	host, p := x.hostName(r), r.EscapedPath()
	if len(p) == 0 || p[0] != '/' {
		return nil
	}
	for _, m := range x.Router.Methods {
		if x.Router.match(host, m, p) > 0 || p[len(p)-1] != '/' && x.Router.match(host, m, x.withSlash(p)) > 0 {
			methods = append(methods, m)
		}
	}
	return methods
}

// AnswerUnrouted answers a request that no route takes, as ServeMux would.
func (r Request) AnswerUnrouted() error {
	x := r.Exchange()
	if x == nil {
		return ErrStale
	}
	if x.call.kind != NoCall {
		return x.Driver.Answer(x.Router.GRPC.Unimplemented(r, x.Router.Routes))
	}
	if r.isAboutServer() {
		return x.Driver.Answer(httpmsg.Response{})
	}
	answer, refuse := httpmsg.Error{Status: 404}, x.Router.Refuse
	if r.h.evasive {
		answer = httpmsg.Error{Status: 400, Message: "the path has an escaped slash or dot that would lead to another route"}
	} else if _, to := x.lookUp(r); to != nil {
		answer, refuse = httpmsg.Error{Status: 307, Header: []httpmsg.Field{{Name: "Location", Value: location(to, r.RawQuery())}}}, nil
	} else if methods := x.allowed(r); methods != nil {
		answer = httpmsg.Error{Status: 405, Header: []httpmsg.Field{{Name: "Allow", Value: strings.Join(methods, ", ")}}}
	}
	return x.Driver.Answer(refuse.of(answer))
}

// location cleans even the path of a CONNECT: with two slashes first it would name
// another site.
func location(path, query []byte) string {
	b := []byte(clean(string(path)))
	if len(query) > 0 {
		b = append(b, '?')
	}
	for _, x := range query {
		if x < 0x80 {
			b = append(b, x)
		} else {
			b = fmt.Appendf(b, "%%%x", x)
		}
	}
	return string(b)
}
