package plan

import (
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// A withKeys is a with: while a constructor's parameters take their entries from it.
// What they leave is for the fields.
type withKeys struct {
	entries []spec.Entry
	fields  []field
}

func namedAs(name string) func(spec.Entry) bool {
	return func(e spec.Entry) bool { return spec.Fold(name) != "" && spec.Fold(e.Key.Value) == spec.Fold(name) }
}

// plainArgument fills a parameter whose type means nothing to the generator: from the
// key of its name, unless a field has that name too, or else from Config.
func (b *builder) plainArgument(n need, f *types.Func, param *types.Var, with *withKeys) Arg {
	matches := namedAs(param.Name())
	i := slices.IndexFunc(with.entries, matches)
	if i < 0 || isLogger(param) {
		return b.configArgument(n, f, param)
	}
	e := with.entries[i]
	if j := slices.IndexFunc(with.fields, func(f field) bool { return namedAs(f.Name())(e) }); j >= 0 {
		arg := b.configArgument(n, f, param)
		arg.Rival = with.fields[j].Var
		return arg
	}
	for _, again := range with.entries[i+1:] {
		if matches(again) {
			b.errs.Errorf(again.Key.Pos, "%s is set twice", param.Name()).Notef(e.Key.Pos, "it is first set here").Hintf("remove one of them")
		}
	}
	with.entries = slices.DeleteFunc(slices.Clone(with.entries), matches)
	if !b.settable(param.Type()) {
		b.errs.Errorf(e.Value.Pos, "a spec cannot give a value of type %s", gotype.String(param.Type())).
			Hintf("have %s take a string and parse it; or remove the key, and set Config.%s", f.Name(), gotype.Exported(param.Name()))
		return Arg{}
	}
	b.checkTags(e.Key.Pos, param.Type())
	value, ok := b.literal(e.Value, param.Type())
	if !ok {
		return Arg{}
	}
	return Arg{Kind: ArgValue, Field: param.Name(), Value: value}
}

// isLogger reports whether param is given Config.Logger.
func isLogger(param *types.Var) bool {
	elem, pointer := gotype.Deref(param.Type())
	return gotype.Exported(param.Name()) == "Logger" && pointer && gotype.Is(elem, "log/slog", "Logger")
}

// withoutParameters returns the entries that cannot be meant for a parameter of f, which may be nil.
func withoutParameters(entries []spec.Entry, f *types.Func, fields []field) []spec.Entry {
	if f == nil {
		return entries
	}
	params := slices.Collect(f.Signature().Params().Variables())
	return slices.DeleteFunc(slices.Clone(entries), func(e spec.Entry) bool {
		return slices.ContainsFunc(params, func(p *types.Var) bool { return namedAs(p.Name())(e) }) &&
			!slices.ContainsFunc(fields, func(f field) bool { return namedAs(f.Name())(e) })
	})
}
