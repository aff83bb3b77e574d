package templates

import (
	"encoding/json"
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/jsonplan"
)

// A jsonWriter writes the statements that write values.
type jsonWriter struct {
	*file
	w     jen.Code // a *jsongen.Writer
	depth int      // of the containers around them
}

// A prefix is the text that goes before a value, or a variable that has it.
type prefix struct {
	text     string
	variable jen.Code
}

func (p prefix) code() jen.Code {
	if p.variable != nil {
		return p.variable
	}
	return quoted(p.text)
}

func (j jsonWriter) call(method string, args ...jen.Code) *jen.Statement {
	return jen.Add(j.w).Dot(method).Call(args...)
}

func (j jsonWriter) inner() jsonWriter {
	j.depth++
	return j
}

func (j jsonWriter) value(t *jsonplan.Type, before prefix, v place) []jen.Code {
	switch {
	case t.Writes == jsonplan.ByText:
		return []jen.Code{j.call("Text", before.code(), v.address())}
	case t.Writes == jsonplan.ByJSON, t.Delegated != "":
		return []jen.Code{j.call("Other", before.code(), v.address())}
	case t.Function:
		return []jen.Code{jen.Id(j.function(t)).Call(j.w, before.code(), v.address())}
	}
	return j.byKind(t, before, v)
}

// function returns the name of t's writer, which jsonFunctions then writes.
func (j jsonWriter) function(t *jsonplan.Type) string {
	if name, ok := j.json.writers[t]; ok {
		return name
	}
	name := j.jsonName("write", t)
	j.json.writers[t] = name
	j.watch(t.Go)
	j.json.pending = append(j.json.pending, func() {
		w, before, v := j.v("w"), j.v("prefix"), j.v("v")
		j := jsonWriter{file: j.file, w: w}
		body := j.byKind(t, prefix{variable: before}, place{code: v, pointer: true})
		if t.Recursive {
			enter := jen.If(jen.Op("!").Add(j.call("Enter", before, v))).Block(jen.Return())
			body = slices.Concat([]jen.Code{enter}, body, []jen.Code{j.call("Leave")})
		}
		j.declare("", jen.Func().Id(name).Params(
			jen.Add(w).Op("*").Add(j.jsonGen("Writer")), jen.Add(before).String(), jen.Add(v).Op("*").Add(j.typ(t.Go)),
		).Block(body...))
	})
	return name
}

func (j jsonWriter) byKind(t *jsonplan.Type, before prefix, v place) []jen.Code {
	switch t.Kind {
	case jsonplan.Struct:
		return j.container(before, "EndObject", j.inner().members(t, v)...)
	case jsonplan.Array:
		return j.elements(t, before, v)
	case jsonplan.Pointer, jsonplan.Slice, jsonplan.Map:
		return []jen.Code{jen.If(v.value().Op("==").Nil()).Block(j.call("Null", before.code())).Else().Block(j.notNil(t, before, v)...)}
	}
	return []jen.Code{j.scalar(t, before, v)}
}

func (j jsonWriter) notNil(t *jsonplan.Type, before prefix, v place) []jen.Code {
	switch t.Kind {
	case jsonplan.Pointer:
		return j.value(t.Elem, before, v.pointee())
	case jsonplan.Slice:
		return j.elements(t, before, v)
	}
	return j.entries(t, before, v)
}

var scalarWriters = map[jsonplan.Kind]struct {
	method string
	takes  types.BasicKind // if a value may have to be converted
}{
	jsonplan.Any: {method: "Any"}, jsonplan.Number: {method: "Number"}, jsonplan.Time: {method: "Time"}, jsonplan.Bytes: {method: "Base64"},
	jsonplan.Bool: {"Bool", types.Bool}, jsonplan.Int: {"Int", types.Int64}, jsonplan.Uint: {"Uint", types.Uint64},
	jsonplan.Float: {"Float64", types.Float64}, jsonplan.String: {"String", types.String},
}

func (j jsonWriter) scalar(t *jsonplan.Type, before prefix, v place) jen.Code {
	how := scalarWriters[t.Kind]
	if types.Identical(t.Go.Underlying(), types.Typ[types.Float32]) {
		how.method, how.takes = "Float32", types.Float32
	}
	return j.call(how.method, before.code(), converted(t, how.takes, v))
}

func converted(t *jsonplan.Type, to types.BasicKind, v place) jen.Code {
	if to == types.Invalid || types.Identical(t.Go, types.Typ[to]) {
		return v.value()
	}
	return jen.Id(types.Typ[to].Name()).Call(v.value())
}

func (j jsonWriter) container(before prefix, end string, content ...jen.Code) []jen.Code {
	start := j.nested("start", j.depth)
	return slices.Concat([]jen.Code{jen.Add(start).Op(":=").Add(j.call("Begin", before.code()))}, content, []jen.Code{j.call(end, start)})
}

func (j jsonWriter) elements(t *jsonplan.Type, before prefix, v place) []jen.Code {
	i := j.nested("i", j.depth)
	return j.container(before, "EndArray", jen.For(jen.Add(i).Op(":=").Range().Add(v.value())).Block(
		j.inner().value(t.Elem, prefix{text: ","}, v.index(i))...))
}

func (j jsonWriter) entries(t *jsonplan.Type, before prefix, v place) []jen.Code {
	entry := j.nested("entry", j.depth)
	colon, value := prefix{text: ":"}, place{code: jen.Add(entry).Dot("Value")}
	write := []jen.Code{j.call("Other", colon.code(), value.value())}
	if !t.Elem.NeedsAddress() {
		write = j.inner().value(t.Elem, colon, value)
	}
	sorted := j.jsonGen(keyForm(t.Key.Kind, t.Key.Writes)+"Entries").Call(j.w, v.value())
	return j.container(before, "EndObject", jen.For(jen.List(jen.Id("_"), entry).Op(":=").Range().Add(sorted)).Block(
		j.call("String", jen.Lit(","), jen.Add(entry).Dot("Key")), statements(write)))
}

func (j jsonWriter) members(t *jsonplan.Type, v place) (code []jen.Code) {
	if len(t.Fields) == 0 && !t.Function { // or a variable that leads to it would be unused
		return []jen.Code{jen.Id("_").Op("=").Add(v.address())}
	}
	for _, f := range t.Fields {
		field, pointers := v.field(f.Selector)
		var conditions []jen.Code
		for _, p := range pointers {
			conditions = append(conditions, p.value().Op("!=").Nil())
		}
		if f.OmitEmpty {
			conditions = append(conditions, notEmpty(f.Type, field)...)
		}
		if f.OmitZero && (!f.OmitEmpty || !zeroIsEmpty(f.Type)) {
			conditions = append(conditions, j.notZero(f.Type, field))
		}
		switch write := j.member(f, field); {
		case len(conditions) > 0:
			code = append(code, jen.If(jen.Custom(jen.Options{Separator: " && "}, conditions...)).Block(write...))
		case len(write) > 1 && !f.Quoted: // it declares a variable
			code = append(code, jen.Block(write...))
		default:
			code = append(code, write...)
		}
	}
	return code
}

func (j jsonWriter) member(f *jsonplan.Field, v place) []jen.Code {
	name, _ := json.Marshal(f.Name) // which a string cannot fail
	before, t := prefix{text: "," + string(name) + ":"}, f.Type
	omitsNil := f.OmitEmpty || f.OmitZero && !t.HasIsZero()
	switch {
	case f.Quoted && t.Kind == jsonplan.Pointer && omitsNil:
		return j.inString(t.Elem, before, v.pointee())
	case f.Quoted && t.Kind == jsonplan.Pointer:
		return []jen.Code{jen.If(v.value().Op("==").Nil()).Block(j.call("Null", before.code())).Else().Block(j.inString(t.Elem, before, v.pointee())...)}
	case f.Quoted:
		return j.inString(t, before, v)
	case omitsNil && t.Nullable() && t.Elem != nil && t.Kind != jsonplan.Bytes && t.Delegated == "" && !t.Function:
		return j.notNil(t, before, v)
	}
	return j.value(t, before, v)
}

// inString writes a scalar with the option "string", which its methods overrule.
func (j jsonWriter) inString(t *jsonplan.Type, before prefix, v place) []jen.Code {
	switch {
	case t.Writes != jsonplan.ByKind:
		return j.value(t, before, v)
	case t.Kind == jsonplan.String:
		return []jen.Code{j.call("QuotedString", before.code(), converted(t, types.String, v))}
	}
	return []jen.Code{j.scalar(t, prefix{text: before.text + `"`}, v), j.call("Raw", quoted(`"`))}
}

// notEmpty is the condition of omitempty, which some types have none of.
func notEmpty(t *jsonplan.Type, v place) []jen.Code {
	switch t.Go.Underlying().(type) {
	case *types.Array, *types.Slice, *types.Map:
		return []jen.Code{jen.Len(v.value()).Op(">").Lit(0)}
	case *types.Pointer, *types.Interface:
		return []jen.Code{v.value().Op("!=").Nil()}
	}
	switch t.Kind {
	case jsonplan.Bool:
		return []jen.Code{converted(t, types.Bool, v)}
	case jsonplan.Int, jsonplan.Uint, jsonplan.Float:
		return []jen.Code{v.value().Op("!=").Lit(0)}
	case jsonplan.String, jsonplan.Number:
		return []jen.Code{v.value().Op("!=").Lit("")}
	}
	return nil
}

// zeroIsEmpty reports whether omitempty leaves out all that omitzero would.
func zeroIsEmpty(t *jsonplan.Type) bool {
	return !t.HasIsZero() && t.Kind != jsonplan.Array && notEmpty(t, place{}) != nil
}

// notZero is the condition of omitzero.
func (j jsonWriter) notZero(t *jsonplan.Type, v place) jen.Code {
	switch {
	case t.HasIsZero() && (t.Kind == jsonplan.Pointer || types.IsInterface(t.Go)):
		return jen.Op("!").Add(j.jsonGen("SaysZero")).Call(v.value())
	case t.HasIsZero():
		return jen.Op("!").Add(v.operand()).Dot("IsZero").Call()
	case t.Nilable():
		return v.value().Op("!=").Nil()
	case zeroIsEmpty(t):
		return notEmpty(t, v)[0]
	}
	return jen.Op("!").Add(j.jsonGen("IsZero")).Call(v.address())
}
