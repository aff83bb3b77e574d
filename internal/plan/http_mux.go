package plan

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/spec"
)

// A Mux matches the patterns of net/http.ServeMux. Routes are numbered from 1.
type Mux struct {
	Patterns []Pattern
	Methods  []string // that an Allow field could list
	// Trees are tried in order, and the first match wins. With no two patterns in
	// conflict, that is the most specific.
	Trees []*Tree
}

// A Pattern is the key of an HTTP route.
type Pattern struct {
	Text    string
	Subtree int // its segments, if it takes all that is below it
}

// A Tree is the patterns with one host and one method, either of which may be "".
type Tree struct {
	Host, Method string
	Root         Node
}

// A Node is the patterns that share the segments so far.
type Node struct {
	Route    int              // whose pattern ends here
	Literals map[string]*Node // tried first; "/" is {$}
	Wildcard *Node            // and then this
	Rest     int              // the route that takes whatever else follows
}

// A patternSet has ServeMux itself judge the patterns.
type patternSet struct {
	errs *diag.List
	mux  *http.ServeMux
	keys []spec.Value
}

func newPatternSet(errs *diag.List) *patternSet {
	return &patternSet{errs: errs, mux: http.NewServeMux()}
}

// register returns the complaint that mux would panic with, or "".
func register(mux *http.ServeMux, patterns ...string) (complaint string) {
	defer func() {
		if v := recover(); v != nil {
			complaint = fmt.Sprint(v)
		}
	}()
	for _, p := range patterns {
		mux.Handle(p, http.NotFoundHandler())
	}
	return ""
}

func (s *patternSet) add(key spec.Value) bool {
	if complaint := register(http.NewServeMux(), key.Text); complaint != "" {
		complaint = strings.TrimPrefix(complaint, fmt.Sprintf("parsing %q: ", key.Text))
		if _, reason, found := strings.Cut(complaint, ": "); found && strings.HasPrefix(complaint, "at offset") {
			complaint = reason
		}
		s.errs.Errorf(key.Pos, "%q is not an HTTP pattern: %s", key.Text, complaint).Hintf("write [METHOD ][HOST]/PATH, as in GET /notes/{id}")
		return false
	}
	if cause, fix := slip(key.Text); cause != "" {
		s.errs.Errorf(key.Pos, "%q would not match what it seems to: %s", key.Text, cause).Hintf("%s", fix)
		return false
	}
	if register(s.mux, key.Text) != "" {
		s.conflict(key)
		return false
	}
	s.keys = append(s.keys, key)
	return true
}

func (s *patternSet) conflict(key spec.Value) {
	d := s.errs.Errorf(key.Pos, "%q conflicts with an earlier route", key.Text)
	for i := 0; i < len(s.keys) && s.errs.Len() <= diag.MaxShown; i++ { // a search for each of many would be quadratic
		other := s.keys[i]
		if _, why, found := strings.Cut(register(http.NewServeMux(), other.Text, key.Text), ":\n"); found {
			d.Notef(other.Pos, "%s", strings.Join(strings.Fields(why), " ")).
				Hintf("where two patterns match the same request, one must match only what the other does, and less")
			return
		}
	}
}

var httpMethods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE"}

// slip finds the habits from other routers that ServeMux would take literally.
func slip(pattern string) (cause, fix string) {
	method, host, path := splitPattern(pattern)
	switch upper := strings.ToUpper(method); {
	case method != upper && slices.Contains(httpMethods, upper):
		return "methods are in upper case", "write " + upper
	case slices.Contains(httpMethods, strings.ToUpper(host)):
		return host + " is read as a host", "put a space between the method and the path"
	case strings.ContainsAny(host, " \t,|"):
		return "a pattern has one method", "give each method a route of its own, or leave the method out to take them all"
	case strings.Count(host, ":") == 1 && method != "CONNECT":
		return "a host is matched without its scheme and its port", "leave them out"
	case strings.Contains(path, "//") || strings.Contains(path+"/", "/./") || strings.Contains(path+"/", "/../"):
		return "a path with an empty or a dot segment is redirected before it is routed", "write the path without them"
	case strings.Contains(path, "?"):
		return "the query plays no part in routing", "read it with r.Query; write a literal question mark as %3F"
	case strings.Contains(path, "/:"):
		return "a colon makes no wildcard", "write {name}; write a literal colon as %3A"
	case strings.Contains(path, "/*"):
		return "a star makes no wildcard", "write {name...}, or end with a slash; write a literal star as %2A"
	}
	return "", ""
}

// splitPattern takes apart a pattern that ServeMux has accepted.
func splitPattern(pattern string) (method, host, path string) {
	if i := strings.IndexAny(pattern, " \t"); i >= 0 {
		method, pattern = pattern[:i], strings.TrimLeft(pattern[i:], " \t")
	}
	slash := strings.IndexByte(pattern, '/')
	return method, pattern[:slash], pattern[slash:]
}

func (s *patternSet) compile() *Mux {
	m, trees, methods := &Mux{}, map[[2]string]*Tree{}, map[string]bool{}
	for i, key := range s.keys {
		method, host, path := splitPattern(key.Text)
		t := trees[[2]string{host, method}]
		if t == nil {
			t = &Tree{Host: host, Method: method}
			trees[[2]string{host, method}], m.Trees = t, append(m.Trees, t)
		}
		p := Pattern{Text: key.Text}
		if t.Root.insert(path, i+1) {
			p.Subtree = strings.Count(path, "/")
		}
		m.Patterns = append(m.Patterns, p)
		if methods[method] = true; method == "GET" {
			methods["HEAD"] = true
		}
	}
	delete(methods, "")
	m.Methods = slices.Sorted(maps.Keys(methods))
	slices.SortStableFunc(m.Trees, func(a, b *Tree) int { return a.rank() - b.rank() })
	return m
}

// rank puts a host before none, then HEAD before the GET that would also take it,
// and a method before none.
func (t *Tree) rank() int {
	rank := map[string]int{"HEAD": -1, "": 1}[t.Method]
	if t.Host == "" {
		rank += 3
	}
	return rank
}

// insert adds a route, and reports whether it takes a subtree.
func (n *Node) insert(path string, route int) (subtree bool) {
	for segment := range strings.SplitSeq(path[1:], "/") {
		isWild := strings.HasPrefix(segment, "{")
		switch {
		case segment == "", isWild && strings.HasSuffix(segment, "...}"):
			n.Rest = route
			return true
		case segment == "{$}":
			n = n.literal("/")
		case isWild:
			if n.Wildcard == nil {
				n.Wildcard = &Node{}
			}
			n = n.Wildcard
		default:
			if plain, err := url.PathUnescape(segment); err == nil {
				segment = plain
			}
			n = n.literal(segment)
		}
	}
	n.Route = route
	return false
}

func (n *Node) literal(segment string) *Node {
	if n.Literals == nil {
		n.Literals = map[string]*Node{}
	}
	if n.Literals[segment] == nil {
		n.Literals[segment] = &Node{}
	}
	return n.Literals[segment]
}
