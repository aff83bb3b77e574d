package vet

import (
	"cmp"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
)

// call notes the accesses of a call, and returns its results.
func (a *activation) call(e *ast.CallExpr) []pointers {
	switch fun := a.info.Types[e.Fun]; {
	case a.silenced(e):
		return nil
	case fun.IsType() && len(e.Args) == 1:
		return []pointers{a.convert(e.Args[0], fun.Type)}
	case fun.IsBuiltin():
		return []pointers{a.builtin(e)}
	}
	obj, callee := a.resolve(a.info, e.Fun)
	if obj == nil && callee != nil {
		return a.runLiteral(callee, a.evalAll(e.Args, len(e.Args)))
	}
	var on methodCall
	if selector, ok := a.unalias(a.info, ast.Unparen(e.Fun)).(*ast.SelectorExpr); ok && obj != nil && a.info.Selections[selector] != nil {
		index := a.info.Selections[selector].Index()
		on.x = selector.X
		on.in, on.t = a.descend(a.base(on.x), a.typeOf(on.x), index[:len(index)-1])
		on.receiver = a.receiver(on.in, on.t, obj)
	} else if obj == nil {
		a.eval(e.Fun)
	}
	args := a.arguments(e, obj, callee)
	if callee != nil {
		return a.invoke(callee, e.Fun.End(), a.chain.calls(e, callee), append([]pointers{on.receiver}, a.gather(e, callee, args)...))
	}
	if obj == nil {
		return nil
	}
	var results []pointers
	for _, method := range a.implementations(obj) {
		f, t := a.functions[method], method.Signature().Recv().Type()
		elem, _ := gotype.Deref(t)
		receiver := a.receiver(a.asserted(on.receiver, types.NewPointer(elem)).targets(), elem, method)
		results = a.invoke(f, e.Fun.End(), a.chain.calls(e, f), append([]pointers{receiver}, a.gather(e, f, args)...))
	}
	if a.isOwn(obj.Pkg()) {
		return results
	}
	return []pointers{a.foreign(e, obj, on, args)}
}

// A methodCall has the x of x.m(), if a call is one.
type methodCall struct {
	x        ast.Expr
	in       []location // of the part of x that has the method
	t        types.Type // likewise
	receiver pointers
}

// arguments runs the functions among them as the callee would: under its lock, or on a loop.
func (a *activation) arguments(e *ast.CallExpr, obj *types.Func, callee *function) []pointers {
	args := make([]pointers, len(e.Args))
	for i, arg := range e.Args {
		args[i] = a.eval(arg)
	}
	before, count := a.held, len(a.accesses)
	if locks.has(obj) || callee != nil && a.locksIn(callee.info, callee.body) {
		a.held.apply("Lock")
	}
	for _, arg := range e.Args {
		a.runGiven(arg)
	}
	a.held = before
	if once.has(obj) { // which orders its writes before all that follows
		a.accesses = a.accesses[:count]
	} else if schedulers.has(obj) {
		a.putOff, a.accesses = append(a.putOff, a.accesses[count:]...), a.accesses[:count]
	}
	return args
}

// gather makes one list of the arguments for a variadic parameter.
func (a *activation) gather(e *ast.CallExpr, f *function, args []pointers) []pointers {
	last := f.signature.Params().Len() - 1
	if !f.signature.Variadic() || e.Ellipsis.IsValid() || len(args) <= last {
		return args
	}
	list := a.made(e.Lparen, "new")
	a.store(list, slices.Concat(args[last:]...))
	return append(args[:last:last], pointersTo(list...))
}

// implementations returns the user's methods that a method of the user's interface may stand for.
func (c *checker) implementations(abstract *types.Func) []*types.Func {
	if abstract.Signature().Recv() == nil || !c.isOwn(abstract.Pkg()) {
		return nil
	}
	wanted, ok := under(abstract.Signature().Recv().Type()).(*types.Interface)
	if !ok {
		return nil
	}
	all := slices.DeleteFunc(slices.Collect(maps.Keys(c.functions)), func(f *types.Func) bool {
		if f.Name() != abstract.Name() || f.Signature().Recv() == nil {
			return true
		}
		t, _ := gotype.Deref(f.Signature().Recv().Type())
		return f.Signature().RecvTypeParams().Len() == 0 && !types.Implements(types.NewPointer(t), wanted)
	})
	slices.SortFunc(all, func(a, b *types.Func) int { return c.compare(a.Pos(), b.Pos()) })
	return all
}

func (a *activation) convert(x ast.Expr, to types.Type) pointers {
	v := a.eval(x)
	if !is[*types.Basic](to) {
		return v
	}
	a.note(v.targets(), x, reads)
	return nil
}

func (a *activation) builtin(e *ast.CallExpr) pointers {
	args := a.evalAll(e.Args, len(e.Args))
	first, own := nthOf(args, 0).targets(), a.made(e.Lparen, "new")
	switch name := types.ExprString(e.Fun); {
	case len(args) == 0:
	case name == "make", name == "new":
		a.store(own, args[0])
		return pointersTo(own...)
	case name == "append", name == "copy":
		if name == "copy" {
			a.note(first, e.Args[0], fills)
		} else {
			a.appendTo(e.Args[0], first)
		}
		added := slices.Concat(args[1:]...)
		if list, ok := under(a.typeOf(e.Args[0])).(*types.Slice); ok && (name == "copy" || e.Ellipsis.IsValid()) {
			a.note(added.targets(), e.Args[len(e.Args)-1], reads)
			added = a.load(added.targets(), list.Elem())
		}
		a.store(slices.Concat(first, own), added)
		if a.isFull(e.Args[0]) {
			return pointersTo(own...)
		}
		return pointersTo(slices.Concat(first, own)...)
	case name == "clear":
		a.note(first, e.Args[0], empties)
		a.note(first, e.Args[0], fills)
	case name == "delete":
		a.note(first, e.Args[0], updates)
	case name == "len" && is[*types.Map](a.typeOf(e.Args[0])):
		a.note(first, e.Args[0], reads)
	}
	return nil
}

// appendTo notes the write into the spare room of a list.
func (a *activation) appendTo(list ast.Expr, contents []location) {
	if !a.isFull(list) {
		a.note(contents, list, updates)
	}
}

// isFull reports whether a list is cut so that an append has to copy it.
func (a *activation) isFull(list ast.Expr) bool {
	switch list := ast.Unparen(list).(type) {
	case *ast.SliceExpr:
		return list.Slice3
	case *ast.CallExpr:
		obj, _ := a.resolve(a.info, list.Fun)
		return clip.has(obj)
	}
	return false
}

// foreign is call for a function whose body is not at hand, and returns its first result.
func (a *activation) foreign(e *ast.CallExpr, obj *types.Func, on methodCall, args []pointers) pointers {
	if locks.has(obj) || unlocks.has(obj) {
		a.held.apply(obj.Name())
		return nil
	}
	if on.x != nil {
		a.useReceiver(obj, on)
	}
	isAtomic := obj.Pkg() != nil && obj.Pkg().Path() == "sync/atomic"
	if isAtomic && strings.HasPrefix(obj.Name(), "Add") && e != a.discarded && len(e.Args) > 0 {
		a.counts = append(a.counts, access{operand: operand{cmp.Or(on.x, e.Args[0]), a.info}, chain: a.chain})
	}
	for i, arg := range e.Args {
		switch in := args[i].targets(); {
		case isAtomic, isSynchronised(a.typeOf(arg)):
		case i == 0 && strings.HasPrefix(obj.Name(), "Append"):
			a.appendTo(arg, in)
			return args[0]
		case i == 0 && overwriters.has(obj), i > 0 && decoders.has(obj):
			a.note(in, arg, fills)
		case isStateful(a.typeOf(arg)):
			a.note(in, arg, updates)
		default:
			a.note(in, arg, reads)
		}
	}
	switch {
	case lenders.has(obj):
		return on.receiver
	case slicers.has(obj), builtin.OfFunc(obj).Wraps:
		return nthOf(args, 0)
	case a.reusesMemory(obj):
		return a.scratchOf(obj, operand{e, a.info}, a.chain)
	}
	return nil
}

// maxLocks bounds the counts, which a recursive function would raise for ever.
const maxLocks = 4

func (h *holding) apply(method string) {
	switch method {
	case "Lock", "TryLock":
		h.exclusive = min(h.exclusive+1, maxLocks)
	case "RLock", "TryRLock":
		h.forReading = min(h.forReading+1, maxLocks)
	case "Unlock":
		h.exclusive = max(h.exclusive-1, 0)
	case "RUnlock":
		h.forReading = max(h.forReading-1, 0)
	}
}

// useReceiver takes a method of another's type. What is held by a pointer or an
// interface, as a client is, is taken to be made for sharing unless it is known not to be.
func (a *activation) useReceiver(obj *types.Func, on methodCall) {
	in := on.receiver.targets()
	switch {
	case isSynchronised(on.t):
	case !byPointer(obj) && !is[*types.Map](on.t) && !types.IsInterface(on.t):
		a.note(on.in, on.x, reads)
	case !isStateful(on.t) && !mapWriters.has(obj) && (!is[*types.Struct](on.t) || isShareable(on.t)):
		a.note(in, on.x, reads)
	case slices.Contains([]string{"Reset", "Truncate"}, obj.Name()):
		a.note(in, on.x, empties)
		a.note(in, on.x, fills)
	case slices.Contains([]string{"Bytes", "Cap", "Len", "String"}, obj.Name()):
		a.note(in, on.x, reads)
	case stateless.has(obj):
		a.note(in, on.x, fills)
	default:
		a.note(in, on.x, updates)
	}
}

// scratchOf returns the message of a built-in's Decode, which the next one overwrites.
func (s *survey) scratchOf(decode *types.Func, at operand, chain *step) (msg pointers) {
	scratch := location{root: decode.FullName(), shared: true}
	s.accesses = append(s.accesses, access{location: scratch, operand: at, effect: fills, chain: chain})
	for _, p := range s.implied(scratch, decode.Signature().Results().At(0).Type()) {
		msg = append(msg, pointer{p.path, scratch})
	}
	return msg
}

// isStateful reports whether each use of a t changes it.
func isStateful(t types.Type) bool {
	if t == nil {
		return false
	}
	elem, _ := gotype.Deref(t)
	named, ok := types.Unalias(elem).(*types.Named)
	return ok && named.Obj().Pkg() != nil && unsynchronised[named.Obj().Pkg().Path()+"."+named.Obj().Name()] != ""
}

// isShareable reports whether another's struct has a lock, or is a set of options as an http.Client is.
func isShareable(t types.Type) bool {
	if named := gotype.Named(t); named != nil && named.Obj().Pkg() != nil {
		first, _, _ := strings.Cut(named.Obj().Pkg().Path(), "/")
		if first == "net" || first == "regexp" {
			return true
		}
	}
	fields, ok := under(t).(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(fields.Fields()), func(f *types.Var) bool { return isSynchronised(f.Type()) })
}
