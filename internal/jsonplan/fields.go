package jsonplan

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/loopgen/loopgen/internal/gotype"
)

// A Field is a member of an object: a field of the struct, or of one that it embeds.
type Field struct {
	Name string // in JSON
	Var  *types.Var
	Tag  reflect.StructTag
	Type *Type
	// Selector leads to the field: the embedded fields that have to be named, and then
	// Var. It is nil if generated code cannot get there.
	Selector []*types.Var
	Indirect bool // it is behind an embedded pointer, and left out while that is nil

	OmitEmpty, OmitZero bool
	Quoted              bool // the option "string" applies

	path   []*types.Var // every field on the way
	index  []int        // and their positions
	tagged bool         // the tag gives the name
}

func (p *Planner) planFields(t *Type, fields []*Field) {
	t.Fields = fields
	for _, f := range fields {
		f.Type, f.Selector = p.Of(f.Var.Type()), selector(t.Go, f)
		f.Indirect = slices.ContainsFunc(f.path[:len(f.path)-1], isPointer)
		if f.Selector == nil {
			t.Delegated = "generated code cannot reach its field " + f.Var.Name() + ", for an embedded type that is not exported"
		}
	}
}

func isPointer(v *types.Var) bool {
	_, pointer := gotype.Deref(v.Type())
	return pointer
}

// selector gets past an unexported embedded struct where Go promotes the next field.
func selector(t types.Type, f *Field) (steps []*types.Var) {
	from := 0
	for i, v := range f.path {
		if !v.Exported() {
			if isPointer(v) || v == f.Var {
				return nil
			}
			continue
		}
		if found, index, _ := types.LookupFieldOrMethod(t, true, nil, v.Name()); !isField(found) || !slices.Equal(index, f.index[from:i+1]) {
			return nil
		}
		steps, t, from = append(steps, v), v.Type(), i+1
	}
	return steps
}

func isField(obj types.Object) bool {
	_, ok := obj.(*types.Var)
	return ok
}

// An embedding is a struct whose fields are promoted.
type embedding struct {
	typ   types.Type
	at    Field // only the path and the index
	twice bool  // it is embedded more than once at this depth
}

// members lists the fields of a struct that have a name to themselves. The shallowest
// field takes a name, or among several the only one with a tag; a tie hides them all.
func members(t types.Type, omit func(reflect.StructTag) bool) (fields []*Field) {
	var seen typeutil.Map
	taken := map[string]bool{}
	for level := []*embedding{{typ: t}}; len(level) > 0; {
		var next []*embedding
		rivals := map[string][]*Field{}
		for _, e := range level {
			if seen.Set(e.typ, true) != nil {
				continue
			}
			for _, f := range declared(e, omit) {
				switch elem, _ := gotype.Deref(f.Var.Type()); {
				case f.Var.Embedded() && !f.tagged && isStruct(elem):
					next = embed(next, elem, f)
				case taken[f.Name]:
				case e.twice:
					rivals[f.Name] = append(rivals[f.Name], f, f)
				default:
					rivals[f.Name] = append(rivals[f.Name], f)
				}
			}
		}
		for name, all := range rivals {
			taken[name] = true
			if slices.ContainsFunc(all, func(f *Field) bool { return f.tagged }) {
				all = slices.DeleteFunc(all, func(f *Field) bool { return !f.tagged })
			}
			if len(all) == 1 {
				fields = append(fields, all[0])
			}
		}
		level = next
	}
	slices.SortFunc(fields, func(a, b *Field) int { return slices.Compare(a.index, b.index) })
	return fields
}

func embed(level []*embedding, t types.Type, at *Field) []*embedding {
	if i := slices.IndexFunc(level, func(e *embedding) bool { return types.Identical(e.typ, t) }); i >= 0 {
		level[i].twice = true
		return level
	}
	return append(level, &embedding{typ: t, at: *at})
}

func isStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok
}

// declared lists the fields of e itself that JSON can see.
func declared(e *embedding, omit func(reflect.StructTag) bool) (fields []*Field) {
	s := e.typ.Underlying().(*types.Struct)
	for i := range s.NumFields() {
		v, tag := s.Field(i), reflect.StructTag(s.Tag(i))
		elem, _ := gotype.Deref(v.Type())
		if visible := v.Exported() || v.Embedded() && isStruct(elem); !visible || tag.Get("json") == "-" || omit(tag) {
			continue
		}
		options := strings.Split(tag.Get("json"), ",")
		name, options := options[0], options[1:]
		if strings.ContainsFunc(name, notInName) {
			name = ""
		}
		basic, isBasic := elem.Underlying().(*types.Basic)
		fields = append(fields, &Field{
			Name: cmp.Or(name, v.Name()), Var: v, Tag: tag, tagged: name != "",
			OmitEmpty: slices.Contains(options, "omitempty"),
			OmitZero:  slices.Contains(options, "omitzero"),
			Quoted:    slices.Contains(options, "string") && isBasic && basicKind(basic) != Other,
			path:      append(slices.Clone(e.at.path), v),
			index:     append(slices.Clone(e.at.index), i),
		})
	}
	return fields
}

// notInName is true of what makes encoding/json ignore the name in a tag.
func notInName(c rune) bool {
	if ' ' <= c && c <= '~' {
		return strings.ContainsRune("\"'`\\", c)
	}
	return !unicode.IsLetter(c) && !unicode.IsDigit(c)
}
