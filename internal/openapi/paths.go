package openapi

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/httpplan"
)

var (
	knownMethods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"}
	usualMethods = []string{"GET", "POST", "PUT", "PATCH", "DELETE"} // stand for a pattern with none
	bodyMethods  = []string{"POST", "PUT", "PATCH"}
)

// A template is a path as OpenAPI has it.
type template struct {
	shape     string   // with {} for each wildcard; two of one shape are one path
	wildcards []string // their names
	rest      bool     // the last of those takes any number of segments
	subtree   bool     // it ends in a slash, and stands for all below that too
}

func templateOf(path string) (t template) {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		switch name, wild := strings.CutPrefix(segment, "{"); {
		case name == "$}":
			segments[i] = ""
		case wild:
			name, t.rest = strings.CutSuffix(strings.TrimSuffix(name, "}"), "...")
			segments[i], t.wildcards = "{}", append(t.wildcards, name)
		default:
			segments[i] = url.PathEscape(unescape(segment))
		}
	}
	t.shape, t.subtree = strings.Join(segments, "/"), strings.HasSuffix(path, "/")
	return t
}

func unescape(segment string) string {
	if plain, err := url.PathUnescape(segment); err == nil {
		return plain
	}
	return segment
}

// below returns the template of the paths under a subtree's root.
func (t template) below() template {
	name := "rest"
	for slices.Contains(t.wildcards, name) {
		name += "_"
	}
	return template{shape: t.shape + "{}", wildcards: append(slices.Clip(t.wildcards), name), rest: true}
}

func (t template) path() string {
	path := t.shape
	for _, name := range t.wildcards {
		path = strings.Replace(path, "{}", "{"+name+"}", 1)
	}
	return path
}

// An endpoint is a route under one method and one path.
type endpoint struct {
	*httpplan.Route
	template
	method, host string
	anyMethod    bool // its pattern has none
}

// rank is lowest for the endpoint that gets a place which several want: the one that most
// requests for it would reach.
func (e endpoint) rank() (rank int) {
	for _, loses := range []bool{e.host != "", e.subtree, e.rest, e.anyMethod} {
		if rank *= 2; loses {
			rank++
		}
	}
	return rank
}

func (e endpoint) methods() []string {
	switch {
	case !e.anyMethod:
		return []string{e.method}
	case e.Input != nil && (e.Input.HasJSON || e.Input.Has(httpplan.Form)):
		return bodyMethods
	}
	return usualMethods
}

// place gives each method of each path to one route, and returns them in the spec's order.
func place(routes []*httpplan.Route) (placed []endpoint, omitted []Omission) {
	var wanted []endpoint
	for _, r := range routes {
		if r.Pattern == "" || r.RPC != nil { // a .proto file describes those
			continue
		}
		method, host, path := r.Split()
		if method != "" && !slices.Contains(knownMethods, method) {
			omitted = append(omitted, Omission{r.Pattern, "OpenAPI 3.1 has no method " + method})
			continue
		}
		wanted = append(wanted, endpoint{r, templateOf(path), method, host, method == ""})
	}
	slices.SortStableFunc(wanted, func(a, b endpoint) int { return cmp.Compare(a.rank(), b.rank()) })
	holders := map[[2]string]string{} // the pattern that has each method and shape
	for _, want := range wanted {
		before, rival := len(placed), ""
		for _, method := range want.methods() {
			e := want
			if e.method = method; e.subtree && holders[[2]string{method, e.shape}] != "" {
				e.template = e.below()
			}
			key := [2]string{method, e.shape}
			if rival = holders[key]; rival == "" {
				holders[key], placed = e.Pattern, append(placed, e)
			}
		}
		if len(placed) == before {
			omitted = append(omitted, Omission{want.Pattern, "OpenAPI cannot tell it from " + rival})
		}
	}
	slices.SortStableFunc(placed, func(a, b endpoint) int { return cmp.Compare(a.Number, b.Number) })
	return placed, omitted
}

// paths spells each with the wildcards of the first route that has it.
func (d *describer) paths(routes []*httpplan.Route) (paths ordered[ordered[operation]], omitted []Omission) {
	type path struct {
		index     int
		wildcards []string
	}
	byShape := map[string]path{}
	placed, omitted := place(routes)
	for _, e := range placed {
		p, known := byShape[e.shape]
		if !known {
			p = path{len(paths), e.wildcards}
			byShape[e.shape] = p
			paths.add(e.path(), nil)
		}
		paths[p.index].value.add(strings.ToLower(e.method), d.operation(e, p.wildcards))
	}
	return paths, omitted
}
