package openapi

import (
	"encoding/json"
	"go/types"
	"slices"
	"strconv"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/jsonplan"
	"github.com/loopgen/loopgen/internal/plan"
)

// A side is the way that a value goes. Rules hold only on the way in, and only on the way
// out is a member sure to be there, so one Go type may have two schemas.
type side struct {
	input  bool
	checks *httpplan.Checks // of an input
}

func (s side) method(t *jsonplan.Type) jsonplan.Method {
	if s.input {
		return t.Reads
	}
	return t.Writes
}

func (s side) rules(f *jsonplan.Field) plan.Rules {
	if s.input {
		return s.checks.Rules(f)
	}
	return plan.Rules{}
}

// body is the schema of a request's or a response's, apart from null. It is partial if
// some fields of the struct are elsewhere.
func (c *schemas) body(t *jsonplan.Type, s side, partial bool) schema {
	if t.Kind == jsonplan.Pointer && s.method(t) == jsonplan.ByKind && (partial || s.input) {
		t = t.Elem
	}
	if !partial || s.method(t) != jsonplan.ByKind {
		return c.nonNull(t, s)
	}
	if inner := c.wrapped(t); inner != nil {
		return c.nonNull(inner, s)
	}
	if gotype.Named(t.Go) == nil {
		return c.object(t, s)
	}
	return c.refer(t, s, true)
}

// wrapped returns the embedded struct that has all the members of t, if one does. A client
// then has one type for an order, whether or not it comes with a Location.
func (c *schemas) wrapped(t *jsonplan.Type) *jsonplan.Type {
	for f := range t.Go.Underlying().(*types.Struct).Fields() {
		if !f.Embedded() {
			continue
		}
		inner := *c.planner.Of(f.Type())
		same := slices.EqualFunc(inner.Fields, t.Fields, func(a, b *jsonplan.Field) bool { return a.Var == b.Var })
		if same && inner.Kind == jsonplan.Struct && inner.Reads == jsonplan.ByKind && inner.Writes == jsonplan.ByKind {
			inner.Fields = t.Fields // which are those that the checks know
			return &inner
		}
	}
	return nil
}

// of is the schema of any value of t.
func (c *schemas) of(t *jsonplan.Type, s side) schema {
	if t.Nilable() && s.method(t) == jsonplan.ByKind {
		return c.nonNull(t, s).orNull()
	}
	return c.nonNull(t, s)
}

// nonNull is the schema of a value of t that is not nil.
func (c *schemas) nonNull(t *jsonplan.Type, s side) schema {
	switch {
	case s.method(t) == jsonplan.ByJSON:
		return schema{}
	case s.method(t) == jsonplan.ByText:
		return marshaledText(t.Go)
	case t.Recursive, gotype.Named(t.Go) != nil && t.Kind != jsonplan.Pointer && spellsStruct(t):
		return c.refer(t, s, false)
	}
	return c.byKind(t, s)
}

// spellsStruct reports whether the declaration of t has a struct in it.
func spellsStruct(t *jsonplan.Type) bool {
	for t.Elem != nil {
		if t = t.Elem; gotype.Named(t.Go) != nil {
			return false
		}
	}
	return t.Kind == jsonplan.Struct
}

func (c *schemas) byKind(t *jsonplan.Type, s side) schema {
	switch t.Kind {
	case jsonplan.Any, jsonplan.Other:
		return schema{}
	case jsonplan.Number:
		return ofType("number")
	case jsonplan.Time:
		return formatted("string", "date-time")
	case jsonplan.Bytes:
		return schema{Type: jsonType{name: "string"}, Format: "byte", ContentEncoding: "base64"}
	case jsonplan.Pointer:
		if s.input { // where a null is the pointer's
			return c.nonNull(t.Elem, s)
		}
		return c.of(t.Elem, s)
	case jsonplan.Slice:
		return arrayOf(c.of(t.Elem, s))
	case jsonplan.Array:
		array := arrayOf(c.of(t.Elem, s))
		array.MinItems = json.Number(strconv.FormatInt(t.Go.Underlying().(*types.Array).Len(), 10))
		array.MaxItems = array.MinItems
		return array
	case jsonplan.Map:
		return c.dictionary(t, s)
	case jsonplan.Struct:
		return c.object(t, s)
	}
	scalar := basicSchema(t.Go.Underlying().(*types.Basic))
	scalar.Examples = c.source.constantsOf(t.Go)
	if gotype.Is(t.Go, "time", "Duration") {
		scalar.Description = "In nanoseconds."
	}
	return scalar
}

// basicSchema keeps to the formats that every tool knows, and bounds the types between them.
func basicSchema(t *types.Basic) schema {
	switch t.Kind() {
	case types.Bool:
		return ofType("boolean")
	case types.String:
		return ofType("string")
	case types.Float32:
		return formatted("number", "float")
	case types.Float64:
		return formatted("number", "double")
	case types.Int32:
		return formatted("integer", "int32")
	case types.Int, types.Int64:
		return formatted("integer", "int64")
	case types.Uint, types.Uint64, types.Uintptr:
		return schema{Type: jsonType{name: "integer"}, Format: "uint64", Minimum: "0"}
	}
	s := formatted("integer", "int32")
	if t.Kind() == types.Uint32 {
		s.Format = "int64"
	}
	least, most := gotype.IntegerRange(t)
	s.Minimum, s.Maximum = number(least), number(most)
	return s
}

// marshaledText is the schema of a type that spells itself.
func marshaledText(t types.Type) schema {
	if named := gotype.Named(t); named != nil && gotype.String(named) == "uuid.UUID" {
		return formatted("string", "uuid")
	}
	return ofType("string")
}

var digits = map[jsonplan.Kind]string{
	jsonplan.Int:    `^-?[0-9]+$`,
	jsonplan.Uint:   `^[0-9]+$`,
	jsonplan.Float:  numberPattern,
	jsonplan.Number: numberPattern,
}

const numberPattern = `^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`

func (c *schemas) dictionary(t *jsonplan.Type, s side) schema {
	object, keys := ofType("object"), t.Key.Writes
	if s.input {
		keys = t.Key.Reads
	}
	if keys == jsonplan.ByKind && digits[t.Key.Kind] != "" {
		object.Keys = &schema{Pattern: digits[t.Key.Kind]}
	}
	object.Values = new(schema)
	if s.input || !t.Elem.NeedsAddress() { // or it is not written as it is elsewhere
		*object.Values = c.of(t.Elem, s)
	}
	return object
}

func (c *schemas) object(t *jsonplan.Type, s side) schema {
	object := ofType("object")
	for _, f := range t.Fields {
		object.Properties.add(f.Name, c.property(f, s))
		if s.input && c.needed(f, s) || !s.input && alwaysWritten(f) {
			object.Required = append(object.Required, f.Name)
		}
	}
	return object
}

func (c *schemas) property(f *jsonplan.Field, s side) schema {
	rules, value := s.rules(f), f.Type
	if value.Kind == jsonplan.Pointer {
		value = value.Elem
	}
	property, spelling := c.nonNull(f.Type, s), spellingOf(value, s)
	if f.Quoted && spelling == asItself {
		property, spelling = quotedSchema(value.Kind), asQuoted
	}
	form := property.Description
	doc := c.source.docOf(f.Var)
	if named := gotype.Named(value.Go); doc.text == "" && property.Ref == nil && named != nil && c.source.owns(named.Obj()) {
		doc = c.source.docOf(named.Obj())
	}
	doc.annotate(&property)
	property.Description = paragraphs(property.Description, form)
	applyRules(&property, rules, spelling)
	if httpplan.RefusesEmpty(rules, f.Var.Type()) && spelling == asItself {
		refuseEmpty(&property)
	}
	if s.input && f.Type.Nilable() && !rules.Needed(f.Var.Type()) || !s.input && writesNull(f) {
		return property.orNull()
	}
	return property
}

func spellingOf(t *jsonplan.Type, s side) spelling {
	switch {
	case s.method(t) != jsonplan.ByKind:
		return asUnknown
	case t.Kind == jsonplan.Bytes:
		return asBase64
	case t.Kind == jsonplan.Slice && s.method(t.Elem) != jsonplan.ByKind:
		return asUnknown
	}
	return asItself
}

// quotedSchema is that of a value whose JSON is itself in a string.
func quotedSchema(kind jsonplan.Kind) schema {
	s := ofType("string")
	switch kind {
	case jsonplan.Bool:
		s.Enum = []json.RawMessage{quote("true"), quote("false")}
	case jsonplan.String:
		s.Pattern = `^"([^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"$`
	default:
		s.Pattern = digits[kind]
	}
	return s
}

// needed reports whether an input cannot lack f. A struct that is absent is taken to be
// empty, so it is needed if one of its members is.
func (c *schemas) needed(f *jsonplan.Field, s side) bool {
	if s.rules(f).Needed(f.Var.Type()) {
		return true
	}
	t := f.Type
	for t.Kind == jsonplan.Array {
		t = t.Elem
	}
	if f.Indirect || t.Reads == jsonplan.ByText {
		return false
	}
	needs, known := c.needs[t]
	if !known {
		needs = slices.ContainsFunc(t.Fields, func(inner *jsonplan.Field) bool { return c.needed(inner, s) })
		c.needs[t] = needs
	}
	return needs
}

func alwaysWritten(f *jsonplan.Field) bool {
	canBeEmpty := true
	switch u := f.Type.Go.Underlying().(type) {
	case *types.Struct:
		canBeEmpty = false
	case *types.Array:
		canBeEmpty = u.Len() == 0
	}
	return !f.Indirect && !f.OmitZero && (!f.OmitEmpty || !canBeEmpty)
}

// writesNull reports whether f can be nil, and is then not left out.
func writesNull(f *jsonplan.Field) bool {
	omitted := f.OmitEmpty || f.OmitZero && (f.Type.Kind == jsonplan.Pointer || !f.Type.HasIsZero())
	return f.Type.Nullable() && !omitted
}
