package plan

import (
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A Union is a struct with a field that has the tag loopgen:"case", and says which of the
// others has the value.
type Union struct {
	Type  *types.Named
	Tag   *types.Var
	Cases []Case
}

// A Case is a field of a Union. Its constant has the union's name, and then the field's.
type Case struct {
	*types.Var
	Const *types.Const
}

// unionOf returns nil if t is no union.
func unionOf(t types.Type) *Union {
	named, ok := types.Unalias(t).(*types.Named)
	fields := fieldsOf(t)
	i := slices.IndexFunc(fields, func(f field) bool { return slices.Contains(f.rules, "case") })
	if !ok || i < 0 {
		return nil
	}
	u := &Union{Type: named, Tag: fields[i].Var}
	for _, f := range fields {
		c, ok := named.Obj().Pkg().Scope().Lookup(named.Obj().Name() + f.Name()).(*types.Const)
		if ok && types.Identical(c.Type(), u.Tag.Type()) {
			u.Cases = append(u.Cases, Case{f.Var, c})
		}
	}
	return u
}

// unionsIn lists the fields of a message that are unions, as route_by would name them.
func unionsIn(message types.Type) (names []string) {
	message, _ = gotype.Deref(message)
	for _, f := range fieldsOf(message) {
		if unionOf(f.Type()) != nil {
			names = append(names, snakeCase(f.Name()))
		}
	}
	return names
}

// Case returns the one that a route is for, or nil.
func (u *Union) Case(r spec.Route) *Case {
	i := slices.IndexFunc(u.Cases, func(c Case) bool { return c.Name() == r.Key.Text })
	if i < 0 || r.Default {
		return nil
	}
	return &u.Cases[i]
}

// withCases adds each shape again, with the value of a case as its last parameter.
func withCases(shapes []RouteShape) []RouteShape {
	for _, s := range shapes {
		s.Text, s.Params = "", slices.Concat(s.Params, []shape.Slot{shape.Value})
		shapes = append(shapes, s)
	}
	return shapes
}

// caseParam returns that parameter of the ith route's method, or nil.
func (d *Draft) caseParam(i int) *types.Var {
	f := d.Method(d.RouteCalls[i].Method)
	if f == nil || gotype.IsInvalid(f.Type()) || !slices.ContainsFunc(keyedShapes[len(keyedShapes)/2:], func(s RouteShape) bool { return s.Fits(f) }) {
		return nil
	}
	return f.Signature().Params().At(f.Signature().Params().Len() - 1)
}

// routeCases is route for a key that is a union.
func (d *Draft) routeCases(router *Router) {
	m, u := d.methods, router.Union
	var names []string
	for _, c := range u.Cases {
		names = append(names, c.Name())
	}
	left, allKnown := slices.Clone(names), true
	for i, r := range d.Entry.Routes {
		switch c := u.Case(r); {
		case r.Default:
			d.checkTakesNoCase(i, names)
			d.DropDefault(r.Key.Pos)
			d.Default = &d.RouteCalls[i]
		case c == nil:
			d.noCase(r.Key, router, names)
			allKnown = false
		case m.checkName(r.Key.Pos, c.Const.Pkg(), c.Const.Name()):
			left = slices.DeleteFunc(left, func(name string) bool { return name == c.Name() })
			route := Route{Key: Literal{Type: u.Tag.Type(), Named: c.Const, Constant: c.Const.Val()}, Of: c.Name(), Call: d.RouteCalls[i]}
			if d.takesCase(i, c) {
				route.Case = router.Key + "." + c.Name()
			}
			router.Routes = append(router.Routes, route)
		}
	}
	if allKnown && len(left) > 0 && d.Default == nil {
		m.errs.Errorf(m.pos, "%s has no route for a message whose %s is %s", d.Label, snakeCase(router.Key), diag.OneOf(left)).
			Hintf("add a route for each case, or a default route")
	}
	d.Router = router
}

func (d *Draft) noCase(key spec.Value, router *Router, names []string) {
	errs := d.methods.errs
	e := errs.Errorf(key.Pos, "%s has no case %s", gotype.String(router.Union.Type), key.Text).Hintf("a key is the name of a case, such as %s", diag.OneOf(names[:min(len(names), 2)]))
	if _, err := key.Int(); err == nil {
		e.Hint += "; to route by a number, name its field with route_by"
	} else if errs.Len() <= diag.MaxShown { // a search for each of many would be quadratic
		e.Suggest(key.Text, names)
	}
}

// takesCase reports whether the ith route's method takes the value of c, with an error if it
// takes another.
func (d *Draft) takesCase(i int, c *Case) bool {
	r, param := d.Entry.Routes[i], d.caseParam(i)
	if param == nil || types.Identical(param.Type(), c.Type()) {
		return param != nil
	}
	e := d.MethodErrorf(r.Key.Pos, r.Method.Value, "%s.%s takes %s, but the value of %s is %s", d.Label, r.Method.Value, gotype.String(param.Type()), c.Name(), gotype.String(c.Type())).
		Hintf("make its last parameter %s, or remove that parameter", gotype.String(c.Type()))
	if slices.ContainsFunc(d.Entry.Routes, func(other spec.Route) bool {
		return other.Method.Value == r.Method.Value && other.Key.Text != r.Key.Text
	}) {
		e.Hintf("give each case a method of its own; or remove the last parameter, and find the value in the message")
	}
	return false
}

func (d *Draft) checkTakesNoCase(i int, names []string) {
	if d.caseParam(i) == nil {
		return
	}
	r := d.Entry.Routes[i]
	e := d.MethodErrorf(r.Key.Pos, r.Method.Value, "%s.%s takes the value of a case, but the default route is for any", d.Label, r.Method.Value).
		Hintf("remove its last parameter, and find the value in the message")
	if slices.Contains(names, "Default") {
		e.Hint += "; or for the union's own default, write the key as Default"
	}
}
