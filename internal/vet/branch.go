package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

// A test is the condition of an if or a switch. Bytes that only some of its
// branches copy stay borrowed until its operands are tested again, since the
// second test is likely to pick the branches that copied.
type test struct {
	pos      token.Pos
	operands []types.Object // the variables and fields that it reads
	trusted  bool           // a copy on one branch counts for all of them
}

var trusted = test{trusted: true}

// test notes that control has come to s, which has these conditions.
func (f *frame) test(s ast.Stmt, conditions ...ast.Expr) test {
	t := test{s.Pos(), f.operands(conditions...), slices.ContainsFunc(conditions, f.trusts)}
	f.retest(t.operands)
	f.tests[t.pos], f.latest = t, t
	return t
}

// retest forgets the loans that depend on one of the operands.
func (f *frame) retest(operands []types.Object) {
	for obj, v := range f.vars {
		f.vars[obj] = v.without(func(l loan) bool {
			return slices.ContainsFunc(f.tests[l.unless].operands, func(o types.Object) bool { return slices.Contains(operands, o) })
		})
	}
}

func (f *frame) operands(list ...ast.Expr) (all []types.Object) {
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr: // of m.Op, Op alone
			if s := f.info.Selections[n]; s != nil {
				all = append(all, s.Obj())
			}
			return false
		case *ast.Ident:
			if v, ok := f.info.Uses[n].(*types.Var); ok && !slices.Contains(all, types.Object(v)) {
				all = append(all, v)
				if f.aliases[v] != nil && !f.isData(n) {
					ast.Inspect(f.aliases[v], visit)
				}
			}
		}
		return true
	}
	for _, e := range list {
		ast.Inspect(e, visit)
	}
	return all
}

// isData reports whether e is more than a flag, a number or a string.
func (f *frame) isData(e ast.Expr) bool { return !is[*types.Basic](f.info.TypeOf(e)) }

// trusts reports whether a condition asks if there are any bytes to copy, or is
// a flag, by which a caller or a setting says if they need it.
func (f *frame) trusts(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		return f.trusts(e.X)
	case *ast.BinaryExpr:
		if e.Op == token.LAND || e.Op == token.LOR {
			return f.trusts(e.X) && f.trusts(e.Y)
		}
		return f.isEmptiness(e.X, e.Op, e.Y) || f.isEmptiness(e.Y, e.Op, e.X)
	case *ast.Ident:
		if same := f.aliases[f.info.Uses[e]]; same != nil {
			return f.trusts(same)
		}
		return f.isFlag(e)
	case *ast.SelectorExpr: // a field of the message is up to the peer
		return f.isFlag(e) && isPath(e) && !f.eval(e.X).isBorrowed()
	}
	return false
}

func (f *frame) isFlag(e ast.Expr) bool { return isBool(f.info.TypeOf(e)) }

// isEmptiness reports whether x op y compares borrowed bytes with nil, or their
// length with zero.
func (f *frame) isEmptiness(x ast.Expr, op token.Token, y ast.Expr) bool {
	if call, ok := x.(*ast.CallExpr); ok && types.ExprString(call.Fun) == "len" && len(call.Args) == 1 {
		n := types.ExprString(y)
		return (n == "0" || n == "1" && (op == token.LSS || op == token.GEQ)) && f.captured(call.Args[0]).isBorrowed()
	}
	return f.info.Types[y].IsNil() && f.captured(x).isBorrowed()
}

// excuse returns v once t has had some of its loans copied on a branch.
func (t test) excuse(v value, copied func(loan) bool) value {
	rest := v.without(copied)
	for _, l := range v.borrowed {
		if copied(l) && !t.trusted {
			l.unless = t.pos
			rest = rest.plus("", value{borrowed: []loan{l}, from: v.from})
		}
	}
	return rest
}

// oneOf runs each branch from the same start. A nil one does nothing.
func (f *frame) oneOf(t test, branches ...ast.Stmt) (goesOn bool) {
	before := f.vars
	var ends, arriving []locals
	for _, s := range branches {
		f.vars = maps.Clone(before)
		goesOn := f.statement(s)
		if goesOn {
			ends = append(ends, f.vars)
			if !jumps(s) {
				arriving = append(arriving, f.vars)
			}
		}
	}
	if len(arriving) < len(ends) { // where the others arrive is not known
		t = trusted
	}
	f.vars = before.join(ends, arriving, t)
	return len(ends) > 0
}

// jumps reports whether s ends in a panic, or a statement such as continue.
func jumps(s ast.Stmt) bool {
	var list []ast.Stmt
	switch s := s.(type) {
	case *ast.BranchStmt:
		return true
	case *ast.ExprStmt:
		call, ok := s.X.(*ast.CallExpr)
		return ok && types.ExprString(call.Fun) == "panic"
	case *ast.BlockStmt:
		list = s.List
	case *ast.CaseClause:
		list = s.Body
	}
	return len(list) > 0 && jumps(list[len(list)-1])
}

// clauses returns the branches of a switch, with a nil one for a missing default.
func clauses(body *ast.BlockStmt) []ast.Stmt {
	if slices.ContainsFunc(body.List, func(s ast.Stmt) bool { return s.(*ast.CaseClause).List == nil }) {
		return body.List
	}
	return append(slices.Clip(body.List), nil)
}

func conditions(s *ast.SwitchStmt) (all []ast.Expr) {
	if s.Tag != nil {
		return []ast.Expr{s.Tag}
	}
	for _, clause := range s.Body.List {
		all = append(all, clause.(*ast.CaseClause).List...)
	}
	return all
}

// locals has the value of each variable at one point of a function.
type locals map[types.Object]value

// join returns what is known after one of t's branches has run. Only a copy on
// one of the usual ones counts.
func (before locals) join(branches, usual []locals, t test) locals {
	if len(branches) == 0 {
		return before
	}
	after := locals{}
	for _, branch := range branches {
		for obj, v := range branch {
			merged := after[obj].plus("", v)
			merged.lasting = merged.lasting || v.lasting
			after[obj] = merged
		}
	}
	for obj, old := range before {
		v := t.excuse(after[obj], func(l loan) bool {
			return old.has(l.path) && slices.ContainsFunc(usual, func(b locals) bool { return !b[obj].has(l.path) })
		})
		for _, branch := range branches {
			v.lasting = v.lasting && (branch[obj].lasting || !old.lasting)
		}
		after[obj] = v
	}
	return after
}
