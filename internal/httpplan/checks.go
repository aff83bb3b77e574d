package httpplan

import (
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/jsonplan"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/shape"
)

// Checks are the rules and the Validate methods in the JSON of a server's inputs.
type Checks struct {
	rules      map[*jsonplan.Field]plan.Rules
	validators map[*jsonplan.Type]*Validator
	within     map[*jsonplan.Type]bool // has an entry for each type that has been seen
	ruled      map[*jsonplan.Type]bool
	opaque     map[*jsonplan.Type]bool // has been seen where generated code does not read it
}

// A Validator is the Validate method of a type.
type Validator struct {
	Method *types.Func
	Behind [][]*types.Var // the selectors of the embedded pointers and interfaces that it is promoted through
}

func newChecks() *Checks {
	return &Checks{
		rules: map[*jsonplan.Field]plan.Rules{}, validators: map[*jsonplan.Type]*Validator{},
		within: map[*jsonplan.Type]bool{}, ruled: map[*jsonplan.Type]bool{}, opaque: map[*jsonplan.Type]bool{},
	}
}

// Rules returns those of a member.
func (c *Checks) Rules(f *jsonplan.Field) plan.Rules { return c.rules[f] }

// Validator returns that of t, or nil.
func (c *Checks) Validator(t *jsonplan.Type) *Validator { return c.validators[t] }

// Within reports whether there is anything to check in a value of t, once it is read.
func (c *Checks) Within(t *jsonplan.Type) bool { return c.within[t] }

// Ruled reports whether t or a part of it has a rule of any kind.
func (c *Checks) Ruled(t *jsonplan.Type) bool { return c.ruled[t] }

// Validators lists the Validate methods that the input and its parts have.
func (in *Input) Validators() (methods []*types.Func) {
	c, seen, queue := in.Checks, map[*jsonplan.Type]bool{}, []*jsonplan.Type{in.JSON}
	for _, p := range in.Params {
		queue = append(queue, p.Type)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if t := queue[0]; c.within[t] && !seen[t] {
			seen[t], queue = true, append(queue, partsOf(t)...)
			if v := c.validators[t]; v != nil {
				methods = append(methods, v.Method.Origin())
			}
		}
	}
	return methods
}

// RefusesEmpty reports whether a member's rules make a string that is present, but empty, an error.
func RefusesEmpty(rules plan.Rules, t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && rules.Required && basic.Info()&types.IsString != 0
}

// partsOf returns the types of what a value of t holds, as far as JSON knows.
func partsOf(t *jsonplan.Type) (parts []*jsonplan.Type) {
	if t.Reads == jsonplan.ByText {
		return nil
	}
	if t.Elem != nil {
		parts = append(parts, t.Elem)
	}
	for _, f := range t.Fields {
		parts = append(parts, f.Type)
	}
	return parts
}

// A checkWalk plans the checks of the types that one input is the first to have.
type checkWalk struct {
	*Checks
	site
	root  *jsonplan.Type   // if it has parameters
	added []*jsonplan.Type // each after its parts, but for cycles
}

func (c *Checks) add(at site, t *jsonplan.Type, hasParams bool) {
	w := &checkWalk{Checks: c, site: at}
	if hasParams {
		w.root = t
	}
	w.visit(t)
	w.spread(c.within)
	w.spread(c.ruled)
	for _, t := range w.added {
		w.checkReach(t)
	}
}

// spread adds to a set each type that has a part in it.
func (w *checkWalk) spread(set map[*jsonplan.Type]bool) {
	for changed := true; changed; {
		changed = false
		for _, t := range w.added {
			if !set[t] && slices.ContainsFunc(partsOf(t), func(part *jsonplan.Type) bool { return set[part] }) {
				set[t], changed = true, true
			}
		}
	}
}

func (w *checkWalk) visit(t *jsonplan.Type) {
	if _, seen := w.within[t]; seen {
		return
	}
	w.within[t] = w.addValidator(t)
	if t.Kind == jsonplan.Struct && t.Reads != jsonplan.ByText {
		w.addRules(t)
	}
	for _, part := range partsOf(t) {
		w.visit(part)
	}
	w.added = append(w.added, t)
}

var validates = shape.Shape{Name: "Validate", Results: onlyError}

func (w *checkWalk) addValidator(t *jsonplan.Type) bool {
	if t.Kind == jsonplan.Pointer || types.IsInterface(t.Go) {
		return false
	}
	found, index, _ := types.LookupFieldOrMethod(t.Go, true, nil, validates.Name)
	if found == nil && index != nil {
		w.Errors().Errorf(w.pos, "%s embeds two types that have Validate, so Go promotes neither", gotype.String(t.Go)).
			Hintf("give it its own Validate that calls them")
	}
	if !has(t.Go, validates) {
		return false
	}
	v := &Validator{Method: found.(*types.Func)}
	var selector []*types.Var
	holder := t.Go
	for _, i := range index[:len(index)-1] {
		f := holder.Underlying().(*types.Struct).Field(i)
		holder, _ = gotype.Deref(f.Type())
		nilable := isPointer(f) || types.IsInterface(f.Type())
		if !w.Output().Sees(f) && nilable { // which nothing can have set
			return false
		}
		if w.Output().Sees(f) {
			selector = append(slices.Clip(selector), f)
		}
		if nilable {
			v.Behind = append(v.Behind, selector)
		}
	}
	w.validators[t] = v
	return true
}

func (w *checkWalk) addRules(t *jsonplan.Type) {
	members := map[*types.Var]bool{}
	for _, f := range t.Fields {
		rules := w.RulesOf(w.pos, f.Var, string(f.Tag))
		members[f.Var], w.rules[f] = true, rules
		w.ruled[t] = w.ruled[t] || plan.HasRules(string(f.Tag))
		w.within[t] = w.within[t] || rules.Bounds() || RefusesEmpty(rules, f.Var.Type())
	}
	for _, f := range declaredFields(t.Go) {
		switch named := placesOf(f.tag); {
		case len(named) > 0 && t == w.root:
		case len(named) > 0 && !inJSON(f.tag) && t.Reads == jsonplan.ByKind:
			w.FieldErrorf(w.pos, f.Var, "%s has a %s tag, but %s is inside the JSON", f.Name(), named[0], gotype.String(t.Go)).
				Hintf("move the field to the input itself, or embed its struct there; or give it a json tag, to read it from the JSON")
		case !members[f.Var] && plan.HasRules(string(f.tag)):
			w.FieldErrorf(w.pos, f.Var, "%s has rules, but no member of the JSON sets it", f.Name()).
				Hintf("export it and give it a json name of its own, or remove the rules")
		}
	}
}

// checkReach refuses what would silently do nothing, where generated code does not read t.
func (w *checkWalk) checkReach(t *jsonplan.Type) {
	switch {
	case t.Reads == jsonplan.ByJSON:
		w.checkOpaque(t, gotype.String(t.Go)+" has an UnmarshalJSON")
	case t.Delegated != "":
		w.checkOpaque(t, "encoding/json reads "+gotype.String(t.Go)+": "+t.Delegated)
	}
	for _, f := range t.Fields {
		if f.Selector == nil && (w.rules[f].Bounds() || w.within[f.Type]) {
			w.FieldErrorf(w.pos, f.Var, "generated code cannot reach %s to check it", f.Var.Name()).Hintf("export the embedded types that lead to it")
		}
	}
	if t.Recursive && !t.Function && w.within[t] {
		w.CheckType(w.pos, t.Go)
	}
}

func (w *checkWalk) checkOpaque(t *jsonplan.Type, why string) {
	if w.opaque[t] {
		return
	}
	w.opaque[t] = true
	for _, f := range t.Fields {
		if rules := w.rules[f]; rules.Required || rules.Default != nil {
			w.FieldErrorf(w.pos, f.Var, "%s cannot be required or have a default, since %s", f.Var.Name(), why).
				Hintf("use min, or a Validate method")
		}
	}
	for _, part := range partsOf(t) {
		w.checkOpaque(part, why)
	}
}
