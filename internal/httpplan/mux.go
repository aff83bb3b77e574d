package httpplan

import (
	"maps"
	"net/url"
	"slices"
	"strings"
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
		subtree := t.Root.insert(path, i+1)
		if subtree {
			p.Subtree = strings.Count(path, "/")
		}
		m.Patterns = append(m.Patterns, p)
		methods[method] = true
		if method == "GET" {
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
