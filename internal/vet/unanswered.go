package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
)

// progress is how far a method has got with its Reply.
type progress int

const (
	untouched progress = iota
	partly             // some ways here have answered, or handed the Reply on
	settled            // all have, or there is no way here, or it cannot be told
)

// A replyWalk follows the ways through a method that takes a Reply.
type replyWalk struct {
	*checker
	*function
	reply    *types.Var
	http     bool // where a write to the Conn may be the answer
	callback bool // the function is one that the method gives to a Pool's Call
}

// checkUnanswered warns where such a method ends, and nothing can answer.
func (c *checker) checkUnanswered() {
	for _, p := range c.plan.Pipelines() {
		for h, call := range p.OwnedCalls() {
			if f := c.functions[c.method(h.Type, call.Method)]; f != nil && call.Replies {
				w := replyWalk{checker: c, function: f, reply: f.signature.Params().At(0), http: p.Traits.Protocol == builtin.HTTP}
				w.block(f.body.List, untouched)
			}
		}
	}
}

func (w replyWalk) block(list []ast.Stmt, so progress) progress {
	for _, s := range list {
		if so == settled {
			break
		}
		next := w.statement(s, so)
		if so == partly && next == partly && w.handles(s) {
			next = settled // this condition may be the opposite of the earlier one
		}
		so = next
	}
	return so
}

func (w replyWalk) statement(s ast.Stmt, so progress) progress {
	switch s := s.(type) {
	case nil:
		return so
	case *ast.BlockStmt:
		return w.block(s.List, so)
	case *ast.IfStmt:
		if w.handles(s.Init) || w.handles(s.Cond) || w.defers(s.Cond) {
			return settled
		}
		return w.either(s, w.statement(s.Body, so), w.statement(s.Else, so), so)
	case *ast.SwitchStmt:
		return w.cases(s, s.Body, so, s.Init, s.Tag)
	case *ast.TypeSwitchStmt:
		return w.cases(s, s.Body, so, s.Init, s.Assign)
	case *ast.ReturnStmt:
		w.checkReturn(s)
		return settled
	case *ast.BranchStmt:
		if s.Tok != token.BREAK || s.Label != nil {
			return settled
		}
	case *ast.ExprStmt:
		if call, ok := s.X.(*ast.CallExpr); ok && types.ExprString(call.Fun) == "panic" {
			return settled
		}
		w.checkCallback(s.X)
	}
	if w.handles(s) { // a loop too, which is taken to run
		return settled
	}
	if body := bodyOfLoop(s); body != nil {
		w.block(body.List, so)
	}
	return so
}

// checkReturn takes one that is reached without an answer.
func (w replyWalk) checkReturn(s *ast.ReturnStmt) {
	owes := &step{pos: w.pos, text: w.name + " takes a Reply, so it owes one answer"}
	switch {
	case w.callback:
		w.warnOfCallback(s, "can return here")
	case len(s.Results) != 1:
	case w.info.Types[s.Results[0]].IsNil():
		w.warn(s, owes, "call the Reply's Send or Fail, hand it to what will, or return an error",
			"%s can return nil here with its request unanswered, and the client then waits", w.name)
	case !w.http && w.writes(s.Results[0]) && !w.handles(s):
		w.warn(s, owes, "use the Reply's Send for the answer",
			"a Write to the Conn is no answer, so %s leaves its request open here", w.name)
	}
}

// checkCallback follows a literal that e gives to a Pool's Call, if that is the last to have the Reply.
func (w replyWalk) checkCallback(e ast.Expr) {
	done := w.callbackOf(w.info, e)
	if done == nil || !w.handles(done.body) {
		return
	}
	for n := range ast.Preorder(w.body) {
		if s, ok := n.(ast.Stmt); ok && s.Pos() >= e.End() && w.handles(s) {
			return
		}
	}
	w.function, w.callback = done, true
	end := w.block(done.body.List, untouched)
	if end != settled {
		w.warnOfCallback(done.body, "can reach its end")
	}
}

func (w replyWalk) warnOfCallback(at ast.Node, what string) {
	w.warn(at, &step{pos: w.reply.Pos(), text: "this Reply is owed one answer"},
		"call the Reply's Send or Fail on every path",
		"the callback of Call %s with the request unanswered, and the client then waits", what)
}

// defers reports whether a callback's condition goes by more than the call's result. It
// may then leave the answer to another call, as with a count of those that are left.
func (w replyWalk) defers(condition ast.Node) bool {
	if !w.callback || condition == nil {
		return false
	}
	params := slices.Collect(w.signature.Params().Variables())
	for n := range ast.Preorder(condition) {
		id, _ := n.(*ast.Ident)
		v, ok := w.info.Uses[id].(*types.Var)
		if ok && !v.IsField() && !slices.Contains(params, v) && v.Type() != types.Universe.Lookup("error").Type() {
			return true
		}
	}
	return false
}

// writes reports whether e is a call of Write on the Reply's Conn.
func (w replyWalk) writes(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return false
	}
	s, ok := call.Fun.(*ast.SelectorExpr)
	return ok && s.Sel.Name == "Write" && w.isConn(s.X)
}

func bodyOfLoop(s ast.Stmt) *ast.BlockStmt {
	switch s := s.(type) {
	case *ast.ForStmt:
		return s.Body
	case *ast.RangeStmt:
		return s.Body
	}
	return nil
}

// either joins the ends of two branches of s.
func (w replyWalk) either(s ast.Stmt, a, b, before progress) progress {
	if min(a, b) != settled && w.handles(s) {
		return partly
	}
	return max(min(a, b), before)
}

// cases takes a switch with no default for one that lists every value.
func (w replyWalk) cases(s ast.Stmt, body *ast.BlockStmt, so progress, header ...ast.Node) progress {
	if slices.ContainsFunc(header, w.handles) || slices.ContainsFunc(header, w.defers) {
		return settled
	}
	least := settled
	for _, clause := range body.List {
		clause := clause.(*ast.CaseClause)
		if slices.ContainsFunc(clause.List, func(e ast.Expr) bool { return w.defers(e) }) {
			return settled
		}
		least = min(least, w.block(clause.Body, so))
	}
	return w.either(s, least, least, so)
}

// handles reports whether n, which may be nil, may answer, hand the Reply on or end the request.
func (w replyWalk) handles(n ast.Node) (does bool) {
	if n == nil {
		return false
	}
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			does = does || w.info.Uses[n] == w.reply
		case *ast.CallExpr:
			does = does || w.callback && w.http && w.writes(n)
		case *ast.SelectorExpr:
			method, _ := w.resolve(w.info, n)
			return !w.selects(n, "Context") && (enders.has(method) || !w.isConn(n.X))
		}
		return !does
	})
	return does
}

func (w replyWalk) selects(e ast.Expr, method string) bool {
	s, ok := e.(*ast.SelectorExpr)
	return ok && s.Sel.Name == method && variable(w.info, s.X) == w.reply
}

func (w replyWalk) isConn(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && w.selects(call.Fun, "Conn")
}
