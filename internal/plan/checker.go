package plan

import (
	"go/token"
	"go/types"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A Checker applies Build's rules to one type at a time, for code that is not yet
// whole. It can be told of declarations that are still to be written.
type Checker struct {
	Spec   *spec.Spec
	Output Output
	Source Source
	Errors *diag.List

	b *builder
}

// assumptions are the declarations that a Checker has been told of.
type assumptions struct {
	types   map[string]*types.Named // by import path and name
	methods map[*types.TypeName][]*types.Func
}

// NewChecker loads the types that s names. Its methods report mistakes to errs.
func NewChecker(s *spec.Spec, paths Paths, planners []Planner, errs *diag.List) (*Checker, error) {
	b, err := newBuilder(s, paths, planners, errs)
	if err != nil {
		return nil, err
	}
	b.assumed = assumptions{map[string]*types.Named{}, map[*types.TypeName][]*types.Func{}}
	return &Checker{Spec: s, Output: b.output, Source: b.plan.Source, Errors: errs, b: b}, nil
}

// AssumeType has later calls find t, whose package need not exist.
func (c *Checker) AssumeType(t *types.Named) {
	c.b.assumed.types[t.Obj().Pkg().Path()+"."+t.Obj().Name()] = t
}

// AssumeMethod has later calls find f among the methods of owner.
func (c *Checker) AssumeMethod(owner *types.TypeName, f *types.Func) {
	c.b.assumed.methods[owner] = append(c.b.assumed.methods[owner], f)
}

func (b *builder) assumedType(ref spec.TypeRef) *types.Named {
	path, _ := b.Resolve(ref.Package) // reported with the package
	return b.assumed.types[path+"."+ref.Name]
}

// Value returns one of the type that ref names, or nil after an error.
func (c *Checker) Value(ref spec.TypeRef) *Value {
	t := c.b.lookup(ref)
	if t == nil {
		return nil
	}
	return new(c.b.valueOf(ref, t))
}

// NamesFunc reports whether ref names a function, and so no type.
func (c *Checker) NamesFunc(ref spec.TypeRef) bool { return c.b.lookupFunc(ref) != nil }

// Draft returns the handler that follows those before it, or nil after an error.
// Call its Read or its CheckPresent before asking for the next.
func (c *Checker) Draft(entry spec.Handler, before []*Draft, last bool) *Draft {
	return c.b.newDraft(entry, before, last)
}

// PoolEnd returns the last handler that a client's pool gives its pipeline, and the
// types that a constructor takes the pool for, which are nil if none does.
func (c *Checker) PoolEnd(client spec.Client) (last spec.Handler, req, rep types.Type) {
	asked := c.b.askedOf(client)
	return poolHandler(client.Pool), asked.req, asked.rep
}

// CheckInPool reports whether d can come before that handler, with an error if not.
func (c *Checker) CheckInPool(d *Draft) bool { return d.checkNotLast() }

// CheckName reports an error if generated code could not use a name of pkg.
func (c *Checker) CheckName(pos token.Position, pkg *types.Package, name string) {
	c.b.checkName(pos, pkg, name)
}

// CheckNearMisses reports the methods of t that look meant for one of the shapes.
func (c *Checker) CheckNearMisses(pos token.Position, t *types.Named, shapes ...shape.Shape) {
	c.b.methodsOf(t, gotype.String(t), pos).checkNearMisses(shapes, nil)
}
