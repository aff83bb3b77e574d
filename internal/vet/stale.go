package vet

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// Neighbours returns the code of the other specs that may share this one's, and
// for which wanted is true. Of each Plan, only the Spec and the Source are needed,
// unless it serves gRPC.
type Neighbours func(wanted func(*spec.Spec) bool) []*plan.Plan

// A staleness finds the constants that are meant for routes, and fit none.
type staleness struct {
	*routeMap
	suspects map[suspectID]*suspect
	cleared  map[suspectID]bool // it fits a route, or has another use
	reported map[string]int     // by file
	given    text               // the names that SetPathValue is given
}

// A suspectID is the same for each spec that reads the constant.
type suspectID struct {
	pos   token.Position
	value string
}

// A suspect is a constant that fits none of the routes at some comparison.
type suspect struct {
	literal
	*relation
	forms      []func(string) string
	comparison ast.Node
	routes     routeSet
}

// checkRoutes reports the patterns and wildcards that the spec does not have.
func (f *flow) checkRoutes(neighbours Neighbours) {
	s := f.findStale()
	if len(s.suspects) == 0 || !f.knowsRPCs() {
		return
	}
	for _, other := range neighbours(s.mayClear) {
		for id := range newFlow(newChecker(other)).findStale().cleared {
			delete(s.suspects, id)
		}
	}
	for _, suspect := range s.suspects {
		s.report(suspect)
	}
}

func (f *flow) findStale() *staleness {
	s := &staleness{suspects: map[suspectID]*suspect{}, cleared: map[suspectID]bool{}, reported: map[string]int{}}
	if !f.mentionsRoutes() {
		return s
	}
	s.routeMap = newRouteMap(f)
	s.findGiven()
	for _, root := range f.roots {
		for at := range root.Preorder() {
			u := use{at, root.info}
			for _, c := range f.comparisons(u) {
				s.check(u, c, nil)
			}
		}
	}
	for id := range s.cleared {
		delete(s.suspects, id)
	}
	return s
}

func (c *checker) mentionsRoutes() bool {
	for obj := range c.uses {
		if obj != nil && (obj.Name() == "Pattern" || obj.Name() == "PathValue") {
			return true
		}
	}
	return false
}

func (s *staleness) findGiven() {
	for obj, uses := range s.uses {
		if f, _ := obj.(*types.Func); !setPathValue.has(f) {
			continue
		}
		for _, u := range uses {
			var name source
			if call, ok := u.Parent().Node().(*ast.CallExpr); ok && len(call.Args) == 2 {
				name.operand = operand{call.Args[0], u.info}
			}
			t := s.textOf(name, nil, nil)
			s.given.literals = append(s.given.literals, t.literals...)
			s.given.unknown = s.given.unknown || t.unknown
		}
	}
}

// textOf reads s. The calls lead to its function from outer.
func (m *routeMap) textOf(s source, calls []use, outer ast.Node) *reader {
	r := &reader{flow: m.flow, settings: m.settings, seen: map[reading]bool{}, outer: outer}
	r.read(s, "", calls)
	return r
}

// check takes a comparison in a helper once for each way of calling it, since one
// caller may give it a pattern and another a name.
func (s *staleness) check(u use, c comparison, calls []use) {
	place := u
	if len(calls) > 0 {
		place = calls[len(calls)-1]
	}
	outer := enclosing(place.Cursor)
	if !outer.Valid() {
		return
	}
	subject, against := s.textOf(c.subject, calls, outer.Node()), s.textOf(c.against, calls, outer.Node())
	if len(against.literals) == 0 {
		return
	}
	if helper := cmp.Or(subject.wantsCaller, against.wantsCaller); helper != nil && len(calls) < maxCalls {
		for _, call := range s.callers[helper.body] {
			if !slices.Contains(calls, call) {
				s.check(u, c, append(slices.Clone(calls), call))
			}
		}
		return
	}
	if c.relation == hasWildcard {
		method, _ := s.resolve(u.info, u.Node().(*ast.CallExpr).Fun)
		subject.text = text{patterns: []func(string) string{strings.Clone}, netHTTP: method.Pkg().Path() == "net/http"}
	}
	if !subject.isPattern() && !subject.isLabel() {
		s.clearOthers(subject.text, against.text, c.relation)
		return
	}
	routes, sure := s.candidates(u, place, c.relation, subject.netHTTP)
	for _, l := range against.literals {
		excused := !sure || s.silenced(place.Node()) || s.silenced(u.Node()) || l.node != nil && s.silenced(l.node) || s.isNoRoute(l, c.relation, subject.text)
		if excused || s.fits(routes, subject.patterns, c.relation, l.value) {
			s.cleared[s.id(l)] = true
		} else if !routes.isEmpty() {
			s.suspect(&suspect{l, c.relation, subject.patterns, u.Node(), routes})
		}
	}
}

// clearOthers takes a comparison with no pattern in it, which shows another use
// for its constants.
func (s *staleness) clearOthers(subject, against text, r *relation) {
	for _, l := range against.literals {
		if subject.unknown {
			s.cleared[s.id(l)] = true
		}
		for _, other := range subject.literals {
			if !r.holds(other.value, l.value) {
				continue
			}
			s.cleared[s.id(l)] = true
			if strings.Contains(l.value, "*") { // the code has globs of its own
				s.cleared[s.id(other)] = true
			}
		}
	}
}

// candidates returns the routes that a constant at u may be meant for, and
// whether there can be no others.
func (s *staleness) candidates(u, place use, r *relation, netHTTP bool) (routes routeSet, sure bool) {
	arrived := s.at(place)
	routes = arrived.routes
	if netHTTP {
		routes = routes.and(s.netHTTP)
	}
	if r != hasWildcard { // a helper may know of more routes than call it
		for _, listener := range s.listeners {
			if !listener.and(routes).isEmpty() {
				routes = routes.or(listener)
			}
		}
	}
	return routes, !netHTTP || !arrived.rerouted && !s.at(u).rerouted
}

// isNoRoute reports whether l has another meaning: a value that the code itself
// gives a request, a word such as "all" among patterns, or a kind of route.
func (s *staleness) isNoRoute(l literal, r *relation, subject text) bool {
	switch {
	case r == hasWildcard:
		return subject.netHTTP && (s.given.unknown || slices.ContainsFunc(s.given.literals, func(g literal) bool { return g.value == l.value }))
	case l.value == "", namesKind(l.value, r, subject.patterns):
		return true
	case strings.Contains(l.value, "/"):
		return false
	}
	return l.stored && r == equal || subject.isLabel()
}

var methods = strings.Fields("CONNECT DELETE GET HEAD OPTIONS PATCH POST PUT TRACE")

// namesKind reports whether value picks routes by their method or their syntax
// alone. A guard is right to list such kinds before there is a route of each.
func namesKind(value string, r *relation, forms []func(string) string) bool {
	if method := strings.TrimSpace(value); slices.Contains(methods, strings.ToUpper(method)) {
		return anyHolds(forms, r, strings.ToUpper(method)+" /", value)
	}
	return r.failure != equal.failure && strings.Trim(value, " /{}.$") == ""
}

func (s *staleness) fits(routes routeSet, forms []func(string) string, r *relation, value string) bool {
	for i := range routes.all() {
		if anyHolds(forms, r, s.routes[i].pattern, value) {
			return true
		}
	}
	return false
}

func (s *staleness) id(l literal) suspectID {
	if l.node == nil {
		return suspectID{l.setting, l.value}
	}
	return suspectID{s.Fset.Position(l.node.Pos()), l.value}
}

func (s *staleness) suspect(found *suspect) {
	if first := s.suspects[s.id(found.literal)]; first != nil {
		first.routes = first.routes.or(found.routes)
		return
	}
	s.suspects[s.id(found.literal)] = found
}

// mayClear reports whether a spec has a route that fits one of the suspects.
func (s *staleness) mayClear(other *spec.Spec) bool {
	for _, suspect := range s.suspects {
		if other.GRPC() != nil && likeRPC.MatchString(suspect.value) { // only its plan could tell
			return true
		}
	}
	for _, l := range other.Listeners {
		for _, h := range handlersOf(l) {
			for _, r := range h.Routes {
				for _, suspect := range s.suspects {
					if anyHolds(suspect.forms, suspect.relation, r.Key.Text, suspect.value) {
						return true
					}
				}
			}
		}
	}
	return false
}

func (s *staleness) report(found *suspect) {
	at := found.node
	if at == nil {
		at = found.comparison
	}
	consequence := ", so the request's pattern never matches it"
	if found.relation == hasWildcard {
		consequence = ", so PathValue is always empty"
	}
	d := &diag.Diagnostic{Pos: s.Position(at.Pos()), Message: fmt.Sprintf(found.failure, found.value) + consequence}
	if found.node == nil {
		d.Notef(found.setting, "it is set here")
	} else if !within(at, found.comparison) {
		d.Notef(s.Position(found.comparison.Pos()), "it is used here")
	}
	d.Hintf("correct it or the spec; or if it is for a spec outside this module, end the line with //%s", directive)
	s.fail(d)
	s.reported[d.Pos.Filename]++
	if s.reported[d.Pos.Filename] > diag.MaxShown { // a search for each of many would be quadratic
		return
	}
	if meant, r := s.nearest(found); r != nil {
		d.Notef(r.pos, "the nearest route is %q", r.pattern)
		if meant != "" {
			d.Hintf("did you mean %q? If it is for a spec outside this module, end the line with //%s", meant, directive)
		}
	}
}

var wildcard = regexp.MustCompile(`\{[^$}]*\}`)

// nearest returns the route that found is most likely meant for, and what found
// would then be, if that can be told.
func (s *staleness) nearest(found *suspect) (meant string, best *route) {
	var least [2]int
	for i := range found.routes.all() {
		r := &s.routes[i]
		options := []string{found.forms[0](r.pattern)}
		if found.relation == hasWildcard {
			options = wildcards(r.pattern)
		}
		for _, option := range options {
			// A wildcard with another name is the likeliest change.
			distance := [2]int{diag.Distance(wildcard.ReplaceAllString(option, "{}"), wildcard.ReplaceAllString(found.value, "{}")), diag.Distance(option, found.value)}
			if r.pattern != "" && (best == nil || slices.Compare(distance[:], least[:]) < 0) {
				meant, best, least = option, r, distance
			}
		}
	}
	if found.relation != hasWildcard && (found.failure != equal.failure || least[0] > len(found.value)/2) {
		meant = ""
	}
	return meant, best
}
