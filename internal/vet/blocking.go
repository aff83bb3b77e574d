package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
)

// A callWalk visits some functions and all that they wait for, each body once. It goes
// breadth first, so that a warning has the shortest chain.
type callWalk struct {
	*checker
	seen  map[*ast.BlockStmt]bool
	queue []visit
}

type visit struct {
	*function
	chain *step
}

func (c *checker) checkBlocking() {
	w := &callWalk{checker: c, seen: map[*ast.BlockStmt]bool{}}
	for _, obj := range c.callbacks() {
		if f := c.functions[obj]; f != nil {
			w.add(f, &step{pos: f.pos, text: f.name + " runs on the loop"})
		}
	}
	for _, pkg := range c.Packages {
		for _, file := range pkg.Syntax {
			w.addTasks(pkg.TypesInfo, file)
		}
	}
	w.run(c.checkOnLoop)
}

// callbacks lists what generated code calls on a loop, with nil for what a type
// lacks. What runs only at start-up holds up no connection, and is left out.
func (c *checker) callbacks() (all []*types.Func) {
	p := c.plan
	var once []*plan.Pipeline
	for _, l := range p.Listeners {
		if l.Acceptor != nil {
			all = append(all, c.method(l.Acceptor.Type, "OnAccept"))
		}
		if l.UDP {
			once = append(once, l.Pipeline)
		}
	}
	for _, g := range p.Groups {
		if g.Choose != nil {
			all = append(all, c.method(g.Choose.Type, "Choose"))
		}
	}
	for _, pipeline := range p.Pipelines() {
		var built []*plan.Constructor
		for _, s := range pipeline.State {
			built = append(built, s.Constructor)
		}
		for _, h := range pipeline.All() {
			built = append(built, h.Constructor)
			for _, name := range onLoop(h, pipeline) {
				all = append(all, c.method(h.Type, name))
			}
		}
		all = append(all, validatorsOnLoop(pipeline)...)
		for _, b := range built {
			if b != nil && !slices.Contains(once, pipeline) {
				all = append(all, b.Func)
			}
		}
	}
	return all
}

// validatorsOnLoop lists the Validate methods in the inputs of the typed routes with no context.
func validatorsOnLoop(p *plan.Pipeline) (all []*types.Func) {
	if httpplan.Of(p) == nil {
		return nil
	}
	for _, r := range httpplan.Of(p).Routes {
		if r.Input != nil && !r.Blocks {
			all = append(all, r.Input.Validators()...)
		}
	}
	return all
}

func onLoop(h *plan.Handler, p *plan.Pipeline) []string {
	names := slices.Clone(h.Events)
	switch {
	case h.Decodes:
		names = append(names, "Decode", "Encode")
	case !slices.Contains(p.Owners(), h):
		names = append(names, "OnMessage", "OnWrite")
	}
	for _, call := range h.Calls() {
		if !call.Blocks {
			names = append(names, call.Method)
		}
	}
	return names
}

// addTasks finds the functions that are handed to a loop, from wherever.
func (w *callWalk) addTasks(info *types.Info, file *ast.File) {
	for n := range ast.Preorder(file) {
		call, ok := n.(*ast.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		obj, _ := w.resolve(info, call.Fun)
		if !schedulers.has(obj) && !await.has(obj) || w.silenced(call) {
			continue
		}
		task := call.Args[len(call.Args)-1] // of Await's two, then
		for _, f := range w.functionsIn(operand{task, info}) {
			w.add(f, &step{pos: task.Pos(), text: obj.Name() + " runs this on the loop"})
		}
	}
}

func (w *callWalk) add(f *function, chain *step) {
	if !w.seen[f.body] {
		w.seen[f.body], w.queue = true, append(w.queue, visit{f, chain})
	}
}

// run gives check each node of the functions that were added, and of those that they call.
func (w *callWalk) run(check func(visit, ast.Node)) {
	for i := 0; i < len(w.queue); i++ {
		v := w.queue[i]
		inline(v.body, func(n ast.Node) {
			check(v, n)
			if call, ok := n.(*ast.CallExpr); ok && !w.silenced(call) {
				w.follow(v, call)
			}
		})
	}
}

func (w *callWalk) follow(v visit, call *ast.CallExpr) {
	obj, f := w.resolve(v.info, call.Fun)
	if f != nil {
		w.add(f, v.chain.calls(call, f))
	}
	for i, arg := range call.Args {
		if _, given := w.resolve(v.info, arg); given != nil && (inliners.has(obj) || f != nil && f.callsParam(i)) {
			w.add(given, &step{v.chain, arg.Pos(), "that has " + spell(call.Fun) + " call " + given.name})
		}
	}
}

func (c *checker) checkOnLoop(v visit, n ast.Node) {
	switch n := n.(type) {
	case *ast.CallExpr:
		obj, _ := c.resolve(v.info, n.Fun)
		for _, b := range blockers {
			if b.has(obj) && !dialsUDP(v.info, n) && !c.silenced(n) {
				c.blocks(v, lastName(n.Fun), spell(n.Fun), b.fix)
			}
		}
	case *ast.UnaryExpr:
		if call, ok := ast.Unparen(n.X).(*ast.CallExpr); ok && n.Op == token.ARROW {
			if obj, _ := c.resolve(v.info, call.Fun); timer.has(obj) {
				c.blocks(v, n, "<-"+types.ExprString(call.Fun), useAfter)
			}
		}
	}
}

func (c *checker) blocks(v visit, at ast.Node, what, fix string) {
	c.warn(at, v.chain, fix, "%s blocks the loop, and all of its connections wait", what)
}

// dialsUDP excuses a dial that has no handshake to wait for.
func dialsUDP(info *types.Info, call *ast.CallExpr) bool {
	return slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		v := info.Types[arg].Value
		return v != nil && slices.Contains([]string{`"udp"`, `"udp4"`, `"udp6"`, `"unixgram"`}, v.String())
	})
}

// callsParam reports whether f calls its ith parameter before it returns.
func (f *function) callsParam(i int) (calls bool) {
	if i >= f.signature.Params().Len() {
		return false
	}
	inline(f.body, func(n ast.Node) {
		if call, ok := n.(*ast.CallExpr); ok {
			id, _ := ast.Unparen(call.Fun).(*ast.Ident)
			calls = calls || f.info.Uses[id] == f.signature.Params().At(i)
		}
	})
	return calls
}

// inline visits what the goroutine that runs n is sure to wait for.
func inline(n ast.Node, visit func(ast.Node)) {
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
		case *ast.GoStmt:
			for _, arg := range n.Call.Args {
				inline(arg, visit)
			}
		case *ast.CommClause: // another case may well be ready first
			for _, s := range n.Body {
				inline(s, visit)
			}
		default:
			visit(n)
			return true
		}
		return false
	})
}

// lastName is the name of what is called, where a chain of calls such as
// exec.Command(name).Run comes before it, perhaps on other lines.
func lastName(fun ast.Expr) ast.Expr {
	if s, ok := fun.(*ast.SelectorExpr); ok && !isPath(s.X) {
		return s.Sel
	}
	return fun
}

func isPath(e ast.Expr) bool {
	if s, ok := e.(*ast.SelectorExpr); ok {
		return isPath(s.X)
	}
	_, ok := e.(*ast.Ident)
	return ok
}

func spell(fun ast.Expr) string { return types.ExprString(lastName(fun)) }
