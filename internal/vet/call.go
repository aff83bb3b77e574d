package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
)

// call checks a call, and returns its results.
func (f *frame) call(e *ast.CallExpr) []value {
	fun := f.info.Types[e.Fun]
	if fun.IsType() && len(e.Args) == 1 {
		return []value{f.eval(e.Args[0]).as(fun.Type)}
	}
	if fun.IsBuiltin() {
		return []value{f.builtin(e)}
	}
	obj, callee := f.resolve(f.info, e.Fun)
	if x, _ := f.receiverOf(e); x == nil && obj != nil && obj.Signature().Recv() != nil {
		obj, callee = nil, nil // T.m or a method value, whose receiver is elsewhere
	}
	if schedulers.has(obj) || spawners.has(obj) {
		later := e.Args
		if poolCall.has(obj) && len(later) > 0 { // the request is encoded before Call returns
			later = later[len(later)-1:]
			f.evalAll(e.Args[:len(e.Args)-1], len(e.Args)-1)
		}
		for _, arg := range later {
			f.handOver(e, f.deferred(arg), "%s uses it later", spell(e.Fun))
		}
		return nil
	}
	if callee != nil { // which may test what it is given
		f.retest(f.operands(slices.DeleteFunc(slices.Clone(e.Args), f.isData)...))
	}
	args := append([]value{f.receiver(e, obj)}, f.evalAll(e.Args, len(e.Args))...)
	var results []value
	switch {
	case callee == nil:
		results = f.foreign(e, obj, args)
	case f.silenced(e), obj != nil && obj.Name() == "Clone":
	case obj == nil:
		results = f.runLiteral(e.Fun, callee.gather(args)).results
	default:
		awaited := slices.ContainsFunc(args, value.isBorrowed) && f.waitsAfter(e)
		o := f.invoke(&frame{tracer: f.tracer, function: callee, chain: f.chain.calls(e, callee), awaited: awaited, given: f.flagsFor(e, callee), vars: locals{}}, callee.gather(args))
		f.writeBack(e, obj, o.args)
		results = slices.Clone(o.results)
	}
	for i := range results {
		results[i].from = e
	}
	return results
}

func (f *frame) builtin(e *ast.CallExpr) (v value) {
	args := f.evalAll(e.Args, len(e.Args))
	// Appended bytes are copies. So are those appended to, as frames have no room.
	if name := types.ExprString(e.Fun); name == "new" || name == "append" {
		for _, arg := range slices.Backward(args) {
			v = v.plus("", arg)
		}
	}
	return v.asItemsOf(f.info.TypeOf(e))
}

// receiverOf returns x and its selection for a call of the method x.m.
func (f *frame) receiverOf(e *ast.CallExpr) (ast.Expr, *types.Selection) {
	if s, ok := ast.Unparen(e.Fun).(*ast.SelectorExpr); ok && f.info.Selections[s] != nil && f.info.Selections[s].Kind() == types.MethodVal {
		return s.X, f.info.Selections[s]
	}
	return nil, nil
}

func (f *frame) receiver(e *ast.CallExpr, obj *types.Func) value {
	x, selection := f.receiverOf(e)
	switch {
	case x == nil:
		return value{}
	case byPointer(obj) && !is[*types.Pointer](f.info.TypeOf(x)) && len(selection.Index()) == 1:
		return f.address(x)
	}
	return f.eval(x).field(pathOf(selection))
}

func byPointer(method *types.Func) bool {
	return method != nil && method.Signature().Recv() != nil && is[*types.Pointer](method.Signature().Recv().Type())
}

// gather makes one value of the arguments for a variadic parameter.
func (f *function) gather(args []value) []value {
	last := f.signature.Params().Len()
	if !f.signature.Variadic() || len(args) <= last {
		return args
	}
	var rest value
	for _, arg := range args[last:] {
		rest = rest.plus("", arg)
	}
	return append(args[:last:last], rest)
}

// writeBack gives the variables that a call could change their new values.
func (f *frame) writeBack(e *ast.CallExpr, obj *types.Func, after []value) {
	update := func(x ast.Expr, path string, v value) {
		p := f.placeOf(x)
		p.path += path
		f.store(p, v)
	}
	if x, selection := f.receiverOf(e); x != nil && (byPointer(obj) || isShared(f.info.TypeOf(x))) {
		update(x, pathOf(selection), at(after, 0))
	}
	for i, arg := range e.Args {
		if pointer, ok := arg.(*ast.UnaryExpr); ok && pointer.Op == token.AND {
			update(pointer.X, "", at(after, i+1))
		} else if isShared(f.info.TypeOf(arg)) {
			update(arg, "", at(after, i+1))
		}
	}
}

// isShared reports whether a callee that is given a t can replace the bytes in it.
func isShared(t types.Type) bool {
	return is[*types.Pointer](t) || is[*types.Map](t) || is[*types.Slice](t) && !isBytes(t)
}

// foreign is call for a function whose body is not at hand.
func (f *frame) foreign(e *ast.CallExpr, obj *types.Func, args []value) []value {
	if obj == nil {
		f.writeBack(e, obj, nil)
		return nil
	}
	receiver, first := args[0], at(args, 1)
	traits := builtin.OfFunc(obj)
	wraps := traits.Wraps || slicers.has(obj)
	var source value
	switch {
	case adopters.has(obj), containers.has(obj) && receiver.lasting:
		f.keep(e, args[len(args)-1], "%s keeps it", spell(e.Fun))
	case traits.Keeps > 0:
		f.keep(e, at(args, traits.Keeps), "%s keeps it", spell(e.Fun))
	case send.has(obj):
		if f.isSentAsItIs(e) {
			f.keep(e, args[len(args)-1], "%s copies only a []byte or a message with a Clone method", spell(e.Fun))
		}
	case f.isDescribed(obj):
		return described(obj, receiver, first)
	case wraps, builtin.Declares(obj) && obj.Name() == "Decode":
		source = first
	case shallow.has(obj):
		return []value{value{borrowed: first.borrowed}.asItemsOf(f.info.TypeOf(e))}
	case builtin.Declares(obj):
		if obj.Name() != "Clone" {
			source = receiver
		}
	case !isStandard(obj):
		f.writeBack(e, obj, nil) // it may have made a copy in place
	}
	if !source.isBorrowed() {
		return nil
	}
	var results []value
	for result := range obj.Signature().Results().Variables() {
		if t := result.Type(); types.IsInterface(t) && !wraps {
			results = append(results, value{})
		} else {
			results = append(results, allBorrowed.as(t))
		}
	}
	return results
}

// described is foreign for a method that was generated for a protocol. Those that do not
// copy are Decode, and the one that makes a union of a case.
func described(obj *types.Func, receiver, first value) []value {
	results := obj.Signature().Results()
	switch {
	case obj.Name() == "Decode" && first.isBorrowed():
		return []value{listsBorrowed}
	case obj.Name() != "Clone" && results.Len() == 1 && is[*types.Struct](results.At(0).Type()) && receiver.as(obj.Signature().Recv().Type()).isBorrowed():
		return []value{listsBorrowed}
	}
	return nil
}

// isSentAsItIs reports whether the Ref of a call of Send takes ownership.
func (f *frame) isSentAsItIs(e *ast.CallExpr) bool {
	signature, ok := f.info.TypeOf(e.Fun).(*types.Signature)
	if !ok || signature.Params().Len() == 0 {
		return false
	}
	t := signature.Params().At(signature.Params().Len() - 1).Type()
	_, generic := t.(*types.TypeParam)
	return !generic && !isBytes(t) && f.method(t, "Clone") == nil
}
