package stub

import (
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// declareSettings gives each new type the fields that its with: sets.
func (f *finder) declareSettings() {
	entries := map[*types.Named][]spec.Entry{}
	note := func(ref *spec.TypeRef, with []spec.Entry) {
		if ref == nil || len(with) == 0 {
			return
		}
		if t := f.typeOf(*ref); t != nil && f.isNew(t) {
			entries[t] = append(entries[t], with...)
		}
	}
	for _, h := range plan.Entries(f.Spec) {
		note(h.Type, h.With)
	}
	for _, state := range f.Spec.State {
		note(&state.Type, state.With)
	}
	for t, with := range entries {
		for _, field := range guessFields(with) {
			name := field.Name()
			if !f.canAdd(t, name) { // a method has that name; keys match without regard to underscores
				name += "_"
			}
			addField(t, name, field.Type())
		}
		f.newTypes[t.Obj()].guess = "the types of its fields follow from the values in with:"
	}
}

// guessFields returns a field for each key, which fits all its values.
func guessFields(entries []spec.Entry) (fields []*types.Var) {
	values := map[string][]spec.Value{}
	var keys []string
	for _, e := range entries {
		folded := spec.Fold(e.Key.Value)
		if values[folded] == nil && isFieldKey(e) {
			keys = append(keys, e.Key.Value)
		}
		values[folded] = append(values[folded], e.Value)
	}
	for _, key := range keys {
		fields = append(fields, types.NewField(token.NoPos, nil, gotype.Exported(key), guessType(values[spec.Fold(key)]), false))
	}
	return fields
}

// isFieldKey reports whether some field's name would match e's key.
func isFieldKey(e spec.Entry) bool {
	return spec.Fold(gotype.Exported(e.Key.Value)) == spec.Fold(e.Key.Value)
}

// guessType returns the narrowest type that can hold each of values.
func guessType(values []spec.Value) types.Type {
	values = slices.DeleteFunc(slices.Clone(values), func(v spec.Value) bool { return v.Variable.Unknown() })
	var items []spec.Value
	var entries []spec.Entry
	for _, v := range values {
		items, entries = append(items, v.Items...), append(entries, v.Entries...)
	}
	switch {
	case slices.ContainsFunc(values, func(v spec.Value) bool { return v.Kind == spec.List }):
		return types.NewSlice(guessType(items))
	case slices.ContainsFunc(values, func(v spec.Value) bool { return v.Kind == spec.Mapping }):
		if len(entries) > 0 && !slices.ContainsFunc(entries, func(e spec.Entry) bool { return !isFieldKey(e) }) {
			return types.NewStruct(guessFields(entries), nil)
		}
		for _, e := range entries {
			items = append(items, e.Value)
		}
		return types.NewMap(types.Typ[types.String], guessType(items))
	case allRead(values, spec.Value.Duration) && slices.ContainsFunc(values, func(v spec.Value) bool { return strings.ContainsFunc(v.Text, unicode.IsLetter) }):
		return placeholder("time", "Duration") // first, as 5m is a size too
	case allRead(values, spec.Value.Int):
		return types.Typ[types.Int]
	case allRead(values, spec.Value.Float):
		return types.Typ[types.Float64]
	case allRead(values, spec.Value.Bool):
		return types.Typ[types.Bool]
	}
	return types.Typ[types.String]
}

// allRead reports whether there are values, and read accepts each, unquoted.
func allRead[T any](values []spec.Value, read func(spec.Value) (T, error)) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(v spec.Value) bool {
		_, err := read(v)
		return err != nil || v.Quoted()
	})
}
