package plan

import (
	"go/types"
	"maps"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
)

// Spell returns a type that is identical to t, in names that the output can use:
// an exported alias for an internal type, and the type for an unexported alias.
func (o *Output) Spell(t types.Type) types.Type {
	spelt, _ := o.spell(t)
	return spelt
}

// CanName reports whether Spell finds names for all of t.
func (o *Output) CanName(t types.Type) bool {
	_, obstacle := o.spell(t)
	return obstacle == nil
}

// spell is Spell, and also returns a name that it has found no way around, if any.
func (o *Output) spell(t types.Type) (types.Type, types.Object) {
	s := &speller{Output: o}
	return s.typ(t), s.obstacle
}

// findAliases lists those of the loaded packages, and of what they import.
func (p *program) findAliases() (aliases []*types.Alias) {
	seen := map[*types.Package]bool{}
	add := func(pkg *types.Package) {
		if seen[pkg] || pkg.Path() != p.output.Path && p.importChain(pkg.Path(), p.output.Path) != nil {
			return
		}
		seen[pkg] = true
		for _, name := range pkg.Scope().Names() {
			obj := pkg.Scope().Lookup(name)
			alias, ok := obj.Type().(*types.Alias)
			if why, _ := p.output.hides(pkg, name); ok && alias.Obj() == obj && why == "" {
				aliases = append(aliases, alias)
			}
		}
	}
	paths := slices.Sorted(maps.Keys(p.packages))
	for _, path := range paths {
		add(p.packages[path].Types)
	}
	for _, path := range paths {
		for _, imported := range p.packages[path].Types.Imports() {
			add(imported)
		}
	}
	return aliases
}

// A speller rebuilds one type.
type speller struct {
	*Output
	obstacle types.Object // the first
}

func (s *speller) typ(t types.Type) types.Type {
	direct := &speller{Output: s.Output}
	spelt := direct.parts(t)
	if direct.obstacle == nil {
		return spelt
	}
	if alias, ok := t.(*types.Alias); ok {
		if spelt, obstacle := s.spell(alias.Rhs()); obstacle == nil {
			return spelt
		}
	}
	if alias := s.aliasOf(t); alias != nil {
		return alias
	}
	if s.obstacle == nil {
		s.obstacle = direct.obstacle
	}
	return t
}

// aliasOf returns an alias that stands for t, or nil.
func (s *speller) aliasOf(t types.Type) types.Type {
	for _, alias := range s.aliases {
		var candidate types.Type = alias
		if n := alias.TypeParams().Len(); n > 0 {
			args := make([]types.Type, n)
			gotype.Unify(alias.Rhs(), t, args)
			// An alias such as Same[T] = T would lead back to t.
			if slices.ContainsFunc(args, func(arg types.Type) bool { return arg == nil || types.Identical(arg, t) }) {
				continue
			}
			candidate, _ = types.Instantiate(nil, alias, args, true) // nil on failure
		}
		if candidate == nil || !types.Identical(candidate, t) {
			continue
		}
		direct := &speller{Output: s.Output}
		if spelt := direct.parts(candidate); direct.obstacle == nil {
			return spelt
		}
	}
	return nil
}

// parts spells what t is made of.
func (s *speller) parts(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.Basic:
		if obj := types.Universe.Lookup(t.Name()); obj != nil {
			s.need(obj)
		}
	case declared:
		s.need(t.Obj())
		return s.instance(t)
	case *types.Pointer:
		return types.NewPointer(s.typ(t.Elem()))
	case *types.Slice:
		return types.NewSlice(s.typ(t.Elem()))
	case *types.Array:
		return types.NewArray(s.typ(t.Elem()), t.Len())
	case *types.Chan:
		return types.NewChan(t.Dir(), s.typ(t.Elem()))
	case *types.Map:
		return types.NewMap(s.typ(t.Key()), s.typ(t.Elem()))
	case *types.Signature:
		return s.signature(t)
	case *types.Struct:
		return s.structure(t)
	case *types.Interface:
		return s.methods(t)
	}
	return t
}

// need notes obj as the obstacle, if the output cannot name it.
func (s *speller) need(obj types.Object) {
	hidden := slices.Contains(s.Declared, obj.Name()) // if it is predeclared
	if obj.Pkg() != nil {
		why, _ := s.hides(obj.Pkg(), obj.Name())
		hidden = why != ""
	}
	if hidden && s.obstacle == nil {
		s.obstacle = obj
	}
}

// needMember is need for a field or a method, which takes no import.
func (s *speller) needMember(obj types.Object) {
	if !obj.Exported() {
		s.need(obj)
	}
}

func (s *speller) instance(t declared) types.Type {
	var args []types.Type
	for arg := range t.TypeArgs().Types() {
		args = append(args, s.typ(arg))
	}
	if len(args) == 0 {
		return t
	}
	instance, _ := types.Instantiate(nil, t.Obj().Type(), args, false) // it fails only in validation
	return instance
}

func (s *speller) signature(t *types.Signature) *types.Signature {
	tuple := func(of *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range of.Variables() {
			vars = append(vars, types.NewParam(v.Pos(), v.Pkg(), v.Name(), s.typ(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, tuple(t.Params()), tuple(t.Results()), t.Variadic())
}

func (s *speller) structure(t *types.Struct) types.Type {
	var fields []*types.Var
	var tags []string
	for i := range t.NumFields() {
		f := t.Field(i)
		s.needMember(f)
		spell := s.typ
		if f.Embedded() { // another name for its type would rename the field
			spell = s.parts
		}
		fields = append(fields, types.NewField(f.Pos(), f.Pkg(), f.Name(), spell(f.Type()), f.Embedded()))
		tags = append(tags, t.Tag(i))
	}
	return types.NewStruct(fields, tags)
}

func (s *speller) methods(t *types.Interface) types.Type {
	var methods []*types.Func
	for f := range t.ExplicitMethods() {
		s.needMember(f)
		methods = append(methods, types.NewFunc(f.Pos(), f.Pkg(), f.Name(), s.signature(f.Signature())))
	}
	var embedded []types.Type
	for e := range t.EmbeddedTypes() {
		embedded = append(embedded, s.typ(e))
	}
	return types.NewInterfaceType(methods, embedded).Complete()
}
