package openapi

import (
	"go/ast"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

const directive = "//loopgen:security"

// A scheme is a way to send credentials.
type scheme struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme,omitempty"`
	In     string `json:"in,omitempty"`
	Name   string `json:"name,omitempty"`
}

// A requirement is schemes that a request needs all of, by name. Any one of a list will do.
type requirement map[string][]string

// security reads the directives with which guards say what they want.
type security struct {
	source   *source
	declared map[types.Object]ordered[scheme] // with "" for none
	entries  map[*spec.TypeRef]ordered[scheme]
	schemes  map[string]scheme // that some operation has
	errs     diag.List
}

func newSecurity(src *source) *security {
	s := &security{
		source: src, schemes: map[string]scheme{},
		declared: map[types.Object]ordered[scheme]{}, entries: map[*spec.TypeRef]ordered[scheme]{},
	}
	for _, pkg := range src.Packages {
		for _, file := range pkg.Syntax {
			s.checkPlaces(file, pkg.TypesInfo)
		}
	}
	return s
}

// checkPlaces refuses a directive that nothing would read, which would show its routes as open.
func (s *security) checkPlaces(file *ast.File, info *types.Info) {
	read := map[*ast.CommentGroup]bool{}
	for n := range ast.Preorder(file) {
		if id, ok := n.(*ast.Ident); ok && canGuard(info.Defs[id]) {
			read[s.source.commentOf(info.Defs[id])] = true
		}
	}
	for _, group := range file.Comments {
		for _, line := range group.List {
			if !read[group] && strings.HasPrefix(line.Text, directive) {
				s.errs.Errorf(s.source.Position(line.Pos()), "this %s is not on a stage, a middleware or a route", directive).
					Hintf("put it in the doc comment of one, with no blank line before the declaration")
			}
		}
	}
}

func canGuard(obj types.Object) bool {
	switch obj := obj.(type) {
	case *types.TypeName:
		return true
	case *types.Func:
		return obj.Signature().Recv() != nil || httpplan.Wrap.Fits(obj)
	case *types.Var: // which may hold middleware
		return obj.Kind() == types.PackageVar
	}
	return false
}

// of returns what a route's method declares, or else what all that it passes does.
func (s *security) of(p *plan.Pipeline, r *httpplan.Route, method *types.Func) []requirement {
	guards := s.guards(p, r)
	if len(s.declaredBy(method)) > 0 {
		guards = []ordered[scheme]{s.declaredBy(method)}
	}
	ways := []requirement{{}}
	for _, choices := range guards {
		if len(choices) > 0 {
			ways = s.combine(ways, choices)
		}
	}
	if len(ways) == 1 && len(ways[0]) == 0 {
		return nil
	}
	return ways
}

func (s *security) guards(p *plan.Pipeline, r *httpplan.Route) (guards []ordered[scheme]) {
	for _, stage := range slices.Concat(p.Handlers[:len(p.Handlers)-1], r.Branch.Stages()) {
		guards = append(guards, s.ofType(stage.Entry, stage.Type, "OnMessage"))
	}
	for _, m := range r.Middleware {
		if m.Func != nil {
			guards = append(guards, s.declaredBy(m.Func))
		} else {
			guards = append(guards, s.ofType(m.Entry, m.Value.Type, httpplan.Wrap.Name))
		}
	}
	return append(guards, s.ofType(r.Handler.Entry, r.Handler.Type, ""))
}

// ofType returns what is declared on t, on its method, and on an alias that the spec names it by.
func (s *security) ofType(entry spec.Handler, t *types.Named, method string) ordered[scheme] {
	if entry.Type == nil {
		return nil // a built-in
	}
	choices, known := s.entries[entry.Type]
	if known {
		return choices
	}
	choices = s.declaredBy(t.Obj())
	if alias := s.source.Lookup(*entry.Type); alias != nil && alias != t.Obj() {
		choices = slices.Concat(s.declaredBy(alias), choices)
	}
	if f := s.source.method(t, method); f != nil {
		choices = slices.Concat(choices, s.declaredBy(f))
	}
	s.entries[entry.Type] = choices
	return choices
}

// combine returns each of the ways with each of the choices.
func (s *security) combine(ways []requirement, choices ordered[scheme]) (all []requirement) {
	for _, way := range ways {
		for _, choice := range choices {
			next := maps.Clone(way)
			if choice.name != "" {
				next[choice.name], s.schemes[choice.name] = []string{}, choice.value
			}
			if !slices.ContainsFunc(all, func(other requirement) bool { return maps.EqualFunc(other, next, slices.Equal) }) {
				all = append(all, next)
			}
		}
	}
	return all
}

func (s *security) declaredBy(obj types.Object) ordered[scheme] {
	choices, known := s.declared[obj]
	if known {
		return choices
	}
	if group := s.source.commentOf(obj); group != nil {
		for _, line := range group.List {
			if name, scheme, ok := s.parse(line); ok {
				choices.add(name, scheme)
			}
		}
	}
	s.declared[obj] = choices
	return choices
}

var keyName = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)

// parse reports false for a line that is no directive, or a bad one.
func (s *security) parse(line *ast.Comment) (name string, _ scheme, ok bool) {
	words := strings.Fields(strings.TrimPrefix(line.Text, "//"))
	if len(words) == 0 || !strings.HasPrefix(words[0], "loopgen:") || words[0] == "loopgen:ignore" {
		return "", scheme{}, false
	}
	pos := s.source.Position(line.Pos())
	switch text, args := strings.Join(words[1:], " "), words[1:]; {
	case strings.Fields(line.Text)[0] != directive:
		s.errs.Errorf(pos, "%q is not a directive", line.Text).Hintf("begin it with %s, which has no space", directive)
	case text == "none":
		return "", scheme{}, true
	case text == "bearer" || text == "basic":
		return text + "Auth", scheme{Type: "http", Scheme: text}, true
	case len(args) != 2 || !slices.Contains([]string{"header", "query", "cookie"}, args[0]):
		s.errs.Errorf(pos, "%q is not a security scheme", text).Hintf("write bearer, basic, header NAME, query NAME, cookie NAME or none")
	case !keyName.MatchString(args[1]):
		s.errs.Errorf(pos, "%q cannot be the name of a key", args[1]).Hintf("use letters, digits, dots, hyphens and underscores")
	default:
		return args[0] + "-" + args[1], scheme{Type: "apiKey", In: args[0], Name: args[1]}, true
	}
	return "", scheme{}, false
}
