package httpplan

import (
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/jsonplan"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/internal/stagerule"
)

// A Place is where in a request a parameter is, and the key of its tag.
type Place string

// The places. A result has only Header.
const (
	Path   Place = "path"
	Query  Place = "query"
	Header Place = "header"
	Cookie Place = "cookie"
	Form   Place = "form"
)

var places = []Place{Path, Query, Header, Cookie, Form}

// A Format is how a value is spelt as text.
type Format int

// The formats.
const (
	String Format = iota + 1
	Bytes
	Bool
	Int
	Uint
	Float
	Duration
	Time
	Text     // by its UnmarshalText, or in a result its MarshalText
	Stringer // by its String, in a result
)

// A Param is a field that is outside the JSON.
type Param struct {
	Place    Place
	Name     string // in that place
	Var      *types.Var
	Selector []*types.Var // the embedded structs that have to be named, and then Var
	Rules    plan.Rules
	Type     *jsonplan.Type // of an input's field, by which its Checks know it

	Elem     types.Type // of one value
	Format   Format     // of one value
	Optional bool       // the field is a pointer
	Repeated bool       // the field is a slice
}

// A declaredField is one of a struct, or of a struct that it embeds.
type declaredField struct {
	*types.Var
	tag  reflect.StructTag
	path []*types.Var // the embedded fields before it
}

// placesOf returns those that a tag names.
func placesOf(tag reflect.StructTag) []Place {
	return slices.DeleteFunc(slices.Clone(places), func(p Place) bool { _, ok := tag.Lookup(string(p)); return !ok })
}

// jsonName is what a tag has before its first comma: "" if it says nothing, and "-" for no member.
func jsonName(tag reflect.StructTag) string {
	name, _, _ := strings.Cut(tag.Get("json"), ",")
	return name
}

// inJSON reports whether a tag asks for a member.
func inJSON(tag reflect.StructTag) bool {
	value, ok := tag.Lookup("json")
	return ok && value != "-"
}

// declaredFields goes into the embedded structs whose fields JSON would promote, or is told to ignore.
func declaredFields(t types.Type, path ...*types.Var) (all []declaredField) {
	elem, _ := gotype.Deref(t)
	s, ok := elem.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	for i := range s.NumFields() {
		f := declaredField{s.Field(i), reflect.StructTag(s.Tag(i)), path}
		all = append(all, f)
		promotes := f.Embedded() && (jsonName(f.tag) == "" || !inJSON(f.tag)) && len(placesOf(f.tag)) == 0
		if promotes && !slices.ContainsFunc(path, func(v *types.Var) bool { return v.Origin() == f.Origin() }) {
			all = append(all, declaredFields(f.Type(), append(slices.Clip(path), f.Var)...)...)
		}
	}
	return all
}

// param plans a field of owner that has a tag for place, or returns nil after an error.
func (at site) param(owner types.Type, f declaredField, place Place, formatOf func(types.Type) Format) *Param {
	p := &Param{Place: place, Name: f.tag.Get(string(place)), Var: f.Var}
	if !at.checkTag(f, p) {
		return nil
	}
	if p.Selector = at.selector(owner, f); p.Selector == nil {
		return nil
	}
	p.Elem, p.Optional = gotype.Deref(f.Type())
	p.Format = formatOf(p.Elem)
	if list, ok := p.Elem.Underlying().(*types.Slice); ok && p.Format == 0 && !p.Optional {
		p.Elem, p.Format, p.Repeated = list.Elem(), formatOf(list.Elem()), true
	}
	return p
}

func (at site) checkTag(f declaredField, p *Param) bool {
	switch name, options, hasOptions := strings.Cut(p.Name, ","); {
	case !f.Exported():
		at.FieldErrorf(at.pos, f.Var, "%s has a %s tag, but is not exported", f.Name(), p.Place).Hintf("export it")
	case p.Place != Path && inJSON(f.tag):
		at.FieldErrorf(at.pos, f.Var, "%s has both a %s and a json tag, but a field is in only one place", f.Name(), p.Place).
			Hintf("to keep it in the JSON, remove the %s tag; to move it to the %[1]s, remove the json tag", p.Place)
	case hasOptions:
		at.FieldErrorf(at.pos, f.Var, "the %s tag of %s has the option %q, but takes only a name", p.Place, f.Name(), options).
			Hintf(`write %s:%q, and put rules in a tag such as loopgen:"required" or loopgen:"default=1"`, p.Place, name)
	case name == "" || name == "-":
		at.FieldErrorf(at.pos, f.Var, "the %s tag of %s has no name", p.Place, f.Name()).Hintf("give it one, or remove the tag")
	case (p.Place == Header || p.Place == Cookie) && !stagerule.IsToken(name):
		at.FieldErrorf(at.pos, f.Var, "%q cannot be the name of a %s", name, p.Place).Hintf("use letters, digits and hyphens")
	default:
		return true
	}
	return false
}

// selector returns the shortest way to f, or nil after an error.
func (at site) selector(owner types.Type, f declaredField) []*types.Var {
	if i := slices.IndexFunc(f.path, isPointer); i >= 0 {
		at.FieldErrorf(at.pos, f.Var, "%s is behind the embedded pointer %s, which may be nil", f.Name(), f.path[i].Name()).
			Hintf("embed %s by value", f.path[i].Name())
		return nil
	}
	if found, index, _ := types.LookupFieldOrMethod(owner, true, nil, f.Name()); found == f.Var && len(index) == len(f.path)+1 {
		return []*types.Var{f.Var}
	}
	if slices.ContainsFunc(f.path, func(v *types.Var) bool { return !at.Output().Sees(v) }) {
		at.FieldErrorf(at.pos, f.Var, "generated code cannot reach %s, as %s has another field of that name", f.Name(), gotype.String(owner)).
			Hintf("rename one of them, or export the embedded type")
		return nil
	}
	return append(slices.Clip(f.path), f.Var)
}

func isPointer(v *types.Var) bool {
	_, pointer := gotype.Deref(v.Type())
	return pointer
}

// checkRepeat refuses the second of two fields with one name in one place.
func (at site) checkRepeat(earlier []*Param, p *Param) {
	i := slices.IndexFunc(earlier, func(q *Param) bool {
		return q.Place == p.Place && (q.Name == p.Name || p.Place == Header && strings.EqualFold(q.Name, p.Name))
	})
	if i >= 0 {
		at.FieldErrorf(at.pos, p.Var, "%s and %s both have the tag %s:%q", earlier[i].Var.Name(), p.Var.Name(), p.Place, p.Name).
			Hintf("remove one of them; a slice takes repeats")
	}
}

var (
	unmarshalsText = shape.Shape{Name: "UnmarshalText", Params: []shape.Slot{shape.Exactly(gotype.Bytes)}, Results: onlyError}
	marshalsText   = shape.Shape{Name: "MarshalText", Results: []shape.Slot{shape.Exactly(gotype.Bytes), shape.Error}}
	hasString      = shape.Shape{Name: "String", Results: []shape.Slot{shape.Exactly(types.Typ[types.String])}}
)

// has reports whether a variable of type t has the method. A pointer or an interface may be nil.
func has(t types.Type, s shape.Shape) bool {
	if _, pointer := t.Underlying().(*types.Pointer); pointer || types.IsInterface(t) {
		return false
	}
	f := gotype.Method(t, s.Name)
	return f != nil && s.Fits(f)
}

// formatBy returns 0 if t has no format, even with the method.
func formatBy(t types.Type, text shape.Shape) Format {
	switch {
	case gotype.Is(t, "time", "Duration"):
		return Duration
	case gotype.Is(t, "time", "Time"):
		return Time
	case has(t, text):
		return Text
	case types.Identical(t.Underlying(), gotype.Bytes):
		return Bytes
	}
	basic, ok := t.Underlying().(*types.Basic)
	if !ok || basic.Kind() == types.Uintptr {
		return 0
	}
	switch info := basic.Info(); {
	case info&types.IsString != 0:
		return String
	case info&types.IsBoolean != 0:
		return Bool
	case info&types.IsUnsigned != 0:
		return Uint
	case info&types.IsInteger != 0:
		return Int
	case info&types.IsFloat != 0:
		return Float
	}
	return 0
}
