package vet

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"strings"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// A tracer follows the input of each pipeline through its handlers.
type tracer struct {
	*flow
	settled  flags
	outcomes map[invocation]outcome
	tests    map[token.Pos]test
	scratch  *scratch // made when it is first needed
}

type invocation struct {
	body    *ast.BlockStmt
	args    string
	awaited bool
}

// An outcome is what a call leaves behind.
type outcome struct {
	results []value
	args    []value // as they are afterwards; the receiver is the first
}

func (o outcome) result() value { return at(o.results, 0) }

func at(values []value, i int) value {
	if i < len(values) {
		return values[i]
	}
	return value{}
}

// A frame is one call of a function, part of the way through it.
type frame struct {
	*tracer
	*function
	chain    *step
	awaited  bool      // a caller waits for what this hands to other goroutines
	callback *function // that a pool calls, if this is one or is in one
	given    flags
	vars     locals
	exits    []locals
	usual    locals // the last exit that returns borrowed bytes, if any
	results  []value
	latest   test
	copies   map[int]test // for a result that some return copies, the test before it
}

func (c *checker) checkBorrowing() {
	f := newFlow(c)
	t := &tracer{flow: f, settled: f.settledFlags(), outcomes: map[invocation]outcome{}, tests: map[token.Pos]test{}}
	pooled := map[*plan.Pipeline]bool{}
	for _, client := range c.plan.Clients {
		pooled[client.Pipeline] = client.Pool != nil
	}
	for _, p := range c.plan.Pipelines() {
		msg := allBorrowed
		for i, h := range p.Handlers[:len(p.Handlers)-1] {
			if h.Decodes {
				msg = t.pass(t.method(h.Type, "Decode"), p.Handlers[i+1].In, msg)
			} else {
				msg = t.passStage(h, p.Handlers[i+1].In, msg)
			}
		}
		if pooled[p] {
			t.enterCallbacks(p.Last().In, msg)
		}
		t.enterRoutes(p, msg)
	}
}

// passStage returns what h, which need not have an OnMessage, makes of a message.
func (t *tracer) passStage(h *plan.Handler, next types.Type, msg value) value {
	if !h.Stage {
		return msg
	}
	method := t.method(h.Type, "OnMessage")
	if h.Inner == nil {
		return t.pass(method, next, value{}, msg)
	}
	t.enter(method, value{lasting: true}, value{}, msg.field(strings.Join(h.Inner, ".")+"."))
	return msg
}

// enterRoutes lends what comes out of the listed handlers to each branch and each route.
func (t *tracer) enterRoutes(p *plan.Pipeline, msg value) {
	if p.Last().Router != nil { // which is one more test, and may match any
		msg = msg.without(func(l loan) bool { return l.unless.IsValid() })
	}
	after := map[*plan.Branch]value{nil: msg}
	for _, b := range p.Branches {
		after[b] = t.passStage(b.Stage, p.Message(b), after[b.Within])
	}
	for h, call := range p.OwnedCalls() {
		if call.Adapter == "" {
			t.enterRoute(t.method(h.Type, call.Method), call.Case, p.Message(call.Branch), after[call.Branch])
		}
	}
}

// enterRoute lends a message of that type, or the part of it that the method takes, and then
// the value of the case at that path, if any.
func (t *tracer) enterRoute(method *types.Func, casePath string, message types.Type, msg value) {
	args := []value{{lasting: true}}
	for param := range method.Signature().Params().Variables() {
		part := value{}
		if fields, takes := gotype.PathTo(message, param.Type()); takes && fields == nil {
			part = msg
		} else if takes {
			part = msg.field(strings.Join(fields, ".") + ".")
		}
		args = append(args, part)
	}
	if union, name, ok := strings.Cut(casePath, "."); ok {
		_, indexes, _ := types.LookupFieldOrMethod(message, true, nil, union) // which may be promoted
		args[len(args)-1] = msg.field(pathAlong(message, indexes) + name + ".")
	}
	t.enter(method, args...)
}

// enterCallbacks lends a pool's reply, of that type, to each function that a Call is given.
func (t *tracer) enterCallbacks(of types.Type, reply value) {
	for _, root := range t.roots {
		for at := range root.Preorder((*ast.CallExpr)(nil)) {
			call := at.Node().(*ast.CallExpr)
			if obj, _ := t.resolve(root.info, call.Fun); !poolCall.has(obj) || len(call.Args) == 0 || t.silenced(call) {
				continue
			}
			given := call.Args[len(call.Args)-1]
			for _, done := range t.functionsIn(operand{given, root.info}) {
				if params := done.signature.Params(); params.Len() > 0 && types.Identical(params.At(0).Type(), of) {
					chain := &step{pos: given.Pos(), text: "the reply is lent to this callback, and then reused"}
					t.invoke(&frame{tracer: t, function: done, chain: chain, vars: locals{}, callback: done}, []value{{lasting: true}, reply})
				}
			}
		}
	}
}

// pass returns the message, of type next, that a codec or a stage yields for the
// last of args.
func (t *tracer) pass(obj *types.Func, next types.Type, args ...value) value {
	in, traits := args[len(args)-1], builtin.OfMethod(obj)
	switch {
	case t.isDescribed(obj):
		return listsBorrowed
	case !builtin.Declares(obj):
		return t.enter(obj, append([]value{{lasting: true}}, args...)...).result().parked(false)
	case !in.isBorrowed(), traits.Copies:
		return value{}
	case traits.ReadsBy != "":
		return at(t.enter(t.method(next, traits.ReadsBy), value{}, in).args, 0)
	}
	return allBorrowed
}

func (t *tracer) enter(obj *types.Func, args ...value) outcome {
	f := t.functions[obj]
	if f == nil {
		return outcome{}
	}
	chain := &step{pos: f.pos, text: "the bytes are lent to " + f.name + ", and then reused"}
	return t.invoke(&frame{tracer: t, function: f, chain: chain, vars: locals{}}, args)
}

// invoke runs a declared function once for each way of calling it.
func (t *tracer) invoke(f *frame, args []value) outcome {
	var text strings.Builder
	for _, arg := range args {
		fmt.Fprintf(&text, "%v%t", arg.borrowed, arg.lasting)
	}
	for p := range f.signature.Params().Variables() {
		on, known := f.given[p]
		fmt.Fprint(&text, on, known)
	}
	key := invocation{f.body, text.String(), f.awaited}
	if _, known := t.outcomes[key]; !known {
		t.outcomes[key] = outcome{} // for a recursive call
		t.outcomes[key] = f.run(args)
	}
	return t.outcomes[key]
}

// run takes the receiver first, even if the function has none.
func (f *frame) run(args []value) (o outcome) {
	params := []*types.Var{f.signature.Recv()}
	for p := range f.signature.Params().Variables() {
		params = append(params, p)
	}
	for i, p := range params {
		if p != nil {
			f.vars[p] = at(args, i).as(p.Type())
		}
	}
	f.results, f.copies = make([]value, f.signature.Results().Len()), map[int]test{}
	entry := maps.Clone(f.vars)
	if f.block(f.body.List) && len(f.results) == 0 || len(f.exits) == 0 {
		f.exits = append(f.exits, f.vars)
	}
	if f.usual == nil {
		f.usual = f.exits[len(f.exits)-1]
	}
	// The other exits are likely to be failures, so what they drop or keep is moot.
	f.vars = entry.join(f.exits, []locals{f.usual}, trusted)
	for _, p := range params {
		o.args = append(o.args, f.vars[p])
	}
	for i, t := range f.copies {
		f.results[i] = t.excuse(f.results[i], func(loan) bool { return true })
	}
	o.results = f.results
	return o
}

// keep reports that v, in the statement or call at, outlives its loan.
func (f *frame) keep(at ast.Node, v value, format string, args ...any) {
	if !v.isBorrowed() || f.silenced(at) {
		return
	}
	name, t := types.ExprString(v.from), f.info.TypeOf(v.from)
	what, fix := name+" holds borrowed bytes", "copy the bytes in it with bytes.Clone"
	switch {
	case isBytes(t):
		what, fix = name+" is borrowed", fmt.Sprintf("copy it with bytes.Clone(%s) or string(%[1]s)", name)
	case is[*types.Pointer](t) && f.isDescribed(f.method(t, "Clone")):
		what, fix = name+" is borrowed", "copy it with new("+name+".Clone())"
	case t != nil && f.method(t, "Clone") != nil:
		fix = "copy it with " + name + ".Clone()"
	case is[*types.Slice](t) && !v.asItemsOf(t).isBorrowed():
		what, fix = name+" is borrowed", "copy it with slices.Clone("+name+")"
	case !canHold(t, false, map[types.Type]bool{}):
		what, fix = name+" holds a borrowed list", "copy the lists in it with slices.Clone"
	}
	if inLiteral(at, v.from) {
		fix += " outside the function literal"
	}
	f.warn(v.from, f.chain, fix, "%s, but %s", what, fmt.Sprintf(format, args...))
}

// handOver is keep for what goes to another goroutine, which is safe for as long
// as this one waits.
func (f *frame) handOver(at ast.Node, v value, format string, args ...any) {
	if v.isBorrowed() && !f.waitsAfter(at) {
		f.keep(at, v, format, args...)
	}
}

func inLiteral(outer, inner ast.Node) bool {
	for n := range ast.Preorder(outer) {
		if lit, ok := n.(*ast.FuncLit); ok && within(inner, lit) {
			return true
		}
	}
	return false
}

func within(inner, outer ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}
