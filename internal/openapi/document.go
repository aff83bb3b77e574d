package openapi

import (
	"bytes"
	"encoding/json"
)

// These are the objects of OpenAPI 3.1, with their fields in the order that people read them.

type document struct {
	OpenAPI    string                      `json:"openapi"`
	Info       info                        `json:"info"`
	Servers    []server                    `json:"servers,omitempty"`
	Tags       []tag                       `json:"tags,omitempty"`
	Paths      ordered[ordered[operation]] `json:"paths"`
	Components components                  `json:"components,omitzero"`
	Omitted    []Omission                  `json:"x-omitted-routes,omitempty"`
}

type info struct {
	Title   string `json:"title"`
	Version string `json:"version"`
}

type server struct {
	URL string `json:"url"`
}

type tag struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

type components struct {
	Schemas         map[string]schema `json:"schemas,omitempty"`
	SecuritySchemes map[string]scheme `json:"securitySchemes,omitempty"`
}

type operation struct {
	ID          string              `json:"operationId"`
	Tags        []string            `json:"tags,omitempty"`
	Summary     string              `json:"summary,omitempty"`
	Description string              `json:"description,omitempty"`
	Deprecated  bool                `json:"deprecated,omitempty"`
	Servers     []server            `json:"servers,omitempty"`
	Security    []requirement       `json:"security,omitempty"`
	Parameters  []parameter         `json:"parameters,omitempty"`
	Body        *requestBody        `json:"requestBody,omitempty"`
	Responses   map[string]response `json:"responses"`
}

// A parameter with no Name and no In is a header of a response.
type parameter struct {
	Name        string `json:"name,omitempty"`
	In          string `json:"in,omitempty"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
	Deprecated  bool   `json:"deprecated,omitempty"`
	Schema      schema `json:"schema"`
}

type requestBody struct {
	Required bool    `json:"required,omitempty"`
	Content  content `json:"content"`
}

type response struct {
	Description string               `json:"description"`
	Headers     map[string]parameter `json:"headers,omitempty"`
	Content     content              `json:"content,omitempty"`
}

// A content is by media type.
type content map[string]media

type media struct {
	Schema *schema `json:"schema,omitempty"`
}

// A schema is of JSON Schema 2020-12. The zero one allows any value.
type schema struct {
	Ref             *component        `json:"$ref,omitempty"`
	AnyOf           []schema          `json:"anyOf,omitempty"`
	Type            jsonType          `json:"type,omitzero"`
	Format          string            `json:"format,omitempty"`
	ContentEncoding string            `json:"contentEncoding,omitempty"`
	Description     string            `json:"description,omitempty"`
	Deprecated      bool              `json:"deprecated,omitempty"`
	Enum            []json.RawMessage `json:"enum,omitempty"`
	Default         json.RawMessage   `json:"default,omitempty"`
	Examples        []json.RawMessage `json:"examples,omitempty"`
	Pattern         string            `json:"pattern,omitempty"`
	Minimum         json.Number       `json:"minimum,omitempty"`
	Maximum         json.Number       `json:"maximum,omitempty"`
	MinLength       json.Number       `json:"minLength,omitempty"`
	MaxLength       json.Number       `json:"maxLength,omitempty"`
	MinItems        json.Number       `json:"minItems,omitempty"`
	MaxItems        json.Number       `json:"maxItems,omitempty"`
	MinProperties   json.Number       `json:"minProperties,omitempty"`
	MaxProperties   json.Number       `json:"maxProperties,omitempty"`
	Items           *schema           `json:"items,omitempty"`
	Required        []string          `json:"required,omitempty"`
	Properties      ordered[schema]   `json:"properties,omitempty"`
	Keys            *schema           `json:"propertyNames,omitempty"`
	Values          *schema           `json:"additionalProperties,omitempty"`
}

type jsonType struct {
	name   string
	orNull bool
}

func (t jsonType) MarshalJSON() ([]byte, error) {
	if t.orNull {
		return json.Marshal([]string{t.name, "null"})
	}
	return json.Marshal(t.name)
}

func ofType(name string) schema { return schema{Type: jsonType{name: name}} }

func formatted(name, format string) schema { return schema{Type: jsonType{name: name}, Format: format} }

func arrayOf(item schema) schema { return schema{Type: jsonType{name: "array"}, Items: &item} }

// orNull returns a schema that allows null too.
func (s schema) orNull() schema {
	switch {
	case s.Ref != nil:
		s.Ref, s.AnyOf = nil, []schema{{Ref: s.Ref}, ofType("null")} // any bounds beside it hold for null too
	case s.Type.name != "" && !s.Type.orNull:
		s.Type.orNull = true
		if s.Enum != nil {
			s.Enum = append(s.Enum, json.RawMessage("null"))
		}
	}
	return s
}

// An ordered is an object whose members keep their order.
type ordered[V any] []member[V]

type member[V any] struct {
	name  string
	value V
}

func (o *ordered[V]) add(name string, value V) { *o = append(*o, member[V]{name, value}) }

func (o ordered[V]) MarshalJSON() ([]byte, error) {
	b := bytes.NewBufferString("{")
	for i, m := range o {
		if i > 0 {
			b.WriteByte(',')
		}
		value, err := encode(m.value, "")
		if err != nil {
			return nil, err
		}
		b.Write(quote(m.name))
		b.WriteByte(':')
		b.Write(value)
	}
	b.WriteByte('}')
	return b.Bytes(), nil
}

// encode leaves <, > and & as they are, for those who read the file.
func encode[V any](v V, indent string) ([]byte, error) {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	e.SetIndent("", indent)
	err := e.Encode(v)
	return b.Bytes(), err
}

func quote(text string) json.RawMessage {
	quoted, _ := encode(text, "") // no string fails
	return bytes.TrimSpace(quoted)
}
