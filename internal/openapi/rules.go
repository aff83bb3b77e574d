package openapi

import (
	"encoding/json"
	"go/constant"
	"go/types"
	"strconv"
	"strings"
	"time"

	"github.com/loopgen/loopgen/internal/plan"
)

// A spelling is how the values that rules are about appear in a request.
type spelling int

const (
	asItself   spelling = iota
	asQuoted            // by the option "string"
	asDuration          // as 1h30m
	asBase64
	asUnknown // as a method of the type has it
)

// applyRules gives s the keywords for the rules. Those that no keyword can express go
// into its description.
func applyRules(s *schema, r plan.Rules, sp spelling) {
	var unsaid []string
	if least, most := s.bounds(r.Unit, sp); least != nil {
		if r.Min != nil {
			*least = number(r.Min.Constant)
		}
		if r.Max != nil {
			*most = number(r.Max.Constant)
		}
	} else {
		if r.Min != nil {
			unsaid = append(unsaid, r.TooSmall())
		}
		if r.Max != nil {
			unsaid = append(unsaid, r.TooLarge())
		}
	}
	scalar := s
	if s.Items != nil {
		scalar = s.Items
	}
	if r.Bounds() { // which a constant may break
		scalar.Examples = nil
	}
	if r.OneOf != nil && (sp == asUnknown || sp == asBase64) {
		unsaid = append(unsaid, r.NotListed())
	} else {
		for _, o := range r.OneOf {
			scalar.Enum = append(scalar.Enum, sp.spell(o.Literal))
		}
	}
	if r.Default != nil && sp != asUnknown && sp != asBase64 {
		s.Default = sp.spell(*r.Default)
	}
	if unsaid != nil {
		s.Description = paragraphs(s.Description, markdown("It "+strings.Join(unsaid, ", and ")+"."))
	}
}

// bounds returns the keywords that count the unit, or nil if none do.
func (s *schema) bounds(unit plan.Unit, sp spelling) (least, most *json.Number) {
	name := s.Type.name
	if s.Ref != nil { // to a slice or a map, if there is a unit
		name = "array"
		if _, isMap := s.Ref.typ.Underlying().(*types.Map); isMap {
			name = "object"
		}
	}
	switch {
	case unit == plan.Items && name == "array":
		return &s.MinItems, &s.MaxItems
	case unit == plan.Items && name == "object":
		return &s.MinProperties, &s.MaxProperties
	case unit == plan.Characters && sp == asItself:
		return &s.MinLength, &s.MaxLength
	case unit == plan.Itself && sp == asItself:
		return &s.Minimum, &s.Maximum
	}
	return nil, nil
}

// refuseEmpty raises the least length of a string or an array to 1.
func refuseEmpty(s *schema) {
	least := &s.MinLength
	if s.Items != nil {
		least = &s.MinItems
	}
	if s.Enum == nil && (*least == "" || *least == "0") {
		*least = "1"
	}
}

func (sp spelling) spell(l plan.Literal) json.RawMessage {
	if _, pointer := l.Type.Underlying().(*types.Pointer); pointer {
		return sp.spell(l.Items[0])
	}
	switch {
	case l.Constant == nil:
		items := []json.RawMessage{}
		for _, item := range l.Items {
			items = append(items, sp.spell(item))
		}
		list, _ := encode(items, "") // each of which is JSON
		return list
	case sp == asDuration:
		n, _ := constant.Int64Val(l.Constant)
		return quote(time.Duration(n).String())
	case sp == asQuoted:
		return quote(string(jsonOf(l.Constant)))
	}
	return jsonOf(l.Constant)
}

func jsonOf(v constant.Value) json.RawMessage {
	switch v.Kind() {
	case constant.String:
		return quote(constant.StringVal(v))
	case constant.Bool:
		return json.RawMessage(v.String())
	}
	return json.RawMessage(number(v))
}

func number(v constant.Value) json.Number {
	if v.Kind() == constant.Int {
		return json.Number(v.ExactString())
	}
	x, _ := constant.Float64Val(v)
	return json.Number(strconv.FormatFloat(x, 'g', -1, 64))
}
