package plan

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode/utf8"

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
	characters bool // are what the length counts, and not bytes
	variable   *spec.Variable
}

func (m measure) term() spec.Term {
	return spec.Term{Variable: m.variable, Length: m.unit != "", Characters: m.characters, Value: m.size}
}

func measureOf(l Literal) measure {
	length := measure{typ: types.Typ[types.Int], unit: " in length", variable: l.Variable}
	switch l.Type.Underlying().(type) {
	case *types.Pointer:
		return measureOf(l.Items[0])
	case *types.Slice, *types.Map:
		if l.Constant == nil {
			length.size = constant.MakeInt64(int64(len(l.Items)))
			return length
		}
	}
	switch {
	case l.Constant == nil || l.Constant.Kind() == constant.Bool:
		return measure{}
	case l.Constant.Kind() == constant.String:
		length.text = constant.StringVal(l.Constant)
		length.size = constant.MakeInt64(int64(len(length.text)))
		if unit, _ := unitOf(l.Type); unit == Characters {
			length.size, length.characters = constant.MakeInt64(int64(utf8.RuneCountInString(length.text))), true
		}
		return length
	}
	return measure{size: l.Constant, typ: l.Type, text: l.Constant.ExactString(), variable: l.Variable}
}

// scalarsOf returns what oneof is about: the value, or each of its items.
func scalarsOf(l Literal) (all []Literal) {
	if l.Constant != nil {
		return []Literal{l}
	}
	for _, item := range l.Items {
		all = append(all, scalarsOf(item)...)
	}
	return all
}

func (b *builder) badRule(pos token.Position, f *types.Var, rule string, why error) {
	b.fieldErrorf(pos, f, "the tag of %s has a bad rule %s", f.Name(), rule).Hintf("%v", why)
}

// checkRules checks each field against its min, max and oneof. keys are those of
// all the type's fields. A field is held to the first rule that it breaks.
func (b *builder) checkRules(set []setField, keys []string) {
	numbers := map[string]spec.Term{}
	for _, f := range set {
		if m := measureOf(f.value); m.size != nil && m.unit == "" {
			numbers[snakeCase(f.Name())] = m.term()
		}
	}
	for _, f := range set {
		m, before := measureOf(f.value), b.errs.Len()
		for _, rule := range f.rules {
			if m.size == nil || b.errs.Len() > before {
				break
			}
			switch name, arg, _ := strings.Cut(rule, "="); name {
			case "required":
				b.checkRequired(f, m)
			case "oneof":
				for _, value := range scalarsOf(f.value) {
					b.checkOneOf(f, measureOf(value), strings.Fields(arg))
				}
			case "min", "max":
				b.checkBound(f, m, name, arg, keys, numbers)
			}
		}
	}
}

// checkRequired refuses the only way for a variable to come to an empty text.
func (b *builder) checkRequired(f setField, m measure) {
	if v := m.variable; v != nil && !v.Unknown() && m.unit != "" && m.text == "" {
		b.errs.Errorf(f.entry.Value.Pos, "%s is required, so its default cannot be empty", f.entry.Key.Value).
			Hintf("write ${%s}, which has to be set, or give it a default", v.References[0].Name)
	}
}

func (b *builder) checkOneOf(f setField, m measure, texts []string) {
	rule := spec.Rule{Text: f.entry.Key.Value + " must be " + diag.OneOf(texts), Terms: []spec.Term{m.term()}, OneOf: texts}
	known := b.checksNow(rule)
	if known && !slices.Contains(texts, m.text) {
		b.errs.Errorf(f.entry.Value.Pos, "%s", rule.Text)
	}
}

// checkBound takes a bound that is written as in a spec, or as a sum of keys.
func (b *builder) checkBound(f setField, m measure, word, arg string, keys []string, numbers map[string]spec.Term) {
	basic, _ := m.typ.Underlying().(*types.Basic)
	bound, err := parseScalar(spec.Value{Kind: spec.Scalar, Text: arg}, m.typ, basic)
	terms, text, total := []spec.Term{{Value: bound}}, arg+m.unit, ""
	if names := strings.Split(arg, "+"); !slices.ContainsFunc(names, func(key string) bool { return !slices.Contains(keys, key) }) {
		names = slices.DeleteFunc(names, func(key string) bool { return numbers[key].Value == nil })
		if len(names) == 0 {
			return
		}
		terms, bound, err = nil, constant.MakeInt64(0), nil
		for _, key := range names {
			terms, bound = append(terms, numbers[key]), constant.BinaryOp(bound, token.ADD, numbers[key].Value)
		}
		text, total = strings.Join(names, " + ")+m.unit, ", which is "+bound.String()
	}
	key := f.entry.Key
	if err != nil {
		b.badRule(key.Pos, f.Var, word+"="+arg, err)
		return
	}
	rule, beyond := spec.Rule{Text: key.Value + " must be at most " + text, Terms: []spec.Term{m.term()}, Limit: terms}, token.GTR
	if word == "min" {
		rule, beyond = spec.Rule{Text: key.Value + " must be at least " + text, Terms: terms, Limit: []spec.Term{m.term()}}, token.LSS
	}
	known := b.checksNow(rule)
	if known && constant.Compare(m.size, beyond, bound) {
		b.errs.Errorf(f.entry.Value.Pos, "%s%s", rule.Text, total)
	}
}
