package spec

import (
	"go/token"
	"strings"
)

// A Field is a field of a protocol's struct, a list's item or an entry of types, as
// it is written. Its Values depend on its type, so the generator reads those.
type Field struct {
	Name Text                      // empty for an item
	Pos  token.Position            // of its value
	Keys map[string]token.Position // those that it has; the short forms have type or fields

	Doc       Text
	Type      Text
	GoType    *TypeRef // in place of Type
	Fields    []Field
	List      *Field
	Switch    Text
	Cases     []Arm
	Default   Text
	ByPointer []Text
	If        Text
	Min, Max  Value
	Values    []Arm
	Strict    bool
	Size      Value
	Count     Value
	Until     Value
	Pad       Value
	Absent    Value
	Order     ByteOrder
	Const     Value
	SizeOf    Text
	CountOf   Text
	Adjust    Value
	Checksum  Text
	GoSum     *TypeRef // in place of Checksum
	SumsRange Text
}

// An Arm is one key of a mapping whose keys are values, or lists of them.
type Arm struct{ Key, Value Value }

var fieldSection = newSection("a field", []key[Field]{{
	name:  "type",
	doc:   "A built-in type, an entry of `types`, or a Go type of your own. A field has this, `list` or `switch`.",
	value: bindFunc(nameOrGoForm, func(f *Field, n nameOrGo) { f.Type, f.GoType = n.name, n.ref }),
}, {
	name:  "list",
	doc:   "The type of a list's items.",
	value: bindFunc(nestedFieldForm(), func(f *Field, item Field) { f.List = &item }),
}, {
	name:  "switch",
	doc:   "The earlier field whose value picks one of `cases`.",
	value: bind(fieldNameForm, func(f *Field) *Text { return &f.Switch }),
}, {
	name:  "cases",
	doc:   "The type for each value, list of values or range, as in `1`, `[2, 3]` and `4..9`.",
	value: bind(armsForm("{1: Ping, 2: Pong}", typed("string")), func(f *Field) *[]Arm { return &f.Cases }),
}, {
	name:  "default",
	doc:   "The type for any other value, or `bytes`.",
	value: bind(typeNameForm, func(f *Field) *Text { return &f.Default }),
}, {
	name:  "by_pointer",
	doc:   "The cases that the union holds by pointer, to keep it small.",
	value: bind(listOf(typeNameForm), func(f *Field) *[]Text { return &f.ByPointer }),
}, {
	name:  "fields",
	doc:   "The fields of an entry of `types` that also has `doc`.",
	value: bind(fieldsForm(), func(f *Field) *[]Field { return &f.Fields }),
}, {
	name:  "doc",
	doc:   "The Go comment.",
	value: bind(docForm, func(f *Field) *Text { return &f.Doc }),
}, {
	name:  "if",
	doc:   "The condition on an earlier field under which this one is there.",
	value: bind(fieldNameForm, func(f *Field) *Text { return &f.If }),
}, {
	name:  "min",
	doc:   "The least number, bytes or items.",
	value: bind(literalForm("number"), func(f *Field) *Value { return &f.Min }),
}, {
	name:  "max",
	doc:   "The most.",
	value: bind(literalForm("number"), func(f *Field) *Value { return &f.Max }),
}, {
	name:  "values",
	doc:   "Names for the values of an integer in `types`.",
	value: bind(armsForm("{Low: 1, High: 2}", literalSchema), func(f *Field) *[]Arm { return &f.Values }),
}, {
	name: "strict", def: "false",
	doc:   "Refuses a number that is not in `values`.",
	value: bind(boolean, func(f *Field) *bool { return &f.Strict }),
}, {
	name:  "size",
	doc:   "The number of its bytes, the type of an integer before it that holds that, or `self`.",
	value: bind(literalForm("number or type"), func(f *Field) *Value { return &f.Size }),
}, {
	name:  "count",
	doc:   "The number of a list's items, or the type of an integer before it that holds that.",
	value: bind(literalForm("number or type"), func(f *Field) *Value { return &f.Count }),
}, {
	name:  "until",
	doc:   "The bytes that end it.",
	value: bind(literalForm("bytes"), func(f *Field) *Value { return &f.Until }),
}, {
	name:  "pad",
	doc:   "The byte that fills a string up to its `size`.",
	value: bind(literalForm("byte"), func(f *Field) *Value { return &f.Pad }),
}, {
	name:  "absent",
	doc:   "The size or count that stands for nil.",
	value: bind(literalForm("number"), func(f *Field) *Value { return &f.Absent }),
}, {
	name:  "order",
	doc:   "The order of a list of flags in its bytes. By default it is the protocol's.",
	value: bind(oneOf(BigEndian, LittleEndian), func(f *Field) *ByteOrder { return &f.Order }),
}, {
	name:  "const",
	doc:   "The one value that it has.",
	value: bind(literalForm("number or bytes"), func(f *Field) *Value { return &f.Const }),
}, {
	name:  "size_of",
	doc:   "The later fields whose bytes it counts: `rest`, one field, or `first..last`.",
	value: bind(fieldNameForm, func(f *Field) *Text { return &f.SizeOf }),
}, {
	name:  "count_of",
	doc:   "The later list whose items it counts.",
	value: bind(fieldNameForm, func(f *Field) *Text { return &f.CountOf }),
}, {
	name:  "adjust",
	doc:   "What is added to a size or a count to give the bytes or the items.",
	value: bind(literalForm("number"), func(f *Field) *Value { return &f.Adjust }),
}, {
	name:  "checksum",
	doc:   "The name of a checksum, or a Go function of your own.",
	value: bindFunc(nameOrGoForm, func(f *Field, n nameOrGo) { f.Checksum, f.GoSum = n.name, n.ref }),
}, {
	name:  "over",
	doc:   "The fields of the checksum. By default they are all those before it.",
	value: bind(fieldNameForm, func(f *Field) *Text { return &f.SumsRange }),
}}).without("optional", "use if: on an earlier field; or, for one that is there only if bytes remain, a list with max: 1")

// fieldDefinition names the schema of a field's value, which holds itself.
const fieldDefinition = "field"

func fieldSchema() schema { return anyOf(typed("string"), fieldSection.schema()) }

var fieldRef = schema{Ref: "#/definitions/" + fieldDefinition}

// readFieldKeys is fieldSection.read.
var readFieldKeys func(*reader, string, Value) (block[Field], bool)

func init() { readFieldKeys = fieldSection.read }

// readField reads the name of a type, or a mapping.
func readField(r *reader, key string, v Value) (Field, bool) {
	before := r.Len()
	switch v.Kind {
	case Scalar:
		v = Value{Kind: Mapping, Pos: v.Pos, Entries: []Entry{{Key: Text{"type", v.Pos}, Value: v}}}
	case Null, List:
		r.mismatch(key, v, "a type").Hintf("write one such as u16, or a mapping such as {list: u16, count: u8}")
		return Field{}, false
	}
	b, _ := readFieldKeys(r, key, v)
	f := b.val
	f.Pos, f.Keys = v.Pos, map[string]token.Position{}
	for name, m := range b.keys {
		f.Keys[name] = m.key
	}
	for _, e := range v.Entries { // a key that was left out would change the bytes
		if e.Value.Kind == Null && r.Len() == before {
			r.Errorf(e.Key.Pos, "%s has no value", e.Key.Value).Hintf("give it one, or remove it; quote a value that begins with ! or has a comma")
		}
	}
	return f, r.Len() == before
}

func nestedFieldForm() form[Field] {
	return form[Field]{shape{kind: "type or section", schema: anyOf(fieldRef)}, readField}
}

// fieldsForm is a list of mappings of one key each, since a mapping has no order.
func fieldsForm() form[[]Field] {
	one := mappingSchema(fieldRef)
	one.Type, one.MinKeys, one.MaxKeys = []string{"object"}, 1, 1
	return listOf(form[Field]{shape{schema: one}, func(r *reader, key string, v Value) (Field, bool) {
		switch {
		case v.Kind != Mapping || len(v.Entries) == 0:
			r.mismatch(key, v, "a field").Hintf("write its name and its type, as in - count: u16")
		case len(v.Entries) > 1:
			r.Errorf(v.Entries[1].Key.Pos, "%s is beside the field %s", quote(v.Entries[1].Key.Value), quote(v.Entries[0].Key.Value)).
				Hintf(`start each field with "- ", and put a field's keys inside it, as in - count: {type: u16, max: 125}`)
		default:
			e := v.Entries[0]
			f, ok := readField(r, "the field "+quote(e.Key.Value), e.Value)
			f.Name = e.Key
			return f, ok
		}
		return Field{}, false
	}})
}

func typesForm() form[[]Field] {
	fields := fieldsForm()
	entry := form[Field]{shape{schema: anyOf(fields.schema, fieldRef), section: &fieldSection.outline}, func(r *reader, key string, v Value) (Field, bool) {
		switch {
		case v.Kind == Null:
			r.Errorf(v.Pos, "%s has no fields", key).Hintf("list them, or write [] for none")
			return Field{}, false
		case v.Kind == Mapping && looksLikeFields(v):
			r.Errorf(v.Pos, "the fields of %s are a mapping, which has no order", key).Hintf(`start each with "- ", or write them in [ ]`)
			return Field{}, false
		case v.Kind != List:
			return readField(r, key, v)
		}
		all, ok := fields.read(r, key, v)
		return Field{Pos: v.Pos, Keys: map[string]token.Position{"fields": v.Pos}, Fields: all}, ok
	}}
	return named(entry, "{Request: [id: u16, body: {type: bytes, size: u16}]}", func(_ *reader, f *Field, name Text) { f.Name = name })
}

func looksLikeFields(v Value) bool {
	for _, e := range v.Entries {
		if key := foldedKey(e); key == "type" || key == "list" || key == "switch" || key == "fields" {
			return false
		}
	}
	return len(v.Entries) > 0
}

type nameOrGo struct {
	name Text
	ref  *TypeRef
}

// nameOrGoForm takes what has a dot for Go's.
var nameOrGoForm = single(shape{kind: "name", schema: typed("string")}, func(v Value) (nameOrGo, error) {
	if strings.Contains(v.Text, ".") {
		ref, err := v.typeRef()
		return nameOrGo{ref: ref}, err
	}
	name, err := v.line("a name")
	return nameOrGo{name: name}, err
})

var fieldNameForm = single(shape{kind: "text", schema: typed("string")}, func(v Value) (Text, error) {
	return v.line("the name of a field")
})

var docForm = single(shape{kind: "text", schema: typed("string")}, func(v Value) (Text, error) {
	if v.Kind != Scalar {
		return Text{}, v.expected("text")
	}
	return Text{v.Text, v.Pos}, nil
})

var literalSchema = typed("integer", "string", "boolean", "array")

// literalForm is a scalar or a list of them, whose meaning is for the generator to find.
func literalForm(kind string) form[Value] {
	return form[Value]{shape{kind: kind, schema: literalSchema}, func(r *reader, key string, v Value) (Value, bool) {
		ok := r.admits(key, v, shape{})
		for _, item := range v.Items {
			ok = ok && r.admits(key, item, shape{})
		}
		return v, ok
	}}
}

// armsForm is a mapping from values to values, with an Arm for each item of a list key.
func armsForm(example string, values schema) form[[]Arm] {
	return form[[]Arm]{shape{kind: "mapping", example: example, schema: mappingSchema(values)}, func(r *reader, key string, v Value) ([]Arm, bool) {
		if len(v.Entries) == 0 {
			r.mismatch(key, v, "a mapping with at least one key").Hintf("write it as in %s", example)
			return nil, false
		}
		var arms []Arm
		for _, e := range r.distinct(r.spread(v.Entries), func(e Entry) string { return e.Key.Value }) {
			if value, ok := literalForm("").read(r, key, e.Value); ok {
				arms = append(arms, Arm{Value{Kind: Scalar, Pos: e.Key.Pos, Text: e.Key.Value, quoted: e.quotedKey}, value})
			}
		}
		return arms, true
	}}
}
