package http1

import (
	"bytes"
	"fmt"
	"net"
	"path"
	"strings"
)

// A Router is what the codec knows of a spec: its module, and its routes if they are
// patterns. It is for generated code.
type Router struct {
	Module  string // whose errors may speak to the client
	Routes  []Route
	Methods []string // that the patterns name, sorted
	ByHost  bool     // some pattern has a host
	// Match returns the number of the route that takes a clean path, from 1, or 0.
	Match func(host []byte, method string, path []byte) int
	// Refuse is as in a Route, for the default one.
	Refuse func(status int, message string) Response
}

// A Route is for generated code.
type Route struct {
	Pattern string
	// Subtree is the number of segments of a pattern that takes all below it.
	Subtree int
	// Refuse makes the response to an error; nil for plain text.
	Refuse func(status int, message string) Response
}

// What [RouteOf] returns if no route takes a request. They are for generated code.
const (
	Unmatched = 0
	Rerouted  = -1 // a route would, with another method or a tidier path; or it is OPTIONS *
)

// UseRouter is for generated code.
func (c *Codec) UseRouter(r *Router) { c.router = r }

// module is "" for a codec that a test has made by itself.
func (r *Router) module() string {
	if r == nil {
		return ""
	}
	return r.Module
}

// RouteOf returns the number of the request's route. It is for generated code.
func RouteOf(r Request) int { return int(r.h.route) }

func (h *head) matched() *Route {
	if h.route <= 0 {
		return nil
	}
	return &h.router.Routes[h.route-1]
}

// Pattern returns the key of the route that takes the request, or "" if none does.
// It is known before the stages run.
func (r Request) Pattern() string {
	if route := r.h.matched(); route != nil {
		return route.Pattern
	}
	return ""
}

// PathValue returns what a wildcard of the pattern stands for, decoded, or nil if
// there is none of that name.
func (r Request) PathValue(name string) []byte {
	_, pattern, _ := strings.Cut(r.Pattern(), "/")
	rest := r.escapedPath()
	for part := range strings.SplitSeq(pattern, "/") {
		if len(rest) == 0 {
			break
		}
		wildcard, isWild := strings.CutPrefix(part, "{")
		wildcard, isRest := strings.CutSuffix(strings.TrimSuffix(wildcard, "}"), "...")
		wanted := isWild && wildcard == name && name != "$"
		if wanted && isRest {
			return unescapePath(rest[1:])
		}
		var segment []byte
		if segment, rest = Segment(rest); wanted {
			return segment
		}
	}
	return nil
}

// Segment returns the first segment of a path, decoded, and what follows it. A
// final slash is the segment "/". It is for generated code.
func Segment(path []byte) (segment, rest []byte) {
	if len(path) == 1 {
		return path, nil
	}
	end, escaped := len(path), false
	for i, b := range path[1:] {
		if b > '/' {
			continue
		}
		if b == '/' {
			end = i + 1
			break
		}
		escaped = escaped || b == '%'
	}
	if segment = path[1:end:end]; escaped {
		segment = unescapePath(segment)
	}
	return segment, path[end:]
}

// route settles which route r takes.
func (c *Codec) route(r Request) {
	if c.router.Match == nil {
		return
	}
	h := r.h
	h.router = c.router
	if n, redirect := c.lookUp(r); redirect != nil || n == 0 && (r.isAboutServer() || c.allowed(r) != nil) {
		h.route = Rerouted
	} else {
		h.route = int32(n)
	}
}

func (r Request) isAboutServer() bool { return string(r.Target()) == "*" }

// lookUp returns the route, or the path that the client should have asked for.
func (c *Codec) lookUp(r Request) (n int, redirect []byte) {
	t, h, host, p := c.router, r.h, c.hostName(r), r.escapedPath()
	if h.is(unclean) && h.method != "CONNECT" {
		if tidy := clean(string(p)); tidy != string(p) {
			p = []byte(tidy)
			redirect = p
		}
	}
	if len(p) == 0 || p[0] != '/' {
		return 0, nil
	}
	n = t.Match(host, h.method, p)
	if p[len(p)-1] == '/' || n > 0 && t.Routes[n-1].Subtree == 0 {
		return n, redirect
	}
	// The root of a subtree is reached without its final slash too.
	below := c.withSlash(p)
	if m := t.Match(host, h.method, below); m > 0 {
		if depth := t.Routes[m-1].Subtree; depth == 0 || depth == bytes.Count(below, []byte("/")) {
			return 0, below
		}
	}
	return n, redirect
}

func (c *Codec) hostName(r Request) []byte {
	if !c.router.ByHost {
		return nil
	}
	host := r.Host()
	switch colon := bytes.LastIndexByte(host, ':'); {
	case colon < 0 || r.h.method == "CONNECT":
	case !bytes.ContainsAny(host[:colon], ":[]") && !bytes.ContainsAny(host[colon:], "[]"):
		return host[:colon]
	default:
		if name, _, err := net.SplitHostPort(string(host)); err == nil {
			return []byte(name)
		}
	}
	return host
}

func (c *Codec) withSlash(p []byte) []byte {
	const kept = 256
	b := append(append(c.scratch[:0], p...), '/')
	if cap(b) <= kept {
		c.scratch = b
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
func (c *Codec) allowed(r Request) (methods []string) {
	host, p := c.hostName(r), r.escapedPath()
	if len(p) == 0 || p[0] != '/' {
		return nil
	}
	for _, m := range c.router.Methods {
		if c.router.Match(host, m, p) > 0 || p[len(p)-1] != '/' && c.router.Match(host, m, c.withSlash(p)) > 0 {
			methods = append(methods, m)
		}
	}
	return methods
}

// Unrouted answers a request that no route takes, as ServeMux would. It is for
// generated code.
func Unrouted(r Request) error {
	c := r.answering()
	if c == nil {
		return errStale
	}
	answer := Error{Status: 404}
	if r.isAboutServer() {
		return c.answer(Response{})
	} else if _, to := c.lookUp(r); to != nil {
		answer = Error{Status: 307, Header: []Field{{"Location", location(to, r.RawQuery())}}}
	} else if methods := c.allowed(r); methods != nil {
		answer = Error{Status: 405, Header: []Field{{"Allow", strings.Join(methods, ", ")}}}
	}
	return c.answer(c.refusal(answer))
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
