package vet

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// A poolWalk visits the code that runs off the loop for a connection, each body once.
type poolWalk struct {
	*flow
	holders map[types.Object]bool // the fields in which handlers keep their loop's state, or that of streams
	seen    map[*ast.BlockStmt]bool
	queue   []visit
}

// checkOffLoop reports state of loop scope that blocking code uses. That is a
// data race with the loop, and with the other connections' work. So it is for the state of
// a connection that has streams.
func (f *flow) checkOffLoop() {
	w := &poolWalk{flow: f, holders: map[types.Object]bool{}, seen: map[*ast.BlockStmt]bool{}}
	for _, p := range f.plan.Pipelines() {
		for _, h := range p.All() {
			w.findHolders(p, h.Type, map[types.Type]bool{})
			for _, call := range h.Calls() {
				if method := f.functions[f.method(h.Type, call.Method)]; method != nil && call.Blocks {
					w.add(method, &step{pos: method.pos, text: method.name + " runs off the loop"})
				}
			}
		}
	}
	if len(w.holders) == 0 {
		return
	}
	for _, root := range f.roots {
		for at := range root.Preorder((*ast.CallExpr)(nil)) {
			call := at.Node().(*ast.CallExpr)
			if obj, _ := f.resolve(root.info, call.Fun); await.has(obj) && len(call.Args) == 2 && !f.silenced(call) {
				w.addWork(use{at.ChildAt(edge.CallExpr_Args, 0), root.info})
			}
		}
	}
	for i := 0; i < len(w.queue); i++ {
		w.check(w.queue[i])
	}
}

// findHolders looks through t, and all that it has but other state.
func (w *poolWalk) findHolders(p *plan.Pipeline, t types.Type, seen map[types.Type]bool) {
	t, _ = gotype.Deref(t)
	fields, ok := t.Underlying().(*types.Struct)
	isShared := func(s *plan.State) bool {
		return (s.Scope != spec.ScopeConnection || p.Traits.Multiplexes) && types.Identical(s.Type, t)
	}
	if !ok || seen[t] || slices.ContainsFunc(w.plan.State, isShared) {
		return
	}
	seen[t] = true
	for field := range fields.Fields() {
		switch {
		case !w.isOwn(field.Pkg()):
		case !w.isLoopState(field.Type()) && (!p.Traits.Multiplexes || !w.isState(field.Type(), spec.ScopeConnection)):
			w.findHolders(p, field.Type(), seen)
		case slices.ContainsFunc(w.sources[field.Origin()], w.isGiven):
			w.holders[field.Origin()] = true
		}
	}
}

// isGiven tells the state from another value of its type, which the code has made.
func (w *poolWalk) isGiven(s source) bool {
	return s.Expr != nil && s.into == "" && variable(s.info, w.unalias(s.info, s.Expr)) != nil
}

func (w *poolWalk) add(f *function, chain *step) {
	if !w.seen[f.body] {
		w.seen[f.body], w.queue = true, append(w.queue, visit{f, chain})
	}
}

// addWork takes the first argument of an Await, which may be a method of the state itself.
func (w *poolWalk) addWork(u use) {
	chain := &step{pos: u.Node().Pos(), text: "Await runs this off the loop"}
	if _, work := w.resolve(u.info, u.Node().(ast.Expr)); work != nil {
		w.add(work, chain)
	}
	if selector, ok := u.Node().(*ast.SelectorExpr); ok && variable(u.info, selector) == nil {
		w.checkUse(u, chain)
		w.checkUse(use{u.ChildAt(edge.SelectorExpr_X, -1), u.info}, chain)
	}
}

func (w *poolWalk) check(v visit) {
	locked := w.locksIn(v.info, v.body) // what it calls may count on that
	for at := range w.cursor(v.function).Preorder((*ast.CallExpr)(nil), (*ast.SelectorExpr)(nil), (*ast.Ident)(nil)) {
		u := use{at, v.info}
		if w.silenced(at.Node()) {
			continue
		}
		if call, ok := at.Node().(*ast.CallExpr); ok {
			if _, callee := w.resolve(v.info, call.Fun); callee != nil && !locked && !w.isPutOff(u, v.body) {
				w.add(callee, v.chain.calls(call, callee))
			}
			continue
		}
		if !w.isPutOff(u, v.body) {
			w.checkUse(u, v.chain)
		}
	}
}

func (w *poolWalk) checkUse(u use, chain *step) {
	state, races := w.racingState(u)
	if !races {
		return
	}
	what, fix := "is state of loop scope", "give it server scope and a lock"
	if w.isState(types.NewPointer(state), spec.ScopeConnection) {
		what, fix = "is shared by the streams of a connection of HTTP/2", "guard it with a mutex or an atomic"
	}
	d := w.describe(u.Node(), chain, fmt.Sprintf("%s %s, but is used off the loop", gotype.String(state), what))
	w.fail(d.Hintf("use it on the loop, as before Await or in its then, or %s; or if it is safe, end the line with //%s", fix, directive))
}

// racingState returns the type of the state that u is, or is a promoted member
// of, and whether it is used in a way that can race.
func (w *poolWalk) racingState(u use) (types.Type, bool) {
	e := u.Node().(ast.Expr)
	if u.ParentEdgeKind() == edge.SelectorExpr_Sel || u.ParentEdgeKind() == edge.KeyValueExpr_Key {
		return nil, false
	}
	if id, ok := e.(*ast.Ident); ok && u.info.Defs[id] != nil {
		return nil, false
	}
	if holder := variable(u.info, w.unalias(u.info, e)); w.holders[holder] {
		state, _ := gotype.Deref(holder.Type())
		return state, w.races(u, maxDepth)
	}
	selector, _ := e.(*ast.SelectorExpr)
	if selection := u.info.Selections[selector]; selection != nil {
		t := selection.Recv()
		for _, i := range selection.Index()[:len(selection.Index())-1] {
			t, _ = gotype.Deref(t)
			field := t.Underlying().(*types.Struct).Field(i)
			t = field.Type()
			if w.holders[field.Origin()] {
				state, _ := gotype.Deref(t)
				return state, w.memberRaces(u, selection.Obj(), maxDepth)
			}
		}
	}
	return nil, false
}

// races reports whether u, which is the state, is looked into: here, or in the
// function that it is given to.
func (w *poolWalk) races(u use, depth int) bool {
	parent := use{u.Parent(), u.info}
	switch n := parent.Node().(type) {
	case *ast.ParenExpr:
		return w.races(parent, depth)
	case *ast.SelectorExpr:
		return w.memberRaces(parent, u.info.Uses[n.Sel], depth)
	case *ast.IndexExpr, *ast.RangeStmt, *ast.StarExpr:
		return u.ParentEdgeKind() != edge.IndexExpr_Index
	case *ast.CallExpr:
		_, i := u.ParentEdge()
		if _, callee := w.resolve(u.info, n.Fun); callee != nil && 0 <= i && i < callee.signature.Params().Len() {
			return w.paramRaces(callee, callee.signature.Params().At(i), depth)
		}
		return u.info.Types[n.Fun].IsBuiltin()
	}
	return false
}

func (w *poolWalk) paramRaces(of *function, param *types.Var, depth int) bool {
	return depth > 0 && slices.ContainsFunc(w.uses[param], func(u use) bool {
		return !w.silenced(u.Node()) && !w.isPutOff(u, of.body) && w.races(u, depth-1)
	})
}

var (
	locks   = set{"sync.Mutex": "*Lock", "sync.RWMutex": "*Lock", "sync.Locker": "Lock", "sync.Once": "Do"}
	unlocks = set{"sync.Mutex": "Unlock", "sync.RWMutex": "*Unlock", "sync.Locker": "Unlock", "sync.Once": "Do"}
)

// memberRaces takes the use of a field or a method of the state.
func (w *poolWalk) memberRaces(u use, member types.Object, depth int) bool {
	if w.locksIn(u.info, enclosing(u.Cursor).Node()) {
		return false
	}
	switch member := origin(member).(type) {
	case *types.Func:
		method := w.functions[member]
		return method != nil && !w.isHandedOver(u) && w.paramRaces(method, method.signature.Recv(), depth)
	case *types.Var:
		return w.changes(member)
	}
	return false
}

// changes reports whether a field is written to once its struct is built.
func (w *poolWalk) changes(field *types.Var) bool {
	if isSynchronised(field.Type()) {
		return false
	}
	// Server state is made for sharing, so only the pointer to it counts.
	t, _ := gotype.Deref(field.Type())
	shared := slices.ContainsFunc(w.plan.State, func(s *plan.State) bool { return s.Scope == spec.ScopeServer && types.Identical(s.Type, t) })
	return slices.ContainsFunc(w.uses[field], func(u use) bool {
		return (!shared || u.ParentEdgeKind() == edge.AssignStmt_Lhs) && w.writes(u) && !w.isBuilding(u, maxCalls)
	})
}

func isSynchronised(t types.Type) bool {
	if t == nil {
		return false
	}
	t, _ = gotype.Deref(t)
	named, _ := types.Unalias(t).(*types.Named)
	return is[*types.Chan](t) || named != nil && named.Obj().Pkg() != nil && slices.Contains([]string{"sync", "sync/atomic"}, named.Obj().Pkg().Path())
}

// writes reports whether u, or a part of it, is written to where it stands.
func (w *poolWalk) writes(u use) bool {
	parent := use{u.Parent(), u.info}
	switch u.ParentEdgeKind() {
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X:
		return true
	case edge.IndexExpr_X, edge.ParenExpr_X, edge.StarExpr_X:
		return w.writes(parent)
	case edge.SelectorExpr_X:
		method, own := w.resolve(u.info, parent.Node().(ast.Expr))
		if own != nil && own.signature.Recv() != nil {
			return !w.locksIn(own.info, own.body) && slices.ContainsFunc(w.uses[own.signature.Recv()], w.assignsPart)
		}
		return unsynchronised.has(method) || w.writes(parent)
	case edge.CallExpr_Args:
		name := types.ExprString(parent.Node().(*ast.CallExpr).Fun)
		return u.ParentEdgeIndex() == 0 && slices.Contains([]string{"clear", "copy", "delete"}, name)
	}
	return false
}

// assignsPart is writes, without following calls.
func (w *poolWalk) assignsPart(u use) bool {
	switch u.ParentEdgeKind() {
	case edge.IndexExpr_X, edge.ParenExpr_X, edge.StarExpr_X, edge.SelectorExpr_X:
		return w.assignsPart(use{u.Parent(), u.info})
	}
	return w.writes(u)
}

// locksIn reports whether n takes a lock, itself or through a helper that leaves it held.
func (c *checker) locksIn(info *types.Info, n ast.Node) bool {
	return c.anyCall(info, n, func(obj *types.Func, own *function) bool {
		return locks.has(obj) || own != nil && c.callsAny(own, locks) && !c.callsAny(own, unlocks)
	})
}

func (c *checker) callsAny(f *function, of set) bool {
	return c.anyCall(f.info, f.body, func(obj *types.Func, _ *function) bool { return of.has(obj) })
}

// isBuilding reports whether u is in the constructor of some state, or in a helper
// that nothing else calls, and not in a function that is left for later.
func (w *poolWalk) isBuilding(u use, depth int) bool {
	for at := range u.Enclosing((*ast.FuncLit)(nil), (*ast.FuncDecl)(nil)) {
		declaration, ok := at.Node().(*ast.FuncDecl)
		if !ok {
			return false
		}
		builds := func(s *plan.State) bool {
			return s.Constructor != nil && s.Constructor.Func.Pos() == declaration.Name.Pos()
		}
		elsewhere := func(mention use) bool {
			return mention.ParentEdgeKind() != edge.CallExpr_Fun || !w.isBuilding(mention, depth-1)
		}
		mentions := w.uses[u.info.Defs[declaration.Name]]
		return slices.ContainsFunc(w.plan.State, builds) || depth > 0 && len(mentions) > 0 && !slices.ContainsFunc(mentions, elsewhere)
	}
	return false
}

// isPutOff reports whether u, in body, is in a literal that may well run on a
// loop, or under a lock.
func (w *poolWalk) isPutOff(u use, body *ast.BlockStmt) bool {
	for at := range u.Enclosing((*ast.FuncLit)(nil)) {
		if !within(at.Node(), body) {
			break
		}
		if w.isHandedOver(use{at, u.info}) {
			return true
		}
	}
	return false
}

// isHandedOver is isPutOff for the literal or the method value that u is.
func (w *poolWalk) isHandedOver(u use) bool {
	call, ok := u.Parent().Node().(*ast.CallExpr)
	if !ok { // it is visited if it is called
		return true
	}
	obj, callee := w.resolve(u.info, call.Fun)
	switch i := u.ParentEdgeIndex(); {
	case u.ParentEdgeKind() == edge.CallExpr_Fun, inliners.has(obj), spawners.has(obj), await.has(obj) && i == 0:
		return false
	default:
		return callee == nil || !callee.callsParam(i) || w.locksIn(callee.info, callee.body)
	}
}
