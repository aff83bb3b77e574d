// Package jsonplan says how encoding/json would read and write a Go type, so that
// templates can write code that does the same, and a schema can describe it.
package jsonplan

import (
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/loopgen/loopgen/internal/gotype"
)

// A Kind is what a type is in JSON, apart from its methods.
type Kind int

// The kinds.
const (
	Other Kind = iota // an interface with a name or methods, or what JSON cannot hold
	Any
	Bool
	Int
	Uint
	Float
	String
	Number // json.Number
	Time   // time.Time
	Bytes  // a string in base64
	Pointer
	Slice
	Array
	Map
	Struct
)

// A Method is how a type is read or written.
type Method int

// The methods.
const (
	ByKind Method = iota
	ByJSON        // MarshalJSON or UnmarshalJSON
	ByText        // MarshalText or UnmarshalText
)

// A Type is the plan of a Go type. Plans form a graph, in which a struct or a named
// type is one node, so every cycle passes through one that is Recursive.
type Type struct {
	Go            types.Type
	Kind          Kind
	Reads, Writes Method   // of a variable, which has the methods of its pointer
	Elem          *Type    // of a Pointer, a Slice, an Array or a Map
	Key           *Key     // of a Map
	Fields        []*Field // of a Struct, in the order that they are written

	// Delegated says why encoding/json is left to do what is ByKind, if it is. The
	// rest of the plan still describes the type.
	Delegated string
	// Function is set if the type's code is a function. That of any other is written
	// where it is used, and so has no need to name the type.
	Function  bool
	Recursive bool

	planning bool
	weight   int // of the code at each use
}

// A Key is that of a map.
type Key struct {
	Kind          Kind // String, Int, Uint or Other
	Reads, Writes Method
}

// Nullable reports whether a nil value is written as null.
func (t *Type) Nullable() bool { return t.Writes == ByKind && t.Nilable() }

// Nilable reports whether nil is a value of the type, and JSON can hold its others.
func (t *Type) Nilable() bool {
	return types.IsInterface(t.Go) || slices.Contains([]Kind{Bytes, Pointer, Slice, Map}, t.Kind)
}

// Output is the package that the code is for.
type Output interface{ CanName(types.Type) bool }

// A Planner plans each type once.
type Planner struct {
	output                 Output
	types, bodies, results typeutil.Map
}

// New returns a Planner of code in output.
func New(output Output) *Planner { return &Planner{output: output} }

// Body is Of for the input of a route, without the fields that come from elsewhere.
func (p *Planner) Body(t types.Type) *Type { return p.without(&p.bodies, t, parameterTags...) }

var parameterTags = []string{"path", "query", "header", "cookie", "form"}

// Result is Of for the result of a route, without the fields that are headers.
func (p *Planner) Result(t types.Type) *Type { return p.without(&p.results, t, "header") }

// without plans a struct, or a pointer to one, as if the fields with any of the tags
// had `json:"-"`. Where the same struct is nested, it has them all.
func (p *Planner) without(planned *typeutil.Map, t types.Type, tags ...string) *Type {
	if known, ok := planned.At(t).(*Type); ok {
		return known
	}
	if elem, ok := gotype.Deref(t); ok {
		return &Type{Go: t, Kind: Pointer, Elem: p.without(planned, elem, tags...)}
	}
	if _, ok := t.Underlying().(*types.Struct); !ok {
		return p.Of(t)
	}
	omits := false
	fields := members(t, func(tag reflect.StructTag) bool {
		tagged := slices.ContainsFunc(tags, func(key string) bool { _, ok := tag.Lookup(key); return ok })
		omits = omits || tagged
		return tagged
	})
	if !omits {
		return p.Of(t)
	}
	root := newType(t)
	root.Kind = Struct
	p.planFields(root, fields)
	p.place(root)
	planned.Set(t, root)
	return root
}

// Of returns the plan of t.
func (p *Planner) Of(t types.Type) *Type {
	t = types.Unalias(t)
	if known, ok := p.types.At(t).(*Type); ok {
		known.Recursive = known.Recursive || known.planning
		return known
	}
	planned := newType(t)
	switch t.(type) {
	case *types.Named, *types.Struct:
		p.types.Set(t, planned)
	}
	planned.planning = true
	p.planKind(planned)
	planned.planning = false
	p.place(planned)
	return planned
}

func newType(t types.Type) *Type {
	pointer := types.NewPointer(t)
	return &Type{Go: t, Reads: readBy(pointer), Writes: writtenBy(pointer)}
}

func (p *Planner) planKind(t *Type) {
	switch {
	case gotype.Is(t.Go, "time", "Time"):
		t.Kind, t.Reads, t.Writes = Time, ByKind, ByKind
		return
	case gotype.Is(t.Go, "encoding/json", "Number"):
		t.Kind = Number
		return
	}
	_, named := t.Go.(*types.Named)
	switch u := t.Go.Underlying().(type) {
	case *types.Basic:
		t.Kind = basicKind(u)
	case *types.Interface:
		if !named && u.Empty() {
			t.Kind = Any
		}
	case *types.Pointer:
		t.Kind, t.Elem = Pointer, p.Of(u.Elem())
		if named {
			t.Delegated = "it is a named pointer"
		}
	case *types.Slice:
		p.planSlice(t, p.Of(u.Elem()))
	case *types.Array:
		t.Kind, t.Elem = Array, p.Of(u.Elem())
	case *types.Map:
		t.Kind, t.Elem = Map, p.Of(u.Elem())
		planKey(t, u.Key())
	case *types.Struct:
		t.Kind = Struct
		p.planFields(t, members(t.Go, func(reflect.StructTag) bool { return false }))
	}
	if t.Kind == Other {
		t.Delegated = "its kind is not known, or not one of JSON's"
	}
}

func basicKind(t *types.Basic) Kind {
	switch info := t.Info(); {
	case info&types.IsBoolean != 0:
		return Bool
	case info&types.IsUnsigned != 0:
		return Uint
	case info&types.IsInteger != 0:
		return Int
	case info&types.IsFloat != 0:
		return Float
	case info&types.IsString != 0:
		return String
	}
	return Other
}

func (p *Planner) planSlice(t, elem *Type) {
	t.Kind, t.Elem = Slice, elem
	byteType := types.Typ[types.Byte]
	if !types.Identical(elem.Go.Underlying(), byteType) {
		return
	}
	if elem.Writes == ByKind {
		t.Kind = Bytes
	}
	if !types.Identical(elem.Go, byteType) {
		t.Delegated = "its elements are a named kind of byte"
	}
}

func planKey(t *Type, key types.Type) {
	k := &Key{}
	t.Key = k
	if basic, ok := key.Underlying().(*types.Basic); ok && basic.Info()&(types.IsInteger|types.IsString) != 0 {
		k.Kind = basicKind(basic)
	}
	if pointer := types.NewPointer(key); types.Implements(pointer, textUnmarshaler) {
		k.Reads = readBy(pointer)
	}
	if k.Kind != String && types.Implements(key, textMarshaler) {
		k.Writes = ByText
	}
	if k.Reads == ByJSON || k.Kind == Other && (k.Reads == ByKind || k.Writes == ByKind) {
		t.Delegated = "its keys are not plainly strings, integers or text"
	}
}

// maxWeight bounds the code of a type that has no function, which would otherwise
// double with each level that uses the next one twice.
const maxWeight = 256

// place decides where the code of t goes, once its parts are planned.
func (p *Planner) place(t *Type) {
	t.weight = 1
	if t.Kind != Struct && !t.Recursive && t.Elem == nil || t.Delegated != "" {
		return
	}
	if (t.Kind == Struct || t.Recursive) && p.output.CanName(t.Go) {
		t.Function = true
		return
	}
	weight := 1
	if t.Elem != nil {
		weight += t.Elem.weight
	}
	for _, f := range t.Fields {
		weight += f.Type.weight
	}
	switch {
	case t.Recursive:
		t.Delegated = "it is recursive, and generated code cannot name it"
	case t.Kind == Struct && weight > maxWeight:
		t.Delegated = "it is large, and generated code cannot name it"
	default:
		t.weight = weight
	}
}
