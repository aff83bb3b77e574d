package plan

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/spec"
)

// A setField is a field with the value that a with: gives it.
type setField struct {
	field
	entry spec.Entry
	value Literal
}

// A measure is what rules are about: a number's value, or a length.
type measure struct {
	size       constant.Value // nil if there is neither
	typ        types.Type
	text, unit string
	list       bool // or a mapping, which has no text
}

func measureOf(l Literal) measure {
	length := measure{typ: types.Typ[types.Int], unit: " in length"}
	switch l.Type.Underlying().(type) {
	case *types.Pointer:
		return measureOf(l.Items[0])
	case *types.Slice, *types.Map:
		if l.Constant == nil {
			length.size, length.list = constant.MakeInt64(int64(len(l.Items))), true
			return length
		}
	}
	switch {
	case l.Constant == nil || l.Constant.Kind() == constant.Bool:
		return measure{}
	case l.Constant.Kind() == constant.String:
		length.text = constant.StringVal(l.Constant)
		length.size = constant.MakeInt64(int64(len(length.text)))
		return length
	}
	return measure{size: l.Constant, typ: l.Type, text: l.Constant.ExactString()}
}

// checkRules checks each field against its min, max and oneof. keys are those of
// all the type's fields. A field is held to the first rule that it breaks.
func (b *builder) checkRules(set []setField, keys []string) {
	numbers := map[string]constant.Value{}
	for _, f := range set {
		if m := measureOf(f.value); m.size != nil && m.unit == "" {
			numbers[snakeCase(f.Name())] = m.size
		}
	}
	for _, f := range set {
		m, before := measureOf(f.value), b.errs.Len()
		for _, rule := range f.rules {
			if m.size == nil || b.errs.Len() > before {
				break
			}
			switch name, arg, _ := strings.Cut(rule, "="); name {
			case "oneof":
				if !m.list && !slices.Contains(strings.Fields(arg), m.text) {
					b.errs.Errorf(f.entry.Value.Pos, "%s must be %s", f.entry.Key.Value, diag.OneOf(strings.Fields(arg)))
				}
			case "min", "max":
				b.checkBound(f, m, name, arg, keys, numbers)
			}
		}
	}
}

// checkBound takes a bound that is written as in a spec, or as a sum of keys.
func (b *builder) checkBound(f setField, m measure, rule, arg string, keys []string, numbers map[string]constant.Value) {
	basic, _ := m.typ.Underlying().(*types.Basic)
	bound, err := parseScalar(spec.Value{Kind: spec.Scalar, Text: arg}, m.typ, basic)
	text := arg + m.unit
	if terms := strings.Split(arg, "+"); !slices.ContainsFunc(terms, func(key string) bool { return !slices.Contains(keys, key) }) {
		terms = slices.DeleteFunc(terms, func(key string) bool { return numbers[key] == nil })
		if len(terms) == 0 {
			return
		}
		bound, err = constant.MakeInt64(0), nil
		for _, key := range terms {
			bound = constant.BinaryOp(bound, token.ADD, numbers[key])
		}
		text = strings.Join(terms, " + ") + m.unit + ", which is " + bound.String()
	}
	switch key := f.entry.Key; {
	case err != nil:
		b.errs.Errorf(key.Pos, "the tag of %s has a bad rule %s=%s", f.Name(), rule, arg).
			Notef(b.position(f.Pos()), "%s is declared here", f.Name()).Hintf("%v", err)
	case rule == "min" && constant.Compare(m.size, token.LSS, bound):
		b.errs.Errorf(f.entry.Value.Pos, "%s must be at least %s", key.Value, text)
	case rule == "max" && constant.Compare(m.size, token.GTR, bound):
		b.errs.Errorf(f.entry.Value.Pos, "%s must be at most %s", key.Value, text)
	}
}
