package templates

import (
	"go/constant"
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// check writes the call that holds variables to a rule.
func (f *file) check(g *jen.Group, rule spec.Rule) {
	args := []jen.Code{f.holds(rule), jen.Lit(rule.Text)}
	for _, v := range rule.Variables() {
		args = append(args, jen.Lit(v.Key))
	}
	g.Add(f.v("r")).Dot("Check").Call(args...)
}

func (f *file) holds(rule spec.Rule) jen.Code {
	v := rule.Terms[0].Variable
	switch {
	case rule.PowerOfTwo:
		return f.vars("PowerOfTwo").Call(f.variable(v))
	case rule.OneOf != nil:
		value, t := f.variable(v), f.plan.VariableTypes[v].Type
		if !types.Identical(t, t.Underlying()) { // whose String method would give another text
			value = f.typ(t.Underlying()).Call(value)
		}
		args := []jen.Code{value}
		for _, text := range rule.OneOf {
			args = append(args, jen.Lit(text))
		}
		return f.vars("OneOf").Call(args...)
	}
	t, alike := f.commonType(rule)
	return f.sum(rule.Terms, t, alike).Op("<=").Add(f.sum(rule.Limit, t, alike))
}

// termType is that of a term with a variable.
func (f *file) termType(term spec.Term) types.Type {
	if t, inWith := f.plan.VariableTypes[term.Variable]; inWith && !term.Length {
		return t.Type
	}
	if term.Variable.Parser.Type == spec.GoDuration {
		return types.Typ[types.Int64]
	}
	return types.Typ[types.Int]
}

// commonType returns the type that a rule's two terms can be compared in as they are.
// With none, or with a sum that could overflow, they are compared as float64.
func (f *file) commonType(rule spec.Rule) (t types.Type, ok bool) {
	terms := slices.Concat(rule.Terms, rule.Limit)
	t = f.termType(terms[slices.IndexFunc(terms, func(term spec.Term) bool { return term.Variable != nil })])
	differs := func(term spec.Term) bool {
		if term.Variable != nil {
			return !types.Identical(f.termType(term), t)
		}
		return basicInfo(t)&types.IsFloat == 0 && (term.Value.Kind() != constant.Int || !gotype.Fits(term.Value, t))
	}
	if len(terms) > 2 || slices.ContainsFunc(terms, differs) {
		return types.Typ[types.Float64], false
	}
	return t, true
}

func (f *file) sum(terms []spec.Term, t types.Type, alike bool) *jen.Statement {
	var operands []jen.Code
	for _, term := range terms {
		if term.Variable == nil {
			operands = append(operands, f.constant(plan.Literal{Type: t, Constant: term.Value}))
			continue
		}
		value := f.variable(term.Variable)
		if term.Characters {
			value = f.qual("unicode/utf8", "RuneCountInString").Call(jen.String().Call(value))
		} else if term.Length {
			value = jen.Len(value)
		}
		if !alike {
			value = jen.Float64().Call(value)
		}
		operands = append(operands, value)
	}
	return jen.Custom(jen.Options{Separator: " + "}, operands...)
}
