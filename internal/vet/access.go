package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
)

// An access is a use of memory that outlives a call.
type access struct {
	location
	operand // that names it
	effect  effect
	locked  bool
	chain   *step
}

// An effect is what an access does.
type effect int

const (
	reads   effect = iota
	empties        // it discards the contents, as x[:0] and Reset do
	fills          // it overwrites elements
	sets           // it overwrites a variable or a field
	updates        // what it leaves depends on what was there
)

func (a access) writes() bool { return a.effect >= fills }

// A survey lists the accesses of some methods, and of the user's code that they call.
type survey struct {
	memory
	accesses []access
	putOff   []access // of the functions that they hand to a loop
	counts   []access // the atomic counters whose values they use
	calls    map[callSite]callResult
	held     holding
}

// holding counts the locks that are held.
type holding struct{ exclusive, forReading int }

// A callSite keeps the variables of one call apart from those of the others.
type callSite struct {
	at   token.Pos
	body *ast.BlockStmt
	held holding
}

// A callResult is what a call leaves behind.
type callResult struct {
	results []pointers
	held    holding
	runs    int
}

// maxRuns bounds how often one call site is followed, and so the time of a survey.
const maxRuns = 4

// An activation is one call of a function, part of the way through it.
type activation struct {
	*survey
	*function
	site      token.Pos
	chain     *step
	returned  []pointers
	deferred  []*ast.CallExpr
	discarded ast.Expr // the latest that is a statement by itself
}

func newSurvey(c *checker) *survey {
	return &survey{memory: memory{c, map[string]pointers{}}, calls: map[callSite]callResult{}}
}

// enter surveys a method of a handler, which may be nil, and returns its first result.
// The reason follows the method's name, to begin each chain.
func (s *survey) enter(handler types.Type, name, reason string, args ...pointers) pointers {
	obj, index, _ := types.LookupFieldOrMethod(handler, true, gotype.Named(handler).Obj().Pkg(), name)
	method, _ := origin(obj).(*types.Func)
	f := s.functions[method]
	if f == nil {
		return nil
	}
	self := location{root: gotype.Named(handler).Origin().String(), shared: true}
	in, t := s.descend([]location{self}, handler, index[:len(index)-1])
	s.held = holding{}
	results := s.invoke(f, f.pos, &step{pos: f.pos, text: f.name + " " + reason}, append([]pointers{s.receiver(in, t, method)}, args...))
	return nthOf(results, 0)
}

func nthOf(values []pointers, i int) pointers {
	if i < len(values) {
		return values[i]
	}
	return nil
}

// descend follows the fields with the indexes, from a t.
func (s *survey) descend(in []location, t types.Type, indexes []int) ([]location, types.Type) {
	for _, i := range indexes {
		if p, ok := under(t).(*types.Pointer); ok {
			in, t = s.load(in, t).targets(), p.Elem()
		}
		fields, ok := under(t).(*types.Struct)
		if !ok {
			return nil, t
		}
		in = slices.Clone(in)
		for j := range in {
			in[j] = in[j].at(fields.Field(i).Name() + ".")
		}
		t = fields.Field(i).Type()
	}
	return in, t
}

// receiver returns what method is given when it is called on a t.
func (s *survey) receiver(in []location, t types.Type, method *types.Func) pointers {
	switch elem, isPointer := gotype.Deref(t); {
	case byPointer(method) && !isPointer:
		return pointersTo(in...)
	case !byPointer(method) && isPointer:
		return s.load(s.load(in, t).targets(), elem)
	}
	return s.load(in, t)
}

// invoke runs f, unless this place has called it with the same arguments. The
// receiver is the first of those, even if f has none.
func (s *survey) invoke(f *function, site token.Pos, chain *step, args []pointers) []pointers {
	a := &activation{survey: s, function: f, site: site, chain: chain}
	var changed bool
	for i, p := range append([]*types.Var{f.signature.Recv()}, slices.Collect(f.signature.Params().Variables())...) {
		added := p != nil && s.store(a.variable(p), nthOf(args, i))
		changed = changed || added
	}
	return a.runOnce(changed)
}

// runOnce repeats a call only if its arguments have changed.
func (a *activation) runOnce(changed bool) []pointers {
	key := callSite{a.site, a.body, a.held}
	if runs := a.calls[key].runs; runs == 0 || changed && runs < maxRuns {
		a.calls[key] = callResult{held: a.held, runs: runs + 1} // for a recursive call
		results := a.run()
		a.calls[key] = callResult{results, a.held, a.calls[key].runs}
	}
	a.held = a.calls[key].held
	return a.calls[key].results
}

func (a *activation) run() []pointers {
	a.returned = make([]pointers, a.signature.Results().Len())
	before := a.held
	for _, s := range a.body.List {
		a.statement(s)
	}
	for _, call := range slices.Backward(a.deferred) {
		a.call(call)
	}
	if len(a.deferred) > 0 { // one of which may unlock through a function value
		a.held = before
	}
	return a.returned
}

// runLiteral runs a function that shares this one's variables.
func (a *activation) runLiteral(f *function, args []pointers) []pointers {
	var changed bool
	for i, p := range slices.Collect(f.signature.Params().Variables()) {
		added := a.store(a.variable(p), nthOf(args, i))
		changed = changed || added
	}
	return (&activation{survey: a.survey, function: f, site: a.site, chain: a.chain}).runOnce(changed)
}

func (a *activation) variable(v types.Object) []location {
	if isGlobal(v) {
		return []location{globalOf(v)}
	}
	return a.made(v.Pos(), "local")
}

// made returns memory that belongs to this call.
func (a *activation) made(pos token.Pos, kind string) []location {
	return []location{{root: fmt.Sprint(kind, a.site, pos)}}
}

func (a *activation) note(in []location, e ast.Expr, does effect) {
	locked := a.held.exclusive > 0 || a.held.forReading > 0 && does < fills
	for _, l := range in {
		if l.shared && !a.silenced(e) {
			a.accesses = append(a.accesses, access{l, operand{e, a.info}, does, locked, a.chain})
		}
	}
}

// statement takes each statement below n once, in the order of the source.
func (a *activation) statement(n ast.Node) {
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BlockStmt:
			a.branch(n.List)
		case *ast.CaseClause:
			a.evalAll(n.List, len(n.List))
			a.branch(n.Body)
		case *ast.CommClause:
			a.branch(slices.DeleteFunc(append([]ast.Stmt{n.Comm}, n.Body...), func(s ast.Stmt) bool { return s == nil }))
		case *ast.AssignStmt:
			a.assignment(n)
		case *ast.ExprStmt:
			a.discarded = n.X
			a.eval(n.X)
		case *ast.IncDecStmt:
			a.note(a.place(n.X), n.X, updates)
		case *ast.ValueSpec:
			for i, v := range a.evalAll(n.Values, len(n.Names)) {
				a.store(a.place(n.Names[i]), v)
			}
		case *ast.RangeStmt:
			a.rangeOver(n)
		case *ast.TypeSwitchStmt:
			a.bindCases(n)
			return true
		case *ast.DeferStmt:
			a.eval(n.Call.Fun) // which may take a lock, and return what releases it
			a.deferred = append(a.deferred, n.Call)
		case *ast.ReturnStmt:
			a.leave(n)
		case ast.Expr:
			a.eval(n)
		default:
			return true
		}
		return false
	})
}

// branch runs a block. What follows one that jumps away has the locks from before it.
func (a *activation) branch(list []ast.Stmt) {
	before := a.held
	for _, s := range list {
		a.statement(s)
	}
	if len(list) == 0 {
		return
	}
	switch list[len(list)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		a.held = before
	}
}

func (a *activation) assignment(s *ast.AssignStmt) {
	if _, isLiteral := s.Rhs[0].(*ast.FuncLit); isLiteral && len(s.Lhs) == 1 && a.aliases[variable(a.info, s.Lhs[0])] != nil {
		return // it is run where its name is used
	}
	for i, v := range a.evalAll(s.Rhs, len(s.Lhs)) {
		left, does := s.Lhs[i], sets
		index, isElement := ast.Unparen(left).(*ast.IndexExpr)
		switch {
		case s.Tok != token.ASSIGN && s.Tok != token.DEFINE, isElement && is[*types.Map](a.info.TypeOf(index.X)):
			does = updates
		case isElement:
			does = fills
		}
		in := a.place(left)
		a.note(in, left, does)
		a.store(in, v)
	}
}

func (a *activation) rangeOver(s *ast.RangeStmt) {
	in := a.elements(s.X)
	if s.Value != nil || is[*types.Map](a.info.TypeOf(s.X)) {
		a.note(in, s.X, reads)
	}
	if s.Value != nil {
		a.store(a.place(s.Value), a.load(in, a.info.TypeOf(s.Value)))
	}
	a.statement(s.Body)
}

func (a *activation) bindCases(s *ast.TypeSwitchStmt) {
	if bind, ok := s.Assign.(*ast.AssignStmt); ok {
		v := a.eval(bind.Rhs[0])
		for _, clause := range s.Body.List {
			if bound := a.info.Implicits[clause]; bound != nil {
				a.store(a.variable(bound), a.asserted(v, bound.Type()))
			}
		}
	}
}

func (a *activation) leave(s *ast.ReturnStmt) {
	for i, v := range a.evalAll(s.Results, len(a.returned)) {
		if result := a.signature.Results().At(i); len(s.Results) == 0 {
			v = a.load(a.variable(result), result.Type())
		}
		a.returned[i] = a.returned[i].with(v...)
	}
}
