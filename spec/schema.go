package spec

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/loopgen/loopgen/internal/builtin"
)

// Schema returns a JSON Schema (draft-07) of the spec, for editors. It knows
// the usual spelling of each key and value, and not the rules between keys.
func Schema() []byte {
	s := topLevel.schema()
	s.Dialect, s.Title = "http://json-schema.org/draft-07/schema#", "loopgen spec"
	s.Description, s.Type = "An event loop server for loopgen to generate.", []string{"object"}
	s.AnyOf = []schema{requiring("listeners"), requiring("clients"), requiring("protocols")}
	s.Patterns = map[string]schema{extension.String(): {Description: "A key of your own, as for anchors. loopgen ignores it."}}
	s.Definitions = map[string]schema{routeDefinition: routeSection.schema(), fieldDefinition: fieldSchema()}
	s.If, s.Else = new(requiring("protocols")), new(onlyBuiltIns())
	return append(marshal(s), '\n')
}

// onlyBuiltIns catches a misspelt codec, in a spec where it cannot be a protocol's name.
func onlyBuiltIns() schema {
	each := func(key string, value schema) schema {
		return schema{Items: &schema{Properties: map[string]schema{key: value}}}
	}
	handlers := each("codec", schema{Enum: builtin.Names()})
	owners := each("handlers", handlers)
	owners.Items.Properties["upgrades"] = each("handlers", handlers)
	return schema{Properties: map[string]schema{"listeners": owners, "clients": owners}}
}

type schema struct {
	Dialect     string            `json:"$schema,omitempty"`
	Ref         string            `json:"$ref,omitempty"`
	Title       string            `json:"title,omitempty"`
	Description string            `json:"description,omitempty"`
	Type        []string          `json:"type,omitempty"`
	Default     json.RawMessage   `json:"default,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Pattern     string            `json:"pattern,omitempty"`
	Minimum     *int              `json:"minimum,omitempty"`
	Maximum     *int              `json:"maximum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	MinItems    int               `json:"minItems,omitempty"`
	MaxItems    int               `json:"maxItems,omitempty"`
	Required    []string          `json:"required,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Patterns    map[string]schema `json:"patternProperties,omitempty"`
	Others      json.RawMessage   `json:"additionalProperties,omitempty"` // false, or a schema
	MinKeys     int               `json:"minProperties,omitempty"`
	MaxKeys     int               `json:"maxProperties,omitempty"`
	AnyOf       []schema          `json:"anyOf,omitempty"`
	OneOf       []schema          `json:"oneOf,omitempty"`
	Not         *schema           `json:"not,omitempty"`
	If          *schema           `json:"if,omitempty"`
	Else        *schema           `json:"else,omitempty"`
	Definitions map[string]schema `json:"definitions,omitempty"`
}

func marshal(s schema) []byte {
	out, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		panic(err) // only a malformed default in a section can cause it
	}
	return out
}

const startsWithNumber = `^\.?[0-9]`

// variableSchema is that of a value with a variable in it.
var variableSchema = matching(`\$\{[A-Za-z_]`)

var durationSchema = anyOf(matching(startsWithNumber), integerSchema(0, 0))

func typed(types ...string) schema { return schema{Type: types} }

func anyOf(choices ...schema) schema { return schema{AnyOf: choices} }

func requiring(key string) schema { return schema{Required: []string{key}} }

func matching(pattern string) schema { return schema{Type: []string{"string"}, Pattern: pattern} }

func integerSchema(low, high int) schema {
	return schema{Type: []string{"integer"}, Minimum: &low, Maximum: &high}
}

// mappingSchema is that of a mapping whose keys the user chooses.
func mappingSchema(values schema) schema {
	return schema{Type: []string{"object", "null"}, Others: marshal(values)}
}

func (o *outline) schema() schema {
	s := schema{Type: []string{"object"}, Properties: map[string]schema{}, Others: json.RawMessage("false")}
	for _, k := range o.keys {
		property := k.schema
		property.Description = k.description()
		if k.def != "" {
			property.Default = json.RawMessage(toJSON(defaultValue(k.def)))
		}
		s.Properties[k.name] = property
		if k.required {
			s.Required = append(s.Required, k.name)
		}
	}
	if s.Required == nil {
		s.Type = append(s.Type, "null")
	}
	return s
}

func (k keyInfo) description() string {
	switch len(k.notOn) {
	case 0:
		return k.doc
	case 1:
		return k.doc + " Not for " + k.notOn[0] + "."
	}
	if slices.Contains(k.notOn, tcp) {
		return k.doc + " Only for unix."
	}
	return k.doc + " Only for tcp."
}

// toJSON writes a default: a number, a boolean, a word or a list of them.
func toJSON(v Value) string {
	if v.Kind == List {
		out := ""
		for _, item := range v.Items {
			out += "," + toJSON(item)
		}
		return "[" + out[1:] + "]"
	}
	if json.Valid([]byte(v.Text)) {
		return v.Text
	}
	return strconv.Quote(v.Text)
}
