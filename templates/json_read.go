package templates

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/jsonplan"
)

// A jsonReader writes the statements that read values.
type jsonReader struct {
	*file
	r        jen.Code // a *jsongen.Reader
	receiver jen.Code // the same, before a dot
	rules    jsonRules
	depth    int // of the loops around them
}

var scalarReaders = map[jsonplan.Kind]string{
	jsonplan.Any: "Any", jsonplan.Bool: "Bool", jsonplan.Int: "Int", jsonplan.Uint: "Uint", jsonplan.Float: "Float",
	jsonplan.String: "String", jsonplan.Number: "Number", jsonplan.Time: "Time", jsonplan.Bytes: "Bytes",
}

func (j jsonReader) call(function string, args ...jen.Code) *jen.Statement {
	return j.jsonGen(function).Call(append([]jen.Code{j.r}, args...)...)
}

func (j jsonReader) method(name string, args ...jen.Code) *jen.Statement {
	return jen.Add(j.receiver).Dot(name).Call(args...)
}

func (j jsonReader) inner() jsonReader {
	j.depth++
	return j
}

func (j jsonReader) value(t *jsonplan.Type, v place) []jen.Code { return j.by(t.ReadsInPlace(), t, v) }

func (j jsonReader) by(method jsonplan.Method, t *jsonplan.Type, v place) []jen.Code {
	var code jen.Code
	switch {
	case method == jsonplan.ByJSON:
		code = j.call("Unmarshal", v.address())
	case method == jsonplan.ByText && t.Nilable():
		code = jen.If(j.method("Null")).Block(v.value().Op("=").Nil()).Else().Block(j.call("Text", v.address()))
	case method == jsonplan.ByText:
		code = j.call("Text", v.address())
	case t.Delegated != "":
		code = j.call("Other", v.address())
	case t.Function:
		code = jen.Id(j.function(t)).Call(j.r, v.address())
	default:
		return j.byKind(t, v)
	}
	return []jen.Code{code}
}

// function returns the name of t's reader, which jsonFunctions then writes.
func (j jsonReader) function(t *jsonplan.Type) string {
	key := jsonReaderKey{t, j.rules != nil}
	if name, ok := j.json.readers[key]; ok {
		return name
	}
	name := j.jsonName("read", t)
	j.json.readers[key] = name
	j.watch(t.Go)
	j.json.pending = append(j.json.pending, func() {
		r, v := j.v("r"), j.v("v")
		body := jsonReader{file: j.file, r: r, receiver: r, rules: j.rules}.byKind(t, place{code: v, pointer: true})
		j.declare("", jen.Func().Id(name).Params(jen.Add(r).Op("*").Add(j.jsonGen("Reader")), jen.Add(v).Op("*").Add(j.typ(t.Go))).Block(body...))
	})
	return name
}

func (j jsonReader) byKind(t *jsonplan.Type, v place) []jen.Code {
	var code jen.Code
	switch t.Kind {
	case jsonplan.Struct:
		return j.object(t, v)
	case jsonplan.Pointer:
		code = jen.If(j.call("Pointer", v.address())).Block(j.by(t.Elem.Reads, t.Elem, v.pointee())...)
	case jsonplan.Slice:
		code = j.elements(j.nested("i", j.depth).Op(":=").Lit(0), "Element", v.address(), t, v)
	case jsonplan.Array:
		code = j.array(t, v)
	case jsonplan.Map:
		code = j.entries(t, v)
	default:
		code = j.call(scalarReaders[t.Kind], v.address())
	}
	return []jen.Code{code}
}

func (j jsonReader) elements(start jen.Code, next string, into jen.Code, t *jsonplan.Type, v place) jen.Code {
	i := j.nested("i", j.depth)
	return jen.For(start, j.call(next, into, i), jen.Add(i).Op("++")).Block(j.inner().value(t.Elem, v.index(i))...)
}

// array takes the elements that the text lacks to be absent.
func (j jsonReader) array(t *jsonplan.Type, v place) jen.Code {
	start, all := j.nested("i", j.depth).Op(":=").Lit(0), v.operand().Index(jen.Op(":"))
	rest := j.absentElements(jen.Empty(), t, v, absence{})
	if rest == nil {
		return j.elements(start, "Slot", all, t, v)
	}
	return jen.Block(start, j.elements(jen.Empty(), "Slot", all, t, v), statements(rest))
}

// keyForm names the functions of jsongen for a map's keys.
func keyForm(kind jsonplan.Kind, method jsonplan.Method) string {
	if method == jsonplan.ByText {
		return "Text"
	}
	return scalarReaders[kind]
}

func (j jsonReader) entries(t *jsonplan.Type, v place) jen.Code {
	more, key, value := j.nested("more", j.depth), j.nested("key", j.depth), j.nested("value", j.depth)
	return jen.For(jen.Add(more).Op(":=").Add(j.call("Map", v.address())), more, jen.Add(more).Op("=").Add(j.method("More"))).Block(
		jen.List(key, value).Op(":=").Add(j.call(keyForm(t.Key.Kind, t.Key.Reads)+"Key", v.value())),
		statements(j.inner().value(t.Elem, place{code: value})),
		v.index(key).value().Op("=").Add(value),
	)
}

// keys returns the address of the variable with the names of t's members.
func (j jsonReader) keys(t *jsonplan.Type) jen.Code {
	name, ok := j.json.keys[t]
	if !ok {
		name = j.jsonName("keysOf", t)
		j.json.keys[t] = name
		var names []jen.Code
		for _, f := range t.Fields {
			names = append(names, jen.Lit(f.Name))
		}
		j.json.pending = append(j.json.pending, func() {
			j.declare("", jen.Var().Id(name).Op("=").Add(j.jsonGen("Keys")).Values(set("Names", jen.Index().String().Values(names...))))
		})
	}
	return jen.Op("&").Id(name)
}

func (j jsonReader) object(t *jsonplan.Type, v place) []jen.Code {
	i, has, keys := j.nested("i", j.depth), j.nested("has", j.depth), j.keys(t)
	var cases, absent []jen.Code
	for n, f := range t.Fields {
		var body []jen.Code
		if otherwise := j.ifAbsent(f, v, absence{}); len(otherwise) > 0 {
			flag, present := jen.Add(has).Index(jen.Lit(len(absent))), j.method("Present")
			if rule := j.rules(f); !rule.Required && rule.Default == nil { // a struct or an array, which sees to its own null
				present = jen.True()
			} else if f.Quoted {
				present = j.method("PresentInString")
			}
			body = append(body, jen.Add(flag).Op("=").Add(present))
			absent = append(absent, jen.If(jen.Op("!").Add(flag)).Block(otherwise...))
		}
		field, allocate := j.reach(f, v)
		cases = append(cases, jen.Case(jen.Lit(n)).Block(statements(append(append(body, allocate...), j.inner().field(f, field)...))))
	}
	loop := jen.For(
		jen.Add(i).Op(":=").Add(j.method("Object", keys)), jen.Add(i).Op(">=").Lit(0), jen.Add(i).Op("=").Add(j.method("Member", keys, i)),
	).Block(jen.Switch(i).Block(cases...))
	if len(absent) == 0 {
		return []jen.Code{loop}
	}
	return append([]jen.Code{jen.Var().Add(has).Index(jen.Lit(len(absent))).Bool(), loop}, absent...)
}

// reach returns f in the struct v, and what allocates the embedded pointers before it.
func (j jsonReader) reach(f *jsonplan.Field, v place) (field place, allocate []jen.Code) {
	field, pointers := v.field(f.Selector)
	for _, p := range pointers {
		allocate = append(allocate, j.call("Make", p.address()))
	}
	return field, allocate
}

func (j jsonReader) field(f *jsonplan.Field, v place) []jen.Code {
	switch t := f.Type; {
	case !f.Quoted:
		return j.value(t, v)
	case t.Reads == jsonplan.ByKind && (t.Kind == jsonplan.Int || t.Kind == jsonplan.Uint):
		return []jen.Code{j.call("QuotedInt", v.address())}
	}
	return []jen.Code{j.call("Quoted", v.address())}
}

// An absence is the way from the value just read to a part that its text lacks.
type absence struct {
	path    string // as Reader.Require takes it
	indexes []jen.Code
	within  []*jsonplan.Type // since an embedded pointer may lead back
}

// ifAbsent applies the rules of f, in the struct v.
func (j jsonReader) ifAbsent(f *jsonplan.Field, v place, at absence) []jen.Code {
	if j.rules == nil {
		return nil
	}
	if at.path != "" {
		at.path += "."
	}
	at.path += f.Name
	field, allocate := j.reach(f, v)
	switch rule := j.rules(f); {
	case rule.Required:
		return []jen.Code{j.method("Require", append([]jen.Code{jen.Lit(at.path)}, at.indexes...)...)}
	case rule.Default != nil:
		return append(allocate, field.value().Op("=").Add(rule.Default))
	}
	if code := j.asEmpty(f.Type, field, at); code != nil {
		return append(allocate, code...)
	}
	return nil
}

// asEmpty applies the rules in a struct or an array that is absent, as if it were empty.
func (j jsonReader) asEmpty(t *jsonplan.Type, v place, at absence) (code []jen.Code) {
	if t.ReadsInPlace() != jsonplan.ByKind || t.Delegated != "" || slices.Contains(at.within, t) {
		return nil
	}
	at.within = append(slices.Clip(at.within), t)
	if t.Kind == jsonplan.Array {
		return j.absentElements(j.nested("i", j.depth).Op(":=").Lit(0), t, v, at)
	}
	for _, f := range t.Fields {
		code = append(code, j.ifAbsent(f, v, at)...)
	}
	return code
}

// absentElements is asEmpty for those of an array, from the one that start chooses.
func (j jsonReader) absentElements(start jen.Code, t *jsonplan.Type, v place, at absence) []jen.Code {
	i := j.nested("i", j.depth)
	at.path, at.indexes = at.path+"[?]", append(slices.Clip(at.indexes), i)
	code := j.inner().asEmpty(t.Elem, v.index(i), at)
	if code == nil {
		return nil
	}
	return []jen.Code{jen.For(start, jen.Add(i).Op("<").Len(v.value()), jen.Add(i).Op("++")).Block(code...)}
}
