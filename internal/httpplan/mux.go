package httpplan

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// A Mux matches the patterns of net/http.ServeMux.
type Mux struct {
	Methods []string // that an Allow field could list
	// Trees are tried in order, and the first match wins. With no two patterns in
	// conflict, that is the most specific.
	Trees []*Tree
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

// compile returns the Mux of the routes' patterns, and that of their prefixes if they have any.
func compile(routes []*Route) (patterns, prefixes *Mux) {
	patterns, prefixes = &Mux{}, &Mux{}
	methods := map[string]bool{}
	for _, r := range routes[1:] {
		method, host, path := splitPattern(cmp.Or(r.Pattern, r.Prefix+"/"))
		if r.Pattern == "" {
			root := &prefixes.tree(host, "").Root
			root.insert(path, r.Number)
			r.Subtree = strings.Count(path, "/")
			if path != "/" {
				root.insert(strings.TrimSuffix(path, "/"), r.Number)
			}
			continue
		}
		subtree := patterns.tree(host, method).Root.insert(path, r.Number)
		if subtree {
			r.Subtree = strings.Count(path, "/")
		}
		if r.RPC != nil {
			for _, other := range r.RPC.Hosts {
				patterns.tree(other, method).Root.insert(path, r.Number)
			}
		}
		methods[method] = true
		if method == "GET" {
			methods["HEAD"] = true
		}
	}
	delete(methods, "")
	patterns.Methods = slices.Sorted(maps.Keys(methods))
	for _, m := range []*Mux{patterns, prefixes} {
		slices.SortStableFunc(m.Trees, func(a, b *Tree) int { return a.rank() - b.rank() })
	}
	if prefixes.Trees == nil {
		return patterns, nil
	}
	return patterns, prefixes
}

func (m *Mux) tree(host, method string) *Tree {
	i := slices.IndexFunc(m.Trees, func(t *Tree) bool { return t.Host == host && t.Method == method })
	if i < 0 {
		i, m.Trees = len(m.Trees), append(m.Trees, &Tree{Host: host, Method: method})
	}
	return m.Trees[i]
}

// ByHost reports whether some pattern of m, which may be nil, has a host.
func (m *Mux) ByHost() bool {
	return m != nil && slices.ContainsFunc(m.Trees, func(t *Tree) bool { return t.Host != "" })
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
