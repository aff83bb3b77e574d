package plan

import (
	"go/token"
	"go/types"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// A need is something in the spec that has to be constructed.
type need struct {
	label string
	pos   token.Position
	scope spec.Scope
}

// construct plans how v is built: by its NewT if there is one, and then the rest of with:.
func (b *builder) construct(v *Value, n need, with []spec.Entry) {
	keys, before := &withKeys{with, fieldsOf(v.Type)}, b.errs.Len()
	if f, of := v.findConstructor(); f != nil {
		b.callConstructor(v, n, f, of, keys)
	} else {
		b.checkMisspeltConstructor(n, v)
	}
	if b.errs.Len() == before {
		b.plan.Built = append(b.plan.Built, Built{v, n.pos})
	}
	v.With = b.settings(v.Type, n.label, n.pos, keys.entries, keys.fields)
}

// callConstructor plans the call of f, which is named after one of v's names.
func (b *builder) callConstructor(v *Value, n need, f *types.Func, of declared, with *withKeys) {
	if gotype.IsInvalid(f.Type()) {
		b.invalid(n.pos, f)
		return
	}
	if why, _ := b.output.hides(f.Pkg(), f.Name()); why != "" {
		b.about(n, f, "%s constructs %s, but %s", f.Name(), n.label, why).
			Hintf("declare a New%s beside the alias, which calls it", gotype.Exported(v.Name().Name()))
		return
	}
	obj := of.Obj()
	c, sig := &Constructor{Func: f}, f.Signature()
	if sig.TypeParams().Len() > 0 {
		c.TypeArgs = slices.Collect(of.TypeArgs().Types())
		var instance types.Type
		if len(c.TypeArgs) == sig.TypeParams().Len() {
			instance, _ = types.Instantiate(nil, sig, c.TypeArgs, true) // nil on failure
		}
		sig, _ = instance.(*types.Signature)
		if sig == nil {
			b.about(n, f, "%s does not have the type parameters of %s", f.Name(), obj.Name()).
				Hintf("give it the same ones, in the same order and with the same constraints; or rename it")
			return
		}
	}
	var made types.Type
	if results := sig.Results(); results.Len() == 1 || results.Len() == 2 && types.Identical(results.At(1).Type(), gotype.Error) {
		made, v.Pointer = gotype.Deref(results.At(0).Type())
		c.Fails = results.Len() == 2
	}
	if made == nil || !types.Identical(made, v.Type) {
		b.about(n, f, "%s does not construct %s", f.Name(), n.label).Hintf("return %s or *%[1]s, and perhaps an error; or rename it", obj.Name())
		return
	}
	params := slices.Collect(sig.Params().Variables())
	if sig.Variadic() { // options, of which the generated code gives none
		params = params[:len(params)-1]
	}
	for _, param := range params {
		c.Args = append(c.Args, b.argument(n, f, param, with))
	}
	v.Constructor = c
}

// ConstructorFunc returns the function that is named to construct v, or nil. It
// does not check its signature.
func (v *Value) ConstructorFunc() *types.Func {
	f, _ := v.findConstructor()
	return f
}

// findConstructor tries each name of v's type in turn, from the spec's alias to
// the type's own, and also returns the name that has one.
func (v *Value) findConstructor() (*types.Func, declared) {
	for _, name := range v.names() {
		if f := ConstructorOf(name.Obj()); f != nil {
			return f, name
		}
	}
	return nil, nil
}

// ConstructorOf returns the NewT of t's package, or else a New with no parameters
// that returns a t, or nil. That of an unexported t may be newT.
func ConstructorOf(t *types.TypeName) *types.Func {
	if t.Pkg() == nil {
		return nil
	}
	first, size := utf8.DecodeRuneInString(t.Name())
	prefixes := []string{"New"}
	if !t.Exported() {
		prefixes = append(prefixes, "new")
	}
	for _, prefix := range prefixes {
		for _, name := range []string{string(unicode.ToUpper(first)) + t.Name()[size:], gotype.Exported(t.Name())} {
			if f := function(t.Pkg(), prefix+name); f != nil {
				return f
			}
		}
	}
	if f := PlainNew(t); f != nil && f.Signature().Params().Len() == 0 {
		return f
	}
	return nil
}

// PlainNew returns the New of t's package if that returns a t, or nil. One with
// parameters is not called: no program would know to set them in Config.
func PlainNew(t *types.TypeName) *types.Func {
	if f := function(t.Pkg(), "New"); f != nil && makes(f, gotype.Named(t.Type())) {
		return f
	}
	return nil
}

// function returns the function of that name, or nil. It may be in a variable, as
// where a package passes on another's.
func function(pkg *types.Package, name string) *types.Func {
	switch obj := pkg.Scope().Lookup(name).(type) {
	case *types.Func:
		return obj
	case *types.Var:
		if sig, ok := obj.Type().Underlying().(*types.Signature); ok {
			return types.NewFunc(obj.Pos(), pkg, name, sig)
		}
	}
	return nil
}

// makes reports whether the first result of f is, or can be, a t or a pointer to one.
func makes(f *types.Func, t *types.Named) bool {
	sig := f.Signature()
	if sig.Results().Len() == 0 || t == nil {
		return false
	}
	made := gotype.Named(sig.Results().At(0).Type())
	if made != nil && sig.TypeParams().Len() > 0 {
		return made.Origin() == t.Origin()
	}
	return made != nil && types.Identical(made, t)
}

// about reports an error about the constructor f.
func (b *builder) about(n need, f *types.Func, format string, args ...any) *diag.Diagnostic {
	return b.errs.Errorf(n.pos, format, args...).Notef(b.position(f.Pos()), "%s is declared here", f.Name())
}

// argument finds what fills param. After an error, what it returns is unused.
func (b *builder) argument(n need, f *types.Func, param *types.Var, with *withKeys) Arg {
	t := param.Type()
	elem, pointer := gotype.Deref(t)
	if e := b.stateOf(elem); e != nil {
		return b.stateArgument(n, f, e, pointer)
	}
	for _, name := range []string{"Loop", "Each", "Dialer", "Pool", "Switcher", "Binder", "Conn", "Reply"} {
		args, ok := gotype.Args(elem, gotype.Loop, name)
		switch {
		case !ok:
		case name == "Conn":
			b.about(n, f, "%s takes a Conn, but runs before the connection is open", f.Name()).Hintf("take it in OnOpen")
			return Arg{}
		case name == "Reply":
			b.about(n, f, "%s takes a Reply, but runs before any request has come", f.Name()).Hintf("take it in the last handler's OnMessage, or in a route")
			return Arg{}
		case pointer:
			b.about(n, f, "%s takes a pointer to a loop.%s", f.Name(), name).Hintf("it is a small handle; take it by value")
			return Arg{}
		case name == "Each":
			return b.eachArgument(n, f, args[0])
		case name == "Dialer":
			return b.dialerArgument(n, f, param, args[0], args[1])
		case name == "Pool":
			return b.poolArgument(n, f, param, poolTypes{args[0], args[1]})
		case name == "Binder":
			return b.binderArgument(n, f, param)
		case name == "Switcher":
			return b.switcherArgument(n, f, args[0])
		default:
			if n.scope == spec.ScopeServer {
				b.about(n, f, "%s takes a Loop, but %s is shared by all loops", f.Name(), n.label).Hintf("reach the loops' state through a loop.Each")
			}
			return Arg{Kind: ArgLoop}
		}
	}
	return b.plainArgument(n, f, param, with)
}

func (b *builder) stateArgument(n need, f *types.Func, e *stateEntry, pointer bool) Arg {
	label := gotype.String(e.Type)
	if narrower(e.Scope, n.scope) {
		d := b.about(n, f, "%s takes %s, but that has %s scope and %s has %s scope", f.Name(), label, e.Scope, n.label, n.scope)
		d.Hintf("state can only use state of the same or a wider scope")
		if e.Scope == spec.ScopeLoop {
			d.Hintf("take a loop.Each[%s] to reach every loop's", label)
		} else if len(b.building) > 0 && b.building[len(b.building)-1].Service {
			d.Hintf("one value serves the calls of all connections: take it in a stage, and pass what a call needs in the request's context")
		}
		return Arg{}
	}
	b.constructState(e)
	if pointer {
		return Arg{Kind: ArgState, State: &e.State}
	}
	switch e.Type.Underlying().(type) {
	case *types.Map, *types.Chan:
	default:
		b.about(n, f, "%s takes a copy of the state %s", f.Name(), label).Hintf("take a *%s", label)
	}
	return Arg{Kind: ArgStateValue, State: &e.State}
}

func (b *builder) eachArgument(n need, f *types.Func, t types.Type) Arg {
	elem, pointer := gotype.Deref(t)
	e := b.stateOf(elem)
	switch {
	case e == nil && b.stateLost:
		return Arg{}
	case e == nil || e.Scope != spec.ScopeLoop:
		b.about(n, f, "%s takes an Each of %s, which is not state of loop scope", f.Name(), gotype.String(elem)).
			Hintf("list it under state: with scope: loop")
		return Arg{}
	case pointer:
		b.about(n, f, "%s takes an Each of pointers", f.Name()).Hintf("take a loop.Each[%s]; its Do gives a pointer", gotype.String(elem))
	}
	return Arg{Kind: ArgEach, State: &e.State}
}

func (b *builder) dialerArgument(n need, f *types.Func, param *types.Var, h, out types.Type) Arg {
	elem, pointer := gotype.Deref(h)
	var found []*Client
	for _, c := range b.plan.Clients {
		if c.Pipeline == nil {
			return Arg{} // which may be the one, and has an error of its own
		}
		if c.Pool == nil && types.Identical(c.Pipeline.Last().Type, elem) {
			found = append(found, c)
		}
	}
	if c := b.pooledInstead(param, out); c != nil && len(found) == 0 {
		b.about(n, f, "%s takes a Dialer, but client %s has a pool, which does its dialing", f.Name(), c.Name.Value).
			Hintf("take a %v, or add a client with no pool that ends with %s", c.Pool.types(), gotype.String(elem))
		return Arg{}
	}
	if len(found) == 0 {
		b.about(n, f, "%s takes a Dialer of %s, but no client ends with that handler", f.Name(), gotype.String(elem)).
			Hintf("add an entry to clients: whose last handler it is")
		return Arg{}
	}
	if len(found) > 1 {
		b.about(n, f, "%s takes a Dialer of %s, but clients %s and %s both end with that handler", f.Name(), gotype.String(elem), found[0].Name.Value, found[1].Name.Value).
			Hintf("a Dialer finds its client by that type, so give one of them a type of its own that embeds it")
		return Arg{}
	}
	c := found[0]
	switch last := c.Pipeline.Last(); {
	case !types.Identical(last.Writer.Type, out):
		b.about(n, f, "%s takes a Dialer that writes %s, but client %s accepts %s", f.Name(), gotype.String(out), c.Name.Value, gotype.String(last.Writer.Type)).
			Hintf("take a loop.Dialer[%s, %s]", gotype.String(h), gotype.String(last.Writer.Type))
	case !c.asked.IsValid():
		c.asked, last.Pointer = b.position(f.Pos()), pointer
	case last.Pointer != pointer:
		b.about(n, f, "one Dialer of client %s takes its handler by pointer, and one by value", c.Name.Value).
			Notef(c.asked, "the other is here").Hintf("make them the same")
	}
	return Arg{Kind: ArgDialer, Client: c}
}

// configArgument makes a field of Config for param, or finds that it has one.
func (b *builder) configArgument(n need, f *types.Func, param *types.Var) Arg {
	t, name := param.Type(), gotype.Exported(param.Name())
	arg := Arg{Kind: ArgConfig, Field: name}
	if isLogger(param) {
		return arg
	}
	i := slices.IndexFunc(b.plan.Params, func(p *Param) bool { return p.Field == name })
	switch {
	case b.stateLost:
	case param.Name() == "" || param.Name() == "_":
		b.about(n, f, "the %s that %s takes needs a name", gotype.String(t), f.Name()).
			Hintf("name it, to make it a field of Config; or list its type under state:")
	case b.configHas(name):
		b.about(n, f, "%s takes %s, but Config has its own field %s", f.Name(), param.Name(), name).Hintf("rename the parameter")
	case i < 0:
		b.checkType(n.pos, t)
		b.plan.Params = append(b.plan.Params, &Param{name, t, []*types.Func{f}})
	case !types.Identical(b.plan.Params[i].Type, t):
		p := b.plan.Params[i]
		b.about(n, f, "Config.%s cannot be both %s and %s", name, gotype.String(p.Type), gotype.String(t)).
			Notef(b.position(p.Users[0].Pos()), "%s takes the other", p.Users[0].Name()).Hintf("rename one of the parameters")
	case !slices.Contains(b.plan.Params[i].Users, f):
		b.plan.Params[i].Users = append(b.plan.Params[i].Users, f)
	}
	return arg
}

func (b *builder) configHas(field string) bool {
	return field == "Logger" || field == GRPCField && b.plan.Spec.GRPC() != nil || b.adminHas(field) || b.variablesHave(field) ||
		field == "Threads" && slices.ContainsFunc(b.plan.Groups, func(g *Group) bool { return g.Overrides }) ||
		slices.ContainsFunc(b.plan.Listeners, func(l *Listener) bool { return l.Field == field || l.TLSField == field || l.ProxyField == field }) ||
		slices.ContainsFunc(b.plan.Clients, func(c *Client) bool { return c.TLSField == field }) ||
		slices.ContainsFunc(b.plan.Upgrades(), func(u *Upgrade) bool { return u.TLSField == field })
}
