package vet

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
)

// scratch finds the fields and globals that carry nothing from one callback to
// the next, such as a list of arguments that each message fills anew. Borrowed
// bytes do no harm there.
type scratch struct {
	*checker
	entries map[*types.Func]bool // which generated code calls
	verdict map[types.Object]bool
}

// isScratch reports whether the place, which left names, is only passed through.
func (f *frame) isScratch(left ast.Expr, p place) bool {
	if p.holder == nil { // reached through a variable, so its uses are unknown
		index, ok := left.(*ast.IndexExpr)
		return ok && !is[*types.Map](f.info.TypeOf(index.X))
	}
	if f.scratch == nil {
		f.scratch = newScratch(f.checker)
	}
	return f.passesOn(left) || f.scratch.holdsNothing(p.holder)
}

// passesOn reports whether left is part of a message that is reused: one that the
// function goes on to return or to write.
func (f *frame) passesOn(left ast.Expr) (passes bool) {
	inline(f.body, func(n ast.Node) {
		var given []ast.Expr
		switch n := n.(type) {
		case *ast.ReturnStmt:
			given = n.Results
		case *ast.CallExpr:
			if obj, _ := f.resolve(f.info, n.Fun); write.has(obj) {
				given = n.Args
			}
		}
		passes = passes || slices.ContainsFunc(given, func(e ast.Expr) bool {
			return e.Pos() > left.Pos() && strings.HasPrefix(types.ExprString(left), strings.TrimLeft(types.ExprString(e), "&*")+".")
		})
	})
	return passes
}

func newScratch(c *checker) *scratch {
	s := &scratch{checker: c, entries: map[*types.Func]bool{}, verdict: map[types.Object]bool{}}
	for _, obj := range c.callbacks() {
		s.entries[obj] = true
	}
	return s
}

// origin gives a generic type's field or method one identity.
func origin(obj types.Object) types.Object {
	switch obj := obj.(type) {
	case *types.Var:
		return obj.Origin()
	case *types.Func:
		return obj.Origin()
	}
	return obj
}

// holdsNothing reports whether holder is used, and each time after it has been
// overwritten. One that nothing here reads is kept for some other code.
func (s *scratch) holdsNothing(holder types.Object) bool {
	holder = origin(holder)
	if _, known := s.verdict[holder]; !known {
		reads := slices.DeleteFunc(slices.Clone(s.uses[holder]), use.overwrites)
		s.verdict[holder] = len(reads) > 0 && !slices.ContainsFunc(reads, func(u use) bool {
			return !u.empties() && !s.isFresh(u, holder, map[*types.Func]bool{})
		})
	}
	return s.verdict[holder]
}

// overwrites reports whether u is assigned to, in whole or in a field.
func (u use) overwrites() bool {
	c := u.Cursor
	for c.ParentEdgeKind() == edge.SelectorExpr_X {
		c = c.Parent()
	}
	return c.ParentEdgeKind() == edge.AssignStmt_Lhs
}

// empties reports whether u is in x[:0] or clear(x).
func (u use) empties() bool {
	switch parent := u.Parent().Node().(type) {
	case *ast.SliceExpr:
		return isEmptied(u.info, parent)
	case *ast.CallExpr:
		return types.ExprString(parent.Fun) == "clear"
	}
	return false
}

// isFresh reports whether every way to u overwrites holder first.
func (s *scratch) isFresh(u use, holder types.Object, seen map[*types.Func]bool) bool {
	for c := range u.Enclosing() {
		switch n := c.Node().(type) {
		case *ast.GoStmt:
			return false
		case *ast.CallExpr:
			if obj, _ := s.resolve(u.info, n.Fun); schedulers.has(obj) || spawners.has(obj) {
				return false
			}
		case *ast.FuncDecl:
			obj, _ := u.info.Defs[n.Name].(*types.Func)
			if seen[obj] {
				return true
			}
			seen[obj] = true
			callers := s.uses[obj]
			return len(callers) > 0 && !s.entries[obj] && !slices.ContainsFunc(callers, func(u use) bool { return !s.isFresh(u, holder, seen) })
		case ast.Stmt:
			if s.followsReset(use{c, u.info}, holder) {
				return true
			}
		}
	}
	return false
}

// followsReset looks at what has run before a statement, in its parent.
func (s *scratch) followsReset(u use, holder types.Object) bool {
	switch u.Node().(type) {
	case *ast.CaseClause, *ast.CommClause:
		return false
	}
	for c, ok := u.PrevSibling(); ok; c, ok = c.PrevSibling() {
		if s.resets(u.info, c.Node(), holder, map[*function]bool{}) {
			return true
		}
	}
	return false
}

// resets reports whether n, whenever it runs to its end, overwrites holder.
func (s *scratch) resets(info *types.Info, n ast.Node, holder types.Object, seen map[*function]bool) (does bool) {
	names := func(e ast.Expr) bool {
		for {
			selector, ok := e.(*ast.SelectorExpr)
			if !ok {
				id, _ := e.(*ast.Ident)
				return origin(info.Uses[id]) == holder
			}
			e = selector.X
			if origin(info.Uses[selector.Sel]) == holder {
				return true
			}
		}
	}
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BlockStmt, *ast.DeferStmt, *ast.GoStmt: // which need not run, or not now
			return false
		case *ast.AssignStmt:
			does = does || slices.ContainsFunc(n.Lhs, names)
		case *ast.CallExpr:
			does = does || types.ExprString(n.Fun) == "clear" && slices.ContainsFunc(n.Args, names)
			if obj, f := s.resolve(info, n.Fun); obj != nil && f != nil && !seen[f] {
				seen[f] = true
				does = does || slices.ContainsFunc(f.body.List, func(st ast.Stmt) bool { return s.resets(f.info, st, holder, seen) })
			}
		}
		return !does
	})
	return does
}
