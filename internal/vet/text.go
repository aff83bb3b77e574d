package vet

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/spec"
)

// A text is what a string may be: constants, a request's pattern, or anything.
type text struct {
	literals []literal
	patterns []func(pattern string) string // each a way in which it comes of the pattern
	netHTTP  bool                          // the pattern is a *http.Request's
	unknown  bool
}

// A literal is a constant where it is written, in Go or in a with: of the spec.
type literal struct {
	value   string
	node    ast.Node
	setting token.Position
	stored  bool // it has come through a variable that holds others, or a list
}

// isPattern allows for "" too, which is no route's pattern.
func (t text) isPattern() bool {
	return len(t.patterns) > 0 && !t.unknown && !slices.ContainsFunc(t.literals, func(l literal) bool { return l.value != "" })
}

// isLabel reports whether t is a pattern, or else a word such as "unmatched".
func (t text) isLabel() bool {
	hasPath := func(l literal) bool { return strings.Contains(l.value, "/") }
	return len(t.patterns) > 0 && !t.unknown && !t.isPattern() && !slices.ContainsFunc(t.literals, hasPath)
}

// A reader finds one text.
type reader struct {
	*flow
	settings map[types.Object][]spec.Value
	text
	seen map[reading]bool
	// outer is the function that the calls lead up to. wantsCaller is set if the
	// text depends on its parameters.
	outer       ast.Node
	wantsCaller *function
}

type reading struct {
	variable types.Object
	path     string
	call     ast.Node
}

// maxCalls bounds the calls that a string is followed through.
const maxCalls = 4

// wrappers return their arguments' strings in another form.
var wrappers = set{"regexp": "MustCompile", "slices": "Clone Concat", "maps": "Clone"}

// read adds the part at path of what s gives. The calls, from the innermost out,
// are those that have led to its function.
func (r *reader) read(s source, path string, calls []use) {
	path, ok := strings.CutPrefix(path, s.into)
	if !ok {
		return
	}
	path = s.from + path
	if s.Expr == nil || len(path) > maxDepth {
		r.unknown = true
		return
	}
	next := func(e ast.Expr, path string) { r.read(source{operand: operand{e, s.info}}, path, calls) }
	if value, ok := r.constant(s.operand); ok && path == "" {
		r.literals = append(r.literals, literal{value: value, node: s.Expr})
		return
	}
	switch e := ast.Unparen(s.Expr).(type) {
	case *ast.Ident, *ast.SelectorExpr:
		r.variable(variable(s.info, e), path, calls)
	case *ast.IndexExpr:
		next(e.X, elements+path)
	case *ast.CompositeLit:
		for _, element := range e.Elts {
			pair, keyed := element.(*ast.KeyValueExpr)
			if rest, ok := strings.CutPrefix(path, keys); ok && keyed {
				next(pair.Key, rest)
			} else if rest, ok := strings.CutPrefix(path, elements); ok && keyed {
				next(pair.Value, rest)
			} else if ok {
				next(element, rest)
			}
		}
	case *ast.CallExpr:
		r.call(s, e, path, calls)
	default:
		r.unknown = true
	}
}

// constant also takes a variable that is given one when it is declared, and never
// another.
func (f *flow) constant(e operand) (value string, ok bool) {
	if v, ok := variable(e.info, e.Expr).(*types.Var); ok && !v.IsField() && f.params[v].of == nil {
		if all := f.sources[v]; len(all) == 1 && all[0].Expr != nil && all[0].from+all[0].into == "" && (all[0].left == nil || all[0].left.Pos() == v.Pos()) {
			e = all[0].operand
		}
	}
	if v := e.info.Types[e.Expr].Value; v != nil && v.Kind() == constant.String {
		return constant.StringVal(v), true
	}
	return "", false
}

func (r *reader) variable(v types.Object, path string, calls []use) {
	id := reading{variable: v, path: path}
	if len(calls) > 0 {
		id.call = calls[0].Node()
	}
	if r.seen[id] {
		return
	}
	r.seen[id] = true
	first := len(r.literals)
	for _, s := range r.sources[v] {
		r.read(s, path, calls)
	}
	for _, value := range r.settings[v] {
		r.setting(value, path)
	}
	for i := first; i < len(r.literals); i++ {
		r.literals[i].stored = true
	}
	switch p := r.params[v]; {
	case p.of != nil:
		r.parameter(p, len(r.sources[v]) > 0, path, calls)
	case v == nil || v.Pkg() == nil:
		r.unknown = true
	case v.Pkg().Path() == "net/http" && v.Name() == "Pattern":
		r.patterns, r.netHTTP = append(r.patterns, strings.Clone), true
	case !r.isOwn(v.Pkg()), len(r.sources[v])+len(r.settings[v]) == 0:
		r.unknown = true
	}
}

func (r *reader) parameter(p parameter, assigned bool, path string, calls []use) {
	callers := r.callers[p.of.body]
	if len(calls) > 0 && slices.Contains(callers, calls[0]) {
		callers, calls = calls[:1], calls[1:]
	} else {
		if r.outer != nil && within(p.of.body, r.outer) && len(callers) > 0 {
			r.wantsCaller = p.of
		}
		calls = nil
	}
	r.unknown = r.unknown || len(callers) == 0 && !assigned
	for _, caller := range callers {
		for _, arg := range p.arguments(caller) {
			r.read(arg, path, calls)
		}
	}
}

func (r *reader) setting(v spec.Value, path string) {
	if v.Kind == spec.Scalar && (path == "" || path == elements) { // which may be a list of one
		r.literals = append(r.literals, literal{value: v.Text, setting: v.Pos})
	}
	if path == keys {
		for _, e := range v.Entries {
			r.literals = append(r.literals, literal{value: e.Key.Value, setting: e.Key.Pos})
		}
	}
	if rest, ok := strings.CutPrefix(path, elements); ok {
		for _, item := range v.Items {
			r.setting(item, rest)
		}
		for _, e := range v.Entries {
			r.setting(e.Value, rest)
		}
	}
}

func (r *reader) call(s source, call *ast.CallExpr, path string, calls []use) {
	obj, callee := r.resolve(s.info, call.Fun)
	isAppend := s.info.Types[call.Fun].IsBuiltin() && types.ExprString(call.Fun) == "append"
	switch {
	case builtin.OfFunc(obj).Pattern, r.standsForPattern(obj):
		r.patterns = append(r.patterns, strings.Clone)
	case s.info.Types[call.Fun].IsType(), wrappers.has(obj), isAppend:
		for i, e := range call.Args {
			arg := source{operand: operand{e, s.info}}
			if isAppend && i > 0 && !call.Ellipsis.IsValid() {
				arg.into = elements
			}
			r.read(arg, path, calls)
		}
	case callee != nil && len(calls) < 2*maxCalls:
		i := slices.IndexFunc(r.callers[callee.body], func(u use) bool { return u.Node() == call })
		if id := (reading{path: path, call: call}); i >= 0 && !slices.Contains(calls, r.callers[callee.body][i]) && !r.seen[id] {
			r.seen[id] = true
			for _, result := range callee.returned(s.result) {
				r.read(result, path, slices.Concat(r.callers[callee.body][i:i+1], calls))
			}
		}
	default:
		r.derive(s, obj, call, calls)
	}
}

// standsForPattern reports whether f is an interface's Pattern, which the code has
// no type of its own to implement.
func (r *reader) standsForPattern(f *types.Func) bool {
	if f == nil || f.Name() != "Pattern" || f.Signature().Recv() == nil || !types.IsInterface(f.Signature().Recv().Type()) {
		return false
	}
	for own := range r.functions {
		if own.Name() == f.Name() && own.Signature().Recv() != nil {
			return false
		}
	}
	return r.isOwn(f.Pkg()) && f.Signature().Params().Len() == 0
}

// derive follows a pattern through the functions that take it apart.
func (r *reader) derive(s source, obj *types.Func, call *ast.CallExpr, calls []use) {
	change := r.changeBy(s, obj, call)
	if change == nil {
		r.unknown = true
		return
	}
	before := r.text
	r.text = text{}
	r.read(source{operand: operand{call.Args[0], s.info}}, "", calls)
	given := r.text
	r.text = before
	if !given.isPattern() {
		r.unknown = true
		return
	}
	r.netHTTP = r.netHTTP || given.netHTTP
	for _, earlier := range given.patterns {
		r.patterns = append(r.patterns, func(pattern string) string { return change(earlier(pattern)) })
	}
}

// changeBy returns what a call does to its first argument, or nil.
func (r *reader) changeBy(s source, obj *types.Func, call *ast.CallExpr) func(string) string {
	if !(set{"strings": "*"}).has(obj) || len(call.Args) == 0 {
		return nil
	}
	if len(call.Args) == 1 {
		return map[string]func(string) string{"Clone": strings.Clone, "ToLower": strings.ToLower, "ToUpper": strings.ToUpper, "TrimSpace": strings.TrimSpace}[obj.Name()]
	}
	by, ok := r.constant(operand{call.Args[1], s.info})
	switch name := obj.Name(); {
	case !ok:
	case name == "TrimPrefix", name == "CutPrefix":
		return func(pattern string) string { return strings.TrimPrefix(pattern, by) }
	case name == "TrimSuffix", name == "CutSuffix":
		return func(pattern string) string { return strings.TrimSuffix(pattern, by) }
	case name == "Cut":
		return func(pattern string) string {
			before, after, _ := strings.Cut(pattern, by)
			if s.result == 0 {
				return before
			}
			return after
		}
	}
	return nil
}
