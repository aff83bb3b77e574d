package vet

import (
	"go/ast"
	"go/types"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/plan"
)

// checkUnordered warns where a method that takes a stream's Conn answers from a
// Pool's callback. The server does not know that it owes that answer.
func (c *checker) checkUnordered() {
	for _, l := range c.plan.Listeners {
		if !l.UDP {
			c.checkLateWrites(l.Pipeline)
		}
		for _, u := range l.Switchable {
			c.checkLateWrites(u.Pipeline)
		}
	}
}

func (c *checker) checkLateWrites(p *plan.Pipeline) {
	if p == nil || p.Traits.Protocol == builtin.HTTP {
		return
	}
	for _, call := range p.Last().Calls() {
		f := c.functions[c.method(p.Last().Type, call.Method)]
		if f == nil || call.Replies || call.Blocks || call.Adapter != "" || c.pauses(f, maxCalls) {
			continue
		}
		for n := range ast.Preorder(f.body) {
			if done := c.callbackOf(f.info, n); done != nil {
				c.warnOfLateWrite(f, done)
			}
		}
	}
}

// warnOfLateWrite warns of done's first write to f's Conn, if it has one.
func (c *checker) warnOfLateWrite(f, done *function) {
	for n := range ast.Preorder(done.body) {
		s, ok := n.(*ast.SelectorExpr)
		if ok && s.Sel.Name == "Write" && variable(f.info, s.X) == f.signature.Params().At(0) {
			c.warn(s, &step{pos: f.pos, text: f.name + " takes a Conn, so its request ends when it returns"},
				"take a loop.Reply in place of the Conn, and answer with its Send",
				"%s in the callback of Call can come after the answers to later requests, and is lost if the client half-closes", types.ExprString(s))
			return
		}
	}
}

// pauses reports whether f, which may be nil, or a function that it calls pauses a connection.
func (c *checker) pauses(f *function, depth int) bool {
	return f != nil && depth > 0 && c.anyCall(f.info, f.body, func(obj *types.Func, callee *function) bool {
		return pause.has(obj) || c.pauses(callee, depth-1)
	})
}

// callbackOf returns the function literal that n gives to a Pool's Call, or nil.
func (c *checker) callbackOf(info *types.Info, n ast.Node) *function {
	call, ok := n.(*ast.CallExpr)
	if !ok || len(call.Args) == 0 || c.silenced(call) {
		return nil
	}
	callee, _ := c.resolve(info, call.Fun)
	declared, done := c.resolve(info, call.Args[len(call.Args)-1])
	if !poolCall.has(callee) || declared != nil {
		return nil
	}
	return done
}
