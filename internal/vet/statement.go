package vet

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// block runs the statements, and reports whether control reaches their end. The
// body of a loop is run once.
func (f *frame) block(list []ast.Stmt) bool {
	return !slices.ContainsFunc(list, func(s ast.Stmt) bool { return !f.statement(s) })
}

func (f *frame) statement(s ast.Stmt) (goesOn bool) {
	switch s := s.(type) {
	case *ast.BlockStmt:
		return f.block(s.List)
	case *ast.LabeledStmt:
		return f.statement(s.Stmt)
	case *ast.ExprStmt:
		f.eval(s.X)
	case *ast.DeferStmt:
		f.eval(s.Call)
	case *ast.AssignStmt:
		for i, v := range f.evalAll(s.Rhs, len(s.Lhs)) {
			f.assign(s, s.Lhs[i], v)
		}
		f.publish(s)
	case *ast.DeclStmt:
		f.declare(s)
	case *ast.SendStmt:
		f.handOver(s, f.eval(s.Value), "it is sent on a channel")
	case *ast.GoStmt:
		for _, e := range append([]ast.Expr{s.Call.Fun}, s.Call.Args...) {
			f.handOver(s, f.deferred(e), "a goroutine uses it")
		}
	case *ast.ReturnStmt:
		f.leave(s)
		return false
	case *ast.IfStmt:
		f.statement(s.Init)
		f.eval(s.Cond)
		if on, known := f.flag(s.Cond); known && on {
			return f.statement(s.Body)
		} else if known {
			return f.statement(s.Else)
		}
		return f.oneOf(f.test(s, s.Cond), s.Body, s.Else)
	case *ast.ForStmt:
		f.statement(s.Init)
		f.eval(s.Cond)
		f.oneOf(trusted, s.Body, nil)
	case *ast.RangeStmt:
		v := f.eval(s.X)
		if is[*types.Signature](f.info.TypeOf(s.X)) {
			f.assign(s, s.Key, v)
		}
		f.assign(s, s.Value, v)
		f.oneOf(trusted, s.Body, nil)
	case *ast.SwitchStmt:
		f.statement(s.Init)
		f.eval(s.Tag)
		f.oneOf(f.test(s, conditions(s)...), clauses(s.Body)...)
	case *ast.TypeSwitchStmt:
		f.typeSwitch(s)
	case *ast.SelectStmt:
		f.oneOf(trusted, s.Body.List...)
	case *ast.CaseClause:
		f.evalAll(s.List, len(s.List))
		return f.block(s.Body)
	case *ast.CommClause:
		f.statement(s.Comm)
		return f.block(s.Body)
	}
	return true
}

func (f *frame) typeSwitch(s *ast.TypeSwitchStmt) {
	f.statement(s.Init)
	if bind, ok := s.Assign.(*ast.AssignStmt); ok {
		if assertion, ok := bind.Rhs[0].(*ast.TypeAssertExpr); ok {
			v := f.eval(assertion.X)
			for _, clause := range s.Body.List {
				f.vars[f.info.Implicits[clause]] = v
			}
		}
	}
	f.oneOf(trusted, clauses(s.Body)...)
}

func (f *frame) declare(s *ast.DeclStmt) {
	decl, ok := s.Decl.(*ast.GenDecl)
	if !ok {
		return
	}
	for _, spec := range decl.Specs {
		if spec, ok := spec.(*ast.ValueSpec); ok {
			for i, v := range f.evalAll(spec.Values, len(spec.Names)) {
				f.assign(s, spec.Names[i], v)
			}
		}
	}
}

func (f *frame) leave(s *ast.ReturnStmt) {
	for i, v := range f.evalAll(s.Results, len(f.results)) {
		result := f.signature.Results().At(i)
		if len(s.Results) == 0 {
			v = f.vars[result]
		} else if len(s.Results) == len(f.results) && isBytes(result.Type()) && !v.isBorrowed() && f.isCopy(s.Results[i]) {
			f.copies[i] = f.latest
		}
		if v.isBorrowed() {
			f.usual = f.vars
		}
		f.results[i] = f.results[i].plus("", v)
		f.results[i].lasting = f.results[i].lasting || v.lasting
	}
	f.exits = append(f.exits, f.vars)
}

// isCopy reports whether e, which is not borrowed, may be a copy of what is. A
// stand-in for missing input, such as nil or make([]byte, 2), is none.
func (f *frame) isCopy(e ast.Expr) bool {
	if call, ok := e.(*ast.CallExpr); ok {
		return types.ExprString(call.Fun) != "make" && f.captured(call).isBorrowed()
	}
	return isName(e) && !f.info.Types[e].IsNil() && f.placeOf(e).root != nil
}

// A place is where an assignment puts its value.
type place struct {
	root    types.Object // the variable that the expression starts from, if any
	path    string       // of the fields from there
	lasting bool
	// holder is the field or the global that keeps a lasting place.
	holder types.Object
}

func (f *frame) placeOf(e ast.Expr) place {
	// through is the place that x points to.
	through := func(x ast.Expr) place {
		p := f.placeOf(x)
		p.lasting = p.lasting || f.vars[p.root].lasting
		if call, ok := ast.Unparen(x).(*ast.CallExpr); ok {
			p.lasting = f.eval(call).lasting
		}
		return p
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if obj := f.info.ObjectOf(e); f.outlives(obj) {
			return place{lasting: true, holder: obj}
		} else if obj != nil {
			return place{root: obj}
		}
	case *ast.StarExpr:
		return through(e.X)
	case *ast.IndexExpr:
		if is[*types.Array](f.info.TypeOf(e.X)) {
			return f.placeOf(e.X)
		}
		return through(e.X)
	case *ast.SelectorExpr:
		selection := f.info.Selections[e]
		if selection == nil {
			return f.placeOf(e.Sel)
		}
		var p place
		if selection.Indirect() {
			p = through(e.X)
			p.holder = selection.Obj()
		} else {
			p = f.placeOf(e.X)
			p.holder = cmp.Or(p.holder, selection.Obj())
		}
		p.path += pathOf(selection)
		return p
	}
	return place{}
}

// outlives reports whether obj is a global, or a variable that a pool's callback has captured.
func (f *frame) outlives(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	if !ok || f.callback == nil || v == f.callback.signature.Recv() {
		return isGlobal(obj)
	}
	return isGlobal(v) || v.Pos() < f.callback.pos || v.Pos() >= f.callback.body.End()
}

func isGlobal(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && v.Kind() == types.PackageVar
}

func (f *frame) assign(s ast.Stmt, left ast.Expr, v value) {
	if left == nil {
		return
	}
	v = v.as(f.info.TypeOf(left))
	switch p := f.placeOf(left); {
	case p.lasting:
		if v.isBorrowed() && !f.isScratch(left, p) {
			f.keep(s, v, "it is stored in %s", types.ExprString(left))
			v = value{} // one warning is enough
		}
		f.store(p, v)
	case p.root == nil:
	case isName(left):
		f.vars[p.root] = v
	default:
		f.store(p, v)
	}
}

func (f *frame) store(p place, v value) {
	if p.lasting {
		v = v.parked(true)
	}
	if p.root != nil {
		f.vars[p.root] = f.vars[p.root].with(p.path, v)
	}
}

func isName(e ast.Expr) bool {
	_, ok := ast.Unparen(e).(*ast.Ident)
	return ok
}

// publish notes that what a variable points to has been put in a lasting place.
func (f *frame) publish(s *ast.AssignStmt) {
	id, ok := s.Rhs[0].(*ast.Ident)
	if t := f.info.TypeOf(s.Rhs[0]); ok && (is[*types.Pointer](t) || is[*types.Map](t)) && f.placeOf(s.Lhs[0]).lasting {
		v := f.vars[f.info.Uses[id]]
		v.lasting = true
		f.vars[f.info.Uses[id]] = v
	}
}

// waitsAfter reports whether the function or a caller goes on to wait for
// something, which is then taken to be the end of what n has started.
func (f *frame) waitsAfter(n ast.Node) bool {
	waits := f.awaited
	ast.PreorderStack(f.body, nil, func(other ast.Node, stack []ast.Node) bool {
		switch other := other.(type) {
		case *ast.FuncLit:
			return within(n, other)
		case *ast.CommClause: // a receive beside a send or a default is no wait
			return within(n, other) || !slices.ContainsFunc(stack[len(stack)-1].(*ast.BlockStmt).List, sendsOrSkips)
		case *ast.UnaryExpr:
			waits = waits || other.Op == token.ARROW && other.Pos() > n.Pos()
		case *ast.RangeStmt:
			waits = waits || is[*types.Chan](f.info.TypeOf(other.X)) && other.Pos() > n.Pos()
		case *ast.CallExpr:
			_, deferred := stack[len(stack)-1].(*ast.DeferStmt)
			s, ok := other.Fun.(*ast.SelectorExpr)
			waits = waits || ok && s.Sel.Name == "Wait" && (deferred || other.End() > n.End())
		}
		return !waits
	})
	return waits
}

func sendsOrSkips(clause ast.Stmt) bool {
	comm := clause.(*ast.CommClause).Comm
	_, sends := comm.(*ast.SendStmt)
	return sends || comm == nil
}
