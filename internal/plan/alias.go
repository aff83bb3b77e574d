package plan

import (
	"go/types"

	"github.com/loopgen/loopgen/spec"
)

// A declared type is a defined type or an alias.
type declared interface {
	types.Type
	Obj() *types.TypeName
	TypeParams() *types.TypeParamList
	TypeArgs() *types.TypeList
}

// valueOf returns a value of t, which is what ref stands for.
func (p *program) valueOf(ref spec.TypeRef, t *types.Named) Value {
	v := Value{Type: t}
	if name := p.typeName(ref); name != nil {
		v.as, _ = name.Type().(declared)
	}
	return v
}

// declared returns v's type as the spec names it.
func (v *Value) declared() declared {
	if v.as != nil {
		return v.as
	}
	return v.Type
}

// Generic reports whether v's type still lacks its type arguments.
func (v *Value) Generic() bool {
	t := v.declared()
	return t.TypeParams().Len() > t.TypeArgs().Len()
}

// TypeParams returns those of v's type, as the spec names it.
func (v *Value) TypeParams() *types.TypeParamList { return v.declared().TypeParams() }

func (v *Value) label() string {
	name := v.Name()
	return name.Pkg().Name() + "." + name.Name()
}

// Name returns that of v's type, as the spec has it.
func (v *Value) Name() *types.TypeName { return v.declared().Obj() }

// NamesOf lists t, and then each name that it is an alias of.
func NamesOf(t *types.TypeName) (all []*types.TypeName) {
	if as, ok := t.Type().(declared); ok {
		for _, name := range (&Value{as: as}).names() {
			if name.Obj().Pkg() != nil {
				all = append(all, name.Obj())
			}
		}
	}
	return all
}

// names lists the names of v's type, from the spec's through each alias to its own.
func (v *Value) names() (all []declared) {
	for t := v.declared(); t != nil; {
		all = append(all, t)
		alias, ok := t.(*types.Alias)
		if !ok {
			break
		}
		next := alias.Rhs()
		if pointer, ok := next.(*types.Pointer); ok {
			next = pointer.Elem()
		}
		t, _ = next.(declared)
	}
	return all
}
