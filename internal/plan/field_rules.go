package plan

import (
	"errors"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// Rules are a loopgen tag on a field whose value comes at run time. They are about what
// a pointer points to, and OneOf is about each element of a slice.
type Rules struct {
	Required bool
	Default  *Literal // of the field's own type
	Unit     Unit     // of Min and Max
	Min, Max *Operand
	OneOf    []Operand
}

// An Operand is a value in a rule.
type Operand struct {
	Literal
	Text string // as the tag has it
}

// A Unit is what min and max count.
type Unit string

// The units.
const (
	Itself     Unit = "" // a number's value
	Characters Unit = "character"
	Bytes      Unit = "byte"
	Items      Unit = "item"
)

// unitOf reports too whether t has a value or a length at all.
func unitOf(t types.Type) (Unit, bool) {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Info()&types.IsString != 0 {
			return Characters, !gotype.Is(t, "encoding/json", "Number")
		}
		return Itself, u.Info()&(types.IsInteger|types.IsFloat) != 0
	case *types.Slice:
		if types.Identical(u, gotype.Bytes) {
			return Bytes, true
		}
		return Items, true
	case *types.Map:
		return Items, true
	}
	return Itself, false
}

// Bounds reports whether the rules say which values there may be.
func (r Rules) Bounds() bool { return r.Min != nil || r.Max != nil || r.OneOf != nil }

// TooSmall says what a value under Min must be.
func (r Rules) TooSmall() string { return r.must("at least", r.Min) }

// TooLarge says what a value over Max must be.
func (r Rules) TooLarge() string { return r.must("at most", r.Max) }

func (r Rules) must(relation string, bound *Operand) string {
	switch text := bound.Constant.ExactString(); {
	case r.Unit == Itself:
		return "must be " + relation + " " + bound.Text
	case text == "1":
		return fmt.Sprintf("must have %s 1 %s", relation, r.Unit)
	default:
		return fmt.Sprintf("must have %s %s %ss", relation, text, r.Unit)
	}
}

// NotListed says what a value that is none of OneOf must be.
func (r Rules) NotListed() string {
	var texts []string
	for _, o := range r.OneOf {
		texts = append(texts, o.Text)
	}
	return "must be " + diag.OneOf(texts)
}

// Needed reports whether a field of type t cannot be left out: it is required, or
// would be left with a zero that breaks a rule.
func (r Rules) Needed(t types.Type) bool {
	if _, optional := gotype.Deref(t); r.Required || optional || r.Default != nil || !r.Bounds() {
		return r.Required
	}
	zero := Literal{Type: t}
	switch r.Unit {
	case Itself:
		zero.Constant = constant.MakeInt64(0)
	case Characters:
		zero.Constant = constant.MakeString("")
	}
	return r.broken(zero) != ""
}

// broken says what is wrong with a value, if anything.
func (r Rules) broken(value Literal) string {
	size := measureOf(value).size
	unlisted := func(l Literal) bool {
		return !slices.ContainsFunc(r.OneOf, func(o Operand) bool { return constant.Compare(o.Constant, token.EQL, l.Constant) })
	}
	switch {
	case r.Min != nil && constant.Compare(size, token.LSS, r.Min.Constant):
		return r.TooSmall()
	case r.Max != nil && constant.Compare(size, token.GTR, r.Max.Constant):
		return r.TooLarge()
	case r.OneOf != nil && slices.ContainsFunc(scalarsOf(value), unlisted):
		return r.NotListed()
	}
	return ""
}

// HasRules reports whether a field's tag says anything about its value.
func HasRules(tag string) bool {
	return slices.ContainsFunc(rulesOf(tag), func(rule string) bool { return rule == "required" || strings.Contains(rule, "=") })
}

// FieldErrorf reports a mistake in a field, with a note of where that is declared.
func (d *Draft) FieldErrorf(pos token.Position, f *types.Var, format string, args ...any) *diag.Diagnostic {
	return d.methods.fieldErrorf(pos, f, format, args...)
}

func (b *builder) fieldErrorf(pos token.Position, f *types.Var, format string, args ...any) *diag.Diagnostic {
	declared := b.position(f.Pos())
	d := b.errs.Errorf(pos, format, args...).Notef(declared, "%s is declared here", f.Name())
	return d.Because(declared.String() + d.Message)
}

// RulesOf reads the loopgen tag of a field, and reports its mistakes at pos.
func (d *Draft) RulesOf(pos token.Position, f *types.Var, tag string) (r Rules) {
	b, before, seen := d.methods.builder, d.Errors().Len(), map[string]bool{}
	for _, rule := range rulesOf(tag) {
		if !b.checkWord(pos, f, rule) {
			continue
		}
		word, arg, _ := strings.Cut(rule, "=")
		err := b.addRule(&r, word, arg, f.Type())
		if seen[word] {
			err = errors.New(word + " is there twice")
		}
		seen[word] = true
		if err != nil {
			b.badRule(pos, f, rule, err)
		}
	}
	switch {
	case d.Errors().Len() > before:
		return Rules{}
	case r.Min != nil && r.Max != nil && constant.Compare(r.Min.Constant, token.GTR, r.Max.Constant):
		d.FieldErrorf(pos, f, "the min of %s is over its max, so no value would pass", f.Name())
	case r.Default == nil:
	case r.Required:
		d.FieldErrorf(pos, f, "%s is required, so its default would never be used", f.Name()).Hintf("remove one of them")
	case r.broken(*r.Default) != "":
		d.FieldErrorf(pos, f, "the default of %s breaks its rules: it %s", f.Name(), r.broken(*r.Default))
	case r.Default.Constant == nil:
		d.CheckType(pos, f.Type())
	}
	return r
}

func (b *builder) addRule(r *Rules, word, arg string, field types.Type) (err error) {
	t, _ := gotype.Deref(field)
	unit, measured := unitOf(t)
	r.Unit = unit
	switch word {
	case "required":
		r.Required = true
	case "default":
		r.Default = new(Literal)
		*r.Default, err = b.defaultOf(arg, field)
	case "oneof":
		r.OneOf, err = b.choices(arg, t)
	case "min", "max":
		if !measured {
			return fmt.Errorf("%s is for a number, a string, a slice or a map, and not %s; use a Validate method", word, gotype.String(t))
		}
		bound := &Operand{Text: arg}
		bound.Literal, err = b.bound(arg, t, unit)
		if word == "min" {
			r.Min = bound
		} else {
			r.Max = bound
		}
	}
	return err
}

func (b *builder) bound(text string, t types.Type, unit Unit) (Literal, error) {
	if unit != Itself {
		t = types.Typ[types.Int]
	}
	l, err := b.ruleValue(text, t)
	switch {
	case err != nil && token.IsIdentifier(strings.ReplaceAll(text, "+", "")):
		err = fmt.Errorf("%w; compare two fields in a Validate method", err)
	case err == nil && unit != Itself && constant.Sign(l.Constant) < 0:
		err = errors.New("a length cannot be negative")
	}
	return l, err
}

func (b *builder) choices(arg string, t types.Type) (all []Operand, err error) {
	if list, ok := t.Underlying().(*types.Slice); ok && !isScalar(t) {
		t = list.Elem()
	}
	basic, ok := t.Underlying().(*types.Basic)
	if !ok || basic.Info()&(types.IsString|types.IsInteger) == 0 {
		return nil, fmt.Errorf("oneof is for a string, an integer or a slice of them, and not %s", gotype.String(t))
	}
	for text := range strings.FieldsSeq(arg) {
		l := Literal{Type: t, Constant: constant.MakeString(text)}
		if basic.Info()&types.IsString == 0 {
			if l, err = b.ruleValue(text, t); err != nil {
				return nil, err
			}
		}
		if slices.ContainsFunc(all, func(o Operand) bool { return constant.Compare(o.Constant, token.EQL, l.Constant) }) {
			return nil, errors.New(text + " is there twice")
		}
		all = append(all, Operand{l, text})
	}
	return all, nil
}

// defaultOf takes a slice's elements with spaces between them, as oneof does.
func (b *builder) defaultOf(text string, t types.Type) (Literal, error) {
	l := Literal{Type: t}
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		item, err := b.ruleValue(text, u.Elem())
		return Literal{Type: t, Items: []Literal{item}}, err
	case *types.Slice:
		if isScalar(t) {
			break
		}
		for word := range strings.FieldsSeq(text) {
			item, err := b.ruleValue(word, u.Elem())
			if err != nil {
				return l, err
			}
			l.Items = append(l.Items, item)
		}
		return l, nil
	}
	return b.ruleValue(text, t)
}

// ruleValue reads text as a spec's value is read.
func (b *builder) ruleValue(text string, t types.Type) (Literal, error) {
	basic, ok := t.Underlying().(*types.Basic)
	if !ok {
		return Literal{}, fmt.Errorf("a tag can give a number, a string, a bool or a duration, and not %s", gotype.String(t))
	}
	if c := b.constantNamed(text, t); c != nil {
		return Literal{Type: t, Constant: c.Val()}, nil
	}
	value, err := parseScalar(spec.Value{Kind: spec.Scalar, Text: text}, t, basic)
	return Literal{Type: t, Constant: value}, err
}
