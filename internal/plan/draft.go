package plan

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A Draft is a handler while it is planned, as a [Planner] or the user of a
// [Checker] sees it.
type Draft struct {
	Handler
	Traits     builtin.Traits // once it is known to be a codec
	RouteCalls []Call         // one for each route of its Entry

	methods     *methods
	first, last bool
	router      RoutePlanner // nil if its routes switch on a key
	tree        *Tree
	routeShapes []RouteShape
	takes       map[string]shape.Fact // with a router, what each method says of its message
	lacksRoute  bool                  // the method of a route is missing, or has the wrong signature
	broken      bool                  // its methods do not say what it takes and writes
	// The indexes of the links on its sides. A handler that passes messages
	// through untouched has the same link on both.
	links [4]int
}

// groupsLabel is that of a last handler with no type of its own.
const groupsLabel = "the handler"

// handlerRef returns the type of h, or nil for a built-in that does not exist.
func handlerRef(h spec.Handler) *spec.TypeRef {
	if h.CodecType != nil {
		return h.CodecType
	}
	for name, b := range builtin.Types {
		if h.Type == nil && spec.Fold(name) == spec.Fold(h.Codec.Value) {
			return &spec.TypeRef{Package: b.Path, Name: b.Name, Pos: h.Codec.Pos}
		}
	}
	if h.Type == nil && h.Codec.Value == "" && len(h.Delegates) > 0 {
		return &spec.TypeRef{Package: gotype.HTTPGen, Name: "Groups", Pos: h.Delegates[0].Type.Pos}
	}
	if h.Type == nil && h.Codec.Value == "" && len(h.GRPC) > 0 {
		return &spec.TypeRef{Package: gotype.HTTPGen, Name: "Groups", Pos: h.GRPC[0].Pos}
	}
	return h.Type
}

// newDraft returns the handler that follows those before it, not yet read, or nil
// if there is no such type.
func (b *builder) newDraft(entry spec.Handler, before []*Draft, last bool) *Draft {
	ref := handlerRef(entry)
	if ref == nil {
		b.noCodec(entry.Codec)
		return nil
	}
	t := b.lookup(*ref)
	if t == nil {
		return nil
	}
	d := &Draft{Handler: Handler{Value: b.valueOf(*ref, t), Entry: entry, Label: cmp.Or(entry.Codec.Value, groupsLabel)}, first: len(before) == 0, last: last}
	if entry.Type != nil {
		d.Label = d.label()
	} else if entry.GRPC != nil && entry.Delegates == nil {
		d.Label = "grpc"
	}
	d.methods = b.methodsOf(t, d.Label, ref.Pos)
	var codec *Draft
	if !d.first {
		codec = before[0]
	}
	d.router, d.routeShapes = b.routing(codec, entry)
	return d
}

func (b *builder) noCodec(name spec.Text) {
	own := b.plan.Spec.Codecs()
	if slices.Contains(own, name.Value) {
		b.errs.Errorf(name.Pos, "%s is a codec, so it must be the first handler", name.Value).Hintf("list it under handlers:")
		return
	}
	names, what := append(own, builtin.Names()...), "built-in codec"
	if len(b.plan.Spec.Protocols) > 0 {
		what = "protocol or built-in codec"
	}
	b.errs.Errorf(name.Pos, "there is no %s %s", what, name.Value).
		Hintf("expected %s; name a handler of your own with type:", diag.OneOf(names)).
		Suggest(name.Value, nearest(name.Value, names))
}

// Method returns the handler's method of that name, which may be promoted, or nil.
func (d *Draft) Method(name string) *types.Func { return d.methods.byName[name] }

// Tree returns that of a last handler whose routes are a RoutePlanner's, once its Plan is called.
func (d *Draft) Tree() *Tree { return d.tree }

// Facts returns what the methods that have been read say about the messages.
func (d *Draft) Facts() []shape.Fact { return d.methods.facts }

// Says returns what the handler's methods first say about a side, or nil.
func (d *Draft) Says(s shape.Side) types.Type {
	for _, f := range d.methods.facts {
		if f.Side == s {
			return f.Type
		}
	}
	return nil
}

// Errors returns the list that the plan's mistakes go to.
func (d *Draft) Errors() *diag.List { return d.methods.errs }

// MethodErrorf reports a mistake in a method, with a note of where that is declared.
func (d *Draft) MethodErrorf(pos token.Position, method, format string, args ...any) *diag.Diagnostic {
	return d.methods.at(pos, d.Method(method), format, args...)
}

// CheckType reports whether generated code can spell t, with an error if not.
func (d *Draft) CheckType(pos token.Position, t types.Type) bool { return d.methods.checkType(pos, t) }

// CheckName reports whether generated code can use a name of pkg, with an error if not.
func (d *Draft) CheckName(pos token.Position, pkg *types.Package, name string) bool {
	return d.methods.checkName(pos, pkg, name)
}

// Invalid reports a declaration whose type does not compile.
func (d *Draft) Invalid(pos token.Position, obj types.Object) { d.methods.invalid(pos, obj) }

// Source returns the code that the spec names.
func (d *Draft) Source() Source { return d.methods.plan.Source }

// State returns the state whose type ref names, or nil.
func (d *Draft) State(ref spec.TypeRef) *State {
	if name := d.methods.typeName(ref); name != nil {
		elem, _ := gotype.Deref(name.Type())
		if e := d.methods.stateOf(elem); e != nil {
			return &e.State
		}
	}
	return nil
}

// Output returns the package that the code is for.
func (d *Draft) Output() *Output { return &d.methods.output }

// Memo returns the plan's one value of type T, which build makes the first time. It is
// for what a [Planner] shares between pipelines.
func Memo[T any](d *Draft, build func() T) T {
	b := d.methods.builder
	for _, memo := range b.memos {
		if found, ok := memo.(T); ok {
			return found
		}
	}
	made := build()
	b.memos = append(b.memos, made)
	return made
}
