package templates

import (
	"go/types"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/jsonplan"
)

// jsonCode is the JSON of a file.
type jsonCode struct {
	planner *jsonplan.Planner
	readers map[jsonReaderKey]string
	keys    map[*jsonplan.Type]string
	writers map[*jsonplan.Type]string
	pending []func() // each declares a function that the code calls

	watched   []types.Type // that New checks
	isWatched typeutil.Map
	check     *jen.Statement
}

// A type has a second reader if it is also read with rules.
type jsonReaderKey struct {
	*jsonplan.Type
	ruled bool
}

// A jsonAbsence is what becomes of a member that is absent or null.
type jsonAbsence struct {
	Required bool
	Default  jen.Code
}

// jsonRules gives each field the same answer every time.
type jsonRules func(*jsonplan.Field) jsonAbsence

func (f *file) jsonGen(name string) *jen.Statement { return f.part("jsongen", name) }

// jsonPlanner returns the one that all the file's code shares.
func (f *file) jsonPlanner() *jsonplan.Planner {
	if f.json.planner == nil {
		f.json.planner = jsonplan.New(&f.plan.Output)
		f.json.readers, f.json.keys, f.json.writers = map[jsonReaderKey]string{}, map[*jsonplan.Type]string{}, map[*jsonplan.Type]string{}
	}
	return f.json.planner
}

// readJSON reads from the *jsongen.Reader r into the variable v. The rules may be nil.
func (f *file) readJSON(t *jsonplan.Type, r, v jen.Code, rules jsonRules) jen.Code {
	f.watchRoot(t)
	return statements(jsonReader{file: f, r: r, receiver: jen.Parens(r), rules: rules}.by(t.Reads, t, place{code: v}))
}

// writeJSON writes the variable v to the *jsongen.Writer w.
func (f *file) writeJSON(t *jsonplan.Type, w, v jen.Code) jen.Code {
	f.watchRoot(t)
	return statements(jsonWriter{file: f, w: w}.value(t, prefix{}, place{code: v}))
}

// jsonFunctions declares the functions that the code calls, and those that they do.
func (f *file) jsonFunctions() {
	for i := 0; i < len(f.json.pending); i++ {
		f.json.pending[i]()
	}
	f.declareJSONTypes()
}

// jsonName claims a name for a function or a variable that belongs to t.
func (f *file) jsonName(verb string, t *jsonplan.Type) string {
	name := "Struct"
	if named, ok := types.Unalias(t.Go).(*types.Named); ok {
		name = named.Obj().Name()
	}
	return f.global.Claim(verb + gotype.Exported(name) + "JSON")
}

func statements(list []jen.Code) jen.Code { return jen.Custom(jen.Options{Separator: "\n"}, list...) }

// A place is a variable in generated code, or what a pointer points to.
type place struct {
	code    jen.Code
	pointer bool
}

func (p place) address() jen.Code { return address(jen.Add(p.code), p.pointer) }

func (p place) value() *jen.Statement {
	if p.pointer {
		return jen.Op("*").Add(p.code)
	}
	return jen.Add(p.code)
}

// operand is the value, ready for a suffix.
func (p place) operand() *jen.Statement {
	if p.pointer {
		return jen.Parens(p.value())
	}
	return p.value()
}

func (p place) index(i jen.Code) place { return place{code: p.operand().Index(i)} }

func (p place) pointee() place { return place{code: p.operand(), pointer: true} }

// field follows the selector, and returns too the embedded pointers on the way.
func (p place) field(selector []*types.Var) (field place, pointers []place) {
	for i, v := range selector {
		p = place{code: jen.Add(p.code).Dot(v.Name())}
		if _, pointer := gotype.Deref(v.Type()); pointer && i < len(selector)-1 {
			pointers = append(pointers, p)
		}
	}
	return p, pointers
}

// nested is the local variable of a block that is inside depth others.
func (f *file) nested(name string, depth int) *jen.Statement {
	if depth > 0 {
		name += strconv.Itoa(depth + 1)
	}
	return f.v(name)
}

// quoted is a string's literal, in backquotes if that is easier to read.
func quoted(text string) jen.Code {
	if strings.Contains(text, `"`) && strconv.CanBackquote(text) {
		return jen.Op("`" + text + "`")
	}
	return jen.Lit(text)
}
