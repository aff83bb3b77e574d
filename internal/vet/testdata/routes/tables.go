package routes

import (
	"slices"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

var roles = map[string]string{
	"GET /orders/{id}":    "reader",
	"DELETE /orders/{id}": "admin", // want no route is
	"default":             "nobody",
}

var open = []string{
	"GET /files/{path...}",
	"GET /ping", // want it is used here
}

var mixed = map[string]bool{"GET /orders/{id}": true, "/health": true}

type rule struct{ pattern, role string }

var rules = []rule{
	{"GET /orders/{id}", "a/b"},
	{pattern: "GET /a"}, // want no route is
	{pattern: "*/*"},
}

type Set map[string]struct{}

func NewSet(members ...string) Set {
	s := Set{}
	for _, m := range members {
		s[m] = struct{}{}
	}
	return s
}

func (s Set) Has(m string) bool { _, ok := s[m]; return ok }

var (
	audited = NewSet("GET /orders/{id}", "GET /b") // want no route is "GET /b"
	kinds   = NewSet("text/plain")
)

type Tables struct {
	Guarded []string
	limits  map[string]int
}

func NewTables() *Tables {
	t := &Tables{limits: map[string]int{}}
	t.limits["GET /c"] = 1 // want no route is
	return t
}

func (t *Tables) OnMessage(_ Conn, r http1.Request) (http1.Request, error) {
	use(roles[r.Pattern()], slices.Contains(open, r.Pattern()), t.limits[r.Pattern()])
	use(mixed[r.Pattern()] || mixed[string(r.Path())])
	use(audited.Has(r.Pattern()), kinds.Has(string(r.Header("Accept"))))
	use(slices.Contains(t.Guarded, r.Pattern()))                                                  // want no route is "PUT /orders/{id}"
	use(slices.ContainsFunc([]string{"GET /d"}, func(p string) bool { return p == r.Pattern() })) // want no route is
	for _, rule := range rules {
		use(rule.pattern == "*/*" || rule.pattern == r.Pattern())
	}
	return r, nil
}
