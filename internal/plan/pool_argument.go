package plan

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// poolTypes are the type arguments of a loop.Pool.
type poolTypes struct{ req, rep types.Type }

func (t poolTypes) String() string {
	return fmt.Sprintf("loop.Pool[%s, %s]", gotype.String(t.req), gotype.String(t.rep))
}

func (t poolTypes) identical(u poolTypes) bool {
	return types.Identical(t.req, u.req) && types.Identical(t.rep, u.rep)
}

func (p *Pool) types() poolTypes { return poolTypes{p.Req, p.Rep} }

// hasSoundPool reports whether c has a pool whose types no error of its own puts in doubt.
func (c *Client) hasSoundPool() bool { return c.Pool != nil && c.Pipeline.Traits.NoClient == "" }

// picks reports whether param is named after c.
func picks(param *types.Var, c spec.Client) bool {
	return param.Name() != "" && param.Name() != "_" && gotype.Exported(param.Name()) == gotype.Exported(c.Name.Value)
}

// pickedBy returns the client that param is named after, or nil. Names that differ in
// the spec may be one in Go, and then the one with a pool is meant.
func (b *builder) pickedBy(param *types.Var) (picked *Client) {
	for _, c := range b.plan.Clients {
		if picks(param, c.Client) && (picked == nil || c.Client.Pool != nil) {
			picked = c
		}
	}
	return picked
}

// askedOf returns the types of the first Pool that a constructor takes from c, for
// generic stages that have no other way to learn them. It is zero if there is none.
func (b *builder) askedOf(c spec.Client) poolTypes {
	clients := b.plan.Spec.Clients
	alone := !slices.ContainsFunc(clients, func(other spec.Client) bool { return other.Pool != nil && other.Pool != c.Pool })
	var unnamed poolTypes
	for _, param := range b.constructorParams() {
		elem, _ := gotype.Deref(param.Type())
		args, ok := gotype.Args(elem, gotype.Loop, "Pool")
		switch {
		case !ok:
		case picks(param, c):
			return poolTypes{args[0], args[1]}
		case alone && unnamed.req == nil:
			unnamed = poolTypes{args[0], args[1]}
		}
	}
	return unnamed
}

// constructorParams lists the parameters of the constructors of all that the spec
// names, but for those whose types are yet to be inferred.
func (b *builder) constructorParams() (params []*types.Var) {
	for _, ref := range TypeRefs(b.plan.Spec) {
		name := b.typeName(*ref)
		if name == nil || gotype.Named(name.Type()) == nil {
			continue
		}
		v := b.valueOf(*ref, gotype.Named(name.Type()))
		f := v.ConstructorFunc()
		if f == nil || gotype.IsInvalid(f.Type()) {
			continue
		}
		for param := range f.Signature().Params().Variables() {
			if !gotype.HasParams(param.Type(), f.Signature().TypeParams()) {
				params = append(params, param)
			}
		}
	}
	return params
}

// poolArgument finds the client that param's name picks, or else the one with its types.
func (b *builder) poolArgument(n need, f *types.Func, param *types.Var, want poolTypes) Arg {
	c := b.pickedBy(param)
	switch {
	case c == nil:
		c = b.poolWithTypes(n, f, param, want)
	case c.Client.Pool == nil:
		b.about(n, f, "%s takes a Pool, but client %s has no pool", f.Name(), c.Name.Value).
			Notef(c.Name.Pos, "the name of the parameter picks this client").
			Hintf("give the client pool: {} and remove its last handler, or take a loop.Dialer")
	case c.hasSoundPool() && !c.Pool.types().identical(want):
		b.about(n, f, "%s takes a %v, but client %s sends %s and receives %s", f.Name(), want, c.Name.Value, gotype.String(c.Pool.Req), gotype.String(c.Pool.Rep)).
			Hintf("take a %v, or add a stage to the client that converts the messages", c.Pool.types())
	}
	if c == nil || c.Pool == nil {
		return Arg{}
	}
	return Arg{Kind: ArgPool, Client: c}
}

// poolWithTypes returns the only such client, or nil after an error.
func (b *builder) poolWithTypes(n need, f *types.Func, param *types.Var, want poolTypes) *Client {
	var pools, found []*Client
	for _, c := range b.plan.Clients {
		if c.Client.Pool == nil {
			continue
		}
		if !c.hasSoundPool() {
			return nil // it may be the one, and has an error of its own
		}
		pools = append(pools, c)
		if c.Pool.types().identical(want) {
			found = append(found, c)
		}
	}
	switch {
	case len(found) == 1:
		return found[0]
	case len(found) > 1:
		var names []string
		for _, c := range found {
			names = append(names, gotype.Unexported(c.Name.Value))
		}
		d := b.about(n, f, "%s takes %s, but several clients have such a pool, and its name picks none", f.Name(), describeParam(param)).
			Hintf("name the parameter %s", diag.OneOf(names))
		notePools(d, found)
	case len(pools) > 0:
		d := b.about(n, f, "%s takes a %v, but no client has a pool of those types", f.Name(), want).
			Hintf("take one of these, or add an entry to clients: with pool: {}")
		notePools(d, pools)
	default:
		b.about(n, f, "%s takes a Pool, but no client has a pool", f.Name()).
			Hintf("add an entry to clients: with pool: {} and a codec, and no last handler")
	}
	return nil
}

func describeParam(param *types.Var) string {
	if param.Name() == "" {
		return "a Pool"
	}
	return "the Pool " + param.Name()
}

func notePools(d *diag.Diagnostic, clients []*Client) {
	for _, c := range clients {
		d.Notef(c.Name.Pos, "client %s has a %v", c.Name.Value, c.Pool.types())
	}
}

// pooledInstead returns the client with a pool that a Dialer looks meant for, or nil.
func (b *builder) pooledInstead(param *types.Var, out types.Type) *Client {
	if c := b.pickedBy(param); c != nil {
		if c.Pool == nil {
			return nil
		}
		return c
	}
	for _, c := range b.plan.Clients {
		if c.Pool != nil && types.Identical(c.Pool.Req, out) {
			return c
		}
	}
	return nil
}
