package vet

import (
	"go/ast"
	"go/types"

	"github.com/loopgen/loopgen/internal/gotype"
)

// loopOnly are the methods that only a loop's own goroutine may call.
var loopOnly = []struct {
	set
	fix string
}{
	{set{gotype.Loop + ".Conn": "Abort After Await Close* Finish Pause Resume Set* Writable Write"}, "take its Ref() on the loop, and use the Send or Do of that"},
	{set{gotype.Loop + ".Reply": "Conn Context Fail Send"}, "take its Ref() on the loop, and use the Send or Fail of that"},
	{poolCall, "use Do, which waits for the reply"},
}

// checkGoroutines warns where code that is sure to run off the loop calls one of those.
func (c *checker) checkGoroutines() {
	w := &callWalk{checker: c, seen: map[*ast.BlockStmt]bool{}}
	for _, p := range c.plan.Pipelines() {
		for h, call := range p.OwnedCalls() {
			if f := c.functions[c.method(h.Type, call.Method)]; f != nil && call.Blocks {
				w.add(f, &step{pos: f.pos, text: f.name + " runs off the loop"})
			}
		}
	}
	for _, r := range rpcsOf(c.plan.Pipelines()...) {
		if s := r.RPC.Service.State; s != nil {
			if f := c.functions[c.method(s.Type, r.RPC.GoName())]; f != nil {
				w.add(f, &step{pos: f.pos, text: f.name + " runs off the loop"})
			}
		}
	}
	for _, s := range c.plan.State {
		if f := c.functions[c.method(s.Type, "Run")]; f != nil && s.Runs {
			w.add(f, &step{pos: f.pos, text: "Run runs off the loop"})
		}
		if f := c.functions[c.method(s.Type, "Ready")]; f != nil && s.Readies {
			w.add(f, &step{pos: f.pos, text: "Ready runs off the loop"})
		}
	}
	for _, root := range c.roots {
		for at := range root.Preorder((*ast.GoStmt)(nil), (*ast.CallExpr)(nil)) {
			w.addGoroutine(root.info, at.Node())
		}
	}
	w.run(func(v visit, n ast.Node) {
		if call, ok := n.(*ast.CallExpr); ok {
			c.checkOffLoopCall(v.info, call, v.chain)
		}
	})
}

// addGoroutine adds the function that n starts off the loop, if any.
func (w *callWalk) addGoroutine(info *types.Info, n ast.Node) {
	if w.silenced(n) {
		return
	}
	var started ast.Expr
	var chain *step
	switch n := n.(type) {
	case *ast.GoStmt:
		started, chain = n.Call.Fun, &step{pos: n.Pos(), text: "this starts a goroutine"}
		w.checkOffLoopCall(info, n.Call, chain)
	case *ast.CallExpr:
		switch obj, _ := w.resolve(info, n.Fun); {
		case len(n.Args) == 0:
		case await.has(obj):
			started, chain = n.Args[0], &step{pos: n.Args[0].Pos(), text: "Await runs this off the loop"}
		case spawners.has(obj):
			started, chain = n.Args[len(n.Args)-1], &step{pos: n.Pos(), text: spell(n.Fun) + " runs the function on another goroutine"}
		}
	}
	if _, f := w.resolve(info, started); f != nil {
		w.add(f, chain)
	}
}

func (c *checker) checkOffLoopCall(info *types.Info, call *ast.CallExpr, chain *step) {
	obj, _ := c.resolve(info, call.Fun)
	for _, only := range loopOnly {
		if only.has(obj) && !c.silenced(call) {
			c.warn(call, chain, only.fix, "%s is only for the loop, but is called off it", spell(call.Fun))
		}
	}
}
