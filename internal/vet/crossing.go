package vet

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// checkCrossing warns where a function for another loop uses what is this one's.
func (c *checker) checkCrossing() {
	for obj, uses := range c.uses {
		if f, _ := obj.(*types.Func); !crossers.has(f) {
			continue
		}
		for _, u := range uses {
			call, ok := u.Parent().Node().(*ast.CallExpr)
			if !ok || len(call.Args) != 2 || c.silenced(call) {
				continue
			}
			if first, ok := c.unalias(u.info, call.Args[0]).(*ast.CallExpr); ok {
				if f, _ := c.resolve(u.info, first.Fun); loopIndex.has(f) {
					continue // it may well be the loop that owns them
				}
			}
			task, _ := u.Inspector().Root().FindNode(c.unalias(u.info, call.Args[1]))
			c.checkTask(use{task, u.info}, &step{pos: call.Pos(), text: spell(call.Fun) + " runs the function on other loops"})
		}
	}
}

func (c *checker) checkTask(task use, chain *step) {
	if _, made := task.Node().(*ast.CallExpr); made {
		return // its arguments are read on this loop
	}
	task.Inspect(nil, func(at inspector.Cursor) bool {
		if call, ok := at.Parent().Node().(*ast.CallExpr); ok && at.ParentEdgeKind() == edge.CallExpr_Args {
			if f, _ := c.resolve(task.info, call.Fun); schedulers.has(f) && is[*types.Signature](task.info.TypeOf(at.Node().(ast.Expr))) && at != task.Cursor {
				return false // it may be going back
			}
		}
		e, ok := at.Node().(ast.Expr)
		if !ok || at.ParentEdgeKind() == edge.SelectorExpr_Sel || !isCaptured(task, e) || c.isHarmless(use{at, task.info}, maxDepth) {
			return true
		}
		name, t := types.ExprString(e), task.info.TypeOf(e)
		if _, ok := gotype.Args(t, gotype.Loop, "Conn"); ok {
			c.warn(e, chain, "use "+name+".Ref(), with its Send or Do", "%s belongs to one loop, but is used on another", name)
		} else if gotype.Is(t, gotype.Loop, "Reply") {
			c.warn(e, chain, "use "+name+".Ref(), with its Send or Fail", "%s belongs to one loop, but is used on another", name)
		} else if c.isLoopState(t) {
			c.warn(e, chain, "use the function's own parameter, which is that loop's value", "%s is the state of one loop, but is used on another", name)
		}
		return true
	})
}

// isCaptured reports whether e is a variable from outside task, or a field of one.
func isCaptured(task use, e ast.Expr) bool {
	if s, ok := e.(*ast.SelectorExpr); ok {
		return task.info.Selections[s] != nil && isCaptured(task, s.X)
	}
	id, _ := e.(*ast.Ident)
	v, ok := task.info.Uses[id].(*types.Var)
	return ok && !v.IsField() && (v.Pos() < task.Node().Pos() || v.Pos() >= task.Node().End())
}

// isHarmless reports whether u is only compared, as to skip the sender, or asked
// for its Ref: here, or in the function that it is given to.
func (c *checker) isHarmless(u use, depth int) bool {
	switch parent := u.Parent().Node().(type) {
	case *ast.BinaryExpr:
		return true
	case *ast.SelectorExpr:
		return parent.Sel.Name == "Ref"
	case *ast.CallExpr:
		_, i := u.ParentEdge()
		if _, f := c.resolve(u.info, parent.Fun); f != nil && 0 <= i && i < f.signature.Params().Len() {
			return depth == 0 || !slices.ContainsFunc(c.uses[f.signature.Params().At(i)], func(u use) bool { return !c.isHarmless(u, depth-1) })
		}
	}
	return false
}

func (c *checker) isLoopState(t types.Type) bool { return c.isState(t, spec.ScopeLoop) }

func (c *checker) isState(t types.Type, scope spec.Scope) bool {
	elem, pointer := gotype.Deref(t)
	return (pointer || is[*types.Map](t)) && slices.ContainsFunc(c.plan.State, func(s *plan.State) bool {
		return s.Scope == scope && types.Identical(s.Type, elem)
	})
}
