package templates

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/jsonplan"
	"github.com/loopgen/loopgen/internal/plan"
)

// A checker writes the statements that hold an input to its rules.
type checker struct {
	*file
	checks *httpplan.Checks
	bad    jen.Code // a pointer to the typed.Problems in the variable bad
	depth  int      // of the loops around them
}

func (c checker) note(method string, args ...jen.Code) *jen.Statement {
	return c.v("bad").Dot(method).Call(args...)
}

func (c checker) inner() checker {
	c.depth++
	return c
}

// value checks v, whose path the problems have in hand.
func (c checker) value(t *jsonplan.Type, v place) []jen.Code {
	switch {
	case !c.checks.Within(t):
		return nil
	case t.Function || t.Recursive:
		return []jen.Code{c.function(t).Call(c.bad, v.address())}
	}
	code, declares := c.inline(t, v)
	if declares {
		return []jen.Code{jen.Block(code...)}
	}
	return code
}

func (c checker) function(t *jsonplan.Type) *jen.Statement {
	return typedFunction(c.file, c.typed.checkers, t, "check", t.Go, func(name string) {
		bad, v := c.v("bad"), c.v("v")
		body, _ := checker{file: c.file, checks: c.checks, bad: bad}.inline(t, place{code: v, pointer: true})
		c.declare("", jen.Func().Id(name).Params(jen.Add(bad).Op("*").Add(c.typedGen("Problems")), jen.Add(v).Op("*").Add(c.typ(t.Go))).Block(body...))
	})
}

// inline reports too whether its statements declare a variable.
func (c checker) inline(t *jsonplan.Type, v place) (code []jen.Code, declares bool) {
	parts, mark := c.parts(t, v), c.v("mark")
	if c.checks.Validator(t) == nil || parts == nil {
		return append(parts, c.validate(t, v, c.note("Mark"))...), false
	}
	return slices.Concat([]jen.Code{jen.Add(mark).Op(":=").Add(c.note("Mark"))}, parts, c.validate(t, v, mark)), true
}

// validate calls the Validate method of v, if it has one and has had no problem since mark.
func (c checker) validate(t *jsonplan.Type, v place, mark jen.Code) []jen.Code {
	validator := c.checks.Validator(t)
	if validator == nil {
		return nil
	}
	sound := c.note("Sound", mark)
	for _, selector := range validator.Behind {
		embedded, _ := v.field(selector)
		sound.Op("&&").Add(embedded.code).Op("!=").Nil()
	}
	return []jen.Code{jen.If(sound).Block(c.note("Validated", jen.Add(v.code).Dot("Validate").Call()))}
}

// parts checks what v holds.
func (c checker) parts(t *jsonplan.Type, v place) (code []jen.Code) {
	if t.Reads == jsonplan.ByText {
		return nil
	}
	for _, f := range t.Fields {
		code = append(code, c.member(f, v)...)
	}
	if t.Elem == nil || !c.checks.Within(t.Elem) {
		return code
	}
	switch t.Kind {
	case jsonplan.Pointer:
		return []jen.Code{jen.If(v.value().Op("!=").Nil()).Block(c.value(t.Elem, v.pointee())...)}
	case jsonplan.Map:
		return []jen.Code{c.entries(t, v)}
	}
	i := c.nested("i", c.depth)
	return []jen.Code{jen.For(jen.Add(i).Op(":=").Range().Add(v.value())).Block(c.inner().below(c.note("Index", i), t.Elem, v.index(i))...)}
}

// below checks v between a step into it and the step out.
func (c checker) below(step jen.Code, t *jsonplan.Type, v place) []jen.Code {
	return slices.Concat([]jen.Code{step}, c.value(t, v), []jen.Code{c.note("Leave")})
}

func (c checker) entries(t *jsonplan.Type, v place) jen.Code {
	key, entry := c.nested("key", c.depth), c.nested("entry", c.depth)
	var step jen.Code
	switch t.Key.Kind {
	case jsonplan.String:
		step = c.note("Enter", jen.String().Call(key))
	case jsonplan.Int, jsonplan.Uint:
		step = c.note("Index", jen.Int().Call(key))
	default: // whose text would cost an allocation
		key, step = jen.Id("_"), c.note("Enter", jen.Lit("*"))
	}
	return jen.For(jen.List(key, entry).Op(":=").Range().Add(v.value())).Block(c.inner().below(step, t.Elem, place{code: entry})...)
}

func (c checker) member(f *jsonplan.Field, v place) (code []jen.Code) {
	rules := c.checks.Rules(f)
	field, pointers := v.field(f.Selector)
	if httpplan.RefusesEmpty(rules, f.Var.Type()) {
		code = append(code, jen.If(field.value().Op("==").Lit("")).Block(c.note("Add", jen.Lit(f.Name), jen.Lit("must not be empty"))))
	}
	code = append(code, c.rules(f.Name, rules, f.Var.Type(), field)...)
	if c.checks.Within(f.Type) {
		code = append(code, c.below(c.note("Enter", jen.Lit(f.Name)), f.Type, field)...)
	}
	for _, embedded := range slices.Backward(pointers) {
		if code != nil {
			code = []jen.Code{jen.If(embedded.value().Op("!=").Nil()).Block(code...)}
		}
	}
	return code
}

// rules applies min, max and oneof to v, of type t, which has that name in the value in hand.
func (c checker) rules(name string, r plan.Rules, t types.Type, v place) (code []jen.Code) {
	if !r.Bounds() {
		return nil
	}
	if elem, pointer := gotype.Deref(t); pointer {
		return []jen.Code{jen.If(v.value().Op("!=").Nil()).Block(c.rules(name, r, elem, v.pointee())...)}
	}
	refuse := func(message string) jen.Code { return c.note("Add", jen.Lit(name), jen.Lit(message)) }
	if r.Min != nil {
		code = append(code, jen.If(c.beyond(v, r.Unit, "<", r.Min)).Block(refuse(r.TooSmall())))
	}
	if r.Max != nil {
		code = append(code, jen.If(c.beyond(v, r.Unit, ">", r.Max)).Block(refuse(r.TooLarge())))
	}
	switch i := c.nested("i", c.depth); {
	case r.OneOf == nil:
	case r.Unit == plan.Items:
		code = append(code, c.note("Enter", jen.Lit(name)), jen.For(jen.Add(i).Op(":=").Range().Add(v.value())).Block(
			c.oneOf(r, v.index(i), c.note("Index", i), c.note("Add", jen.Lit(""), jen.Lit(r.NotListed())), c.note("Leave")),
		), c.note("Leave"))
	default:
		code = append(code, c.oneOf(r, v, refuse(r.NotListed())))
	}
	return code
}

func (c checker) beyond(v place, unit plan.Unit, operator string, bound *plan.Operand) jen.Code {
	limit := c.constant(bound.Literal)
	switch unit {
	case plan.Itself:
		return v.value().Op(operator).Add(limit)
	case plan.Characters:
		return c.typedGen(map[string]string{"<": "Shorter", ">": "Longer"}[operator]).Call(v.value(), limit)
	}
	return jen.Len(v.value()).Op(operator).Add(limit)
}

func (c checker) oneOf(r plan.Rules, v place, otherwise ...jen.Code) jen.Code {
	var listed []jen.Code
	for _, o := range r.OneOf {
		listed = append(listed, c.constant(o.Literal))
	}
	return jen.Switch(v.value()).Block(jen.Case(listed...), jen.Default().Block(otherwise...))
}
