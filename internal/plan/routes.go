package plan

import (
	"go/constant"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// readRoutes checks the methods that the routes name.
func (d *draft) readRoutes() {
	m := d.methods
	d.calls = nil
	signature := lastShape.text
	if d.patterns {
		signature = httpShapes[0].text
	}
	for _, r := range d.spec.Routes {
		name := r.Method.Value
		switch f := m.byName[name]; {
		case f == nil && d.misspeltRoute(r.Method):
		case f == nil:
			missing := m.errs.Errorf(r.Method.Pos, "%s has no method %s", d.Label, name).Hintf("add %s%s", name, signature)
			if m.errs.Len() <= diag.MaxShown { // a search for each of many would be quadratic
				missing.Suggest(name, nearest(name, slices.Sorted(maps.Keys(m.byName))))
			}
			m.orStub(missing)
		case !m.visible(f):
			m.at(r.Method.Pos, f, "%s.%s is not exported", d.Label, name).Hintf("export it, or generate into its package")
		}
		if d.patterns {
			d.calls = append(d.calls, d.httpCall(r.Method))
			continue
		}
		shape := m.take(name, r.Method.Pos, lastShape, serveShape, oneWayShape)
		d.calls = append(d.calls, Call{Method: name, Blocks: shape > 0, OneWay: shape == 2})
	}
}

// lacksRoute reports whether a route's method is missing, or has the wrong signature.
func (d *draft) lacksRoute() bool {
	fitting := map[string]bool{}
	for _, f := range d.methods.facts {
		fitting[f.method.Name()] = true
	}
	return slices.ContainsFunc(d.calls, func(c Call) bool { return !fitting[c.Method] && !c.NetHTTP })
}

// nearest returns the one of names that name may be a slip for, if any.
func nearest(name string, names []string) []string {
	if near, ok := diag.Nearest(name, names); ok {
		return []string{near}
	}
	return nil
}

// route makes the Router, once the type of the messages is known.
func (d *draft) route() {
	m := d.methods
	if len(d.spec.Routes) == 0 {
		return
	}
	router, key := d.routeKey()
	if router == nil {
		return
	}
	seen := map[string]spec.Route{}
	for i, r := range d.spec.Routes {
		if r.Default {
			d.checkShadowed(r)
			d.Default = &d.calls[i]
			continue
		}
		literal, ok := d.routeLiteral(r.Key, key)
		if !ok {
			continue
		}
		if literal.Constant.Kind() == constant.String && slices.Contains(d.tagged("upper"), router.Key) {
			literal = Literal{Type: key, Constant: constant.MakeString(upperASCII(constant.StringVal(literal.Constant)))}
		}
		value := literal.Constant.ExactString()
		if first, taken := seen[value]; taken {
			m.errs.Errorf(r.Key.Pos, "%s is the same key as %s: both are %s", r.Key.Text, first.Key.Text, value).
				Notef(first.Key.Pos, "%s is routed here", first.Key.Text).Hintf("remove one of them")
		}
		seen[value] = r
		router.Routes = append(router.Routes, Route{literal, d.calls[i]})
	}
	d.Router = router
}

// checkShadowed rejects an OnMessage or a Serve that the default route r leaves
// with no messages.
func (d *draft) checkShadowed(r spec.Route) {
	if d.Default == nil || slices.Contains(d.calls, *d.Default) {
		return
	}
	m, name := d.methods, d.Default.Method
	m.at(r.Key.Pos, m.byName[name], "%s has a default route, so its %s would never be called", d.Label, name).Hintf("remove one of them")
}

// tagged lists the fields of the message that have a word in their loopgen tag:
// route marks the key to use without a route_by, and upper one that the codec
// turns to upper case.
func (d *draft) tagged(word string) (names []string) {
	message, _ := gotype.Deref(d.In)
	for _, f := range fieldsOf(message) {
		if slices.Contains(f.rules, word) {
			names = append(names, f.Name())
		}
	}
	return names
}

func upperASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToUpper(r)
		}
		return r
	}, s)
}

// routeKey finds the field or method that route_by names, and its type.
func (d *draft) routeKey() (*Router, types.Type) {
	m, by, message := d.methods, d.spec.RouteBy, gotype.String(d.In)
	keys := d.keysOf(d.In)
	if marked := d.tagged("route"); by.Value == "" && len(marked) == 1 {
		by = spec.Text{Value: marked[0], Pos: m.pos}
	}
	if by.Value == "" {
		m.errs.Errorf(m.pos, "%s has routes, but no route_by", d.Label).
			Hintf("add route_by with a field or method of %s", message)
		return nil, nil
	}
	names := slices.Sorted(maps.Keys(keys))
	name := by.Value
	if i := slices.IndexFunc(names, func(n string) bool { return spec.Fold(n) == spec.Fold(name) }); i >= 0 && keys[name] == nil {
		name = names[i]
	}
	obj := keys[name]
	if obj == nil {
		if other, _, _ := types.LookupFieldOrMethod(d.In, true, d.Type.Obj().Pkg(), name); other != nil {
			m.errs.Errorf(by.Pos, "cannot route by %s of %s", name, message).Notef(m.position(other.Pos()), "%s is declared here", name).
				Hintf("a key is an exported field that is not behind an embedded pointer, or an exported method with no parameters and one result")
			return nil, nil
		}
		m.errs.Errorf(by.Pos, "%s has no field or method %s to route by", message, by.Value).
			Hintf("a key is an exported field, or a method with no parameters and one result").Suggest(by.Value, names)
		return nil, nil
	}
	router, key := &Router{Key: name}, obj.Type()
	if f, ok := obj.(*types.Func); ok {
		router.IsMethod, key = true, f.Signature().Results().At(0).Type()
	}
	if types.Identical(key.Underlying(), bytesType) {
		router.IsBytes = true
		return router, types.Typ[types.String]
	}
	if basic, ok := key.Underlying().(*types.Basic); !ok || basic.Info()&(types.IsInteger|types.IsString|types.IsBoolean) == 0 {
		m.errs.Errorf(by.Pos, "cannot route by %s, which is %s", name, gotype.String(key)).
			Notef(m.position(obj.Pos()), "%s is declared here", name).Hintf("a key is an integer, a string, a []byte or a bool")
		return nil, nil
	}
	return router, key
}

// keysOf returns the fields of t, and the methods that are like fields.
func (d *draft) keysOf(t types.Type) map[string]types.Object {
	keys := map[string]types.Object{}
	elem, _ := gotype.Deref(t)
	for _, field := range fieldsOf(elem) {
		keys[field.Name()] = field.Var
	}
	if !types.IsInterface(elem) {
		t = types.NewPointer(elem)
	}
	for selection := range types.NewMethodSet(t).Methods() {
		if f, ok := selection.Obj().(*types.Func); ok && d.methods.visible(f) && f.Signature().Params().Len() == 0 && f.Signature().Results().Len() == 1 {
			keys[f.Name()] = f
		}
	}
	return keys
}
