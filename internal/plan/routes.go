package plan

import (
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// keyedShapes are those of the routes that switch on a key.
var keyedShapes = withCases([]RouteShape{
	{Shape: shape.Last},
	{Shape: shape.Replying, Call: Call{Replies: true}},
	{Shape: shape.Serve, Call: Call{Blocks: true}},
	{Shape: shape.OneWay, Call: Call{Blocks: true, OneWay: true}},
})

// RoutesByKey reports whether the handler has routes that switch on a key of the
// message. Any others are a RoutePlanner's.
func (d *Draft) RoutesByKey() bool { return d.Entry.HasRoutes() && d.router == nil }

func (d *Draft) routeSignatures() (shapes []shape.Shape) {
	for _, s := range d.routeShapes {
		shapes = append(shapes, s.Shape)
	}
	return shapes
}

// readRoutes checks the methods that the routes name.
func (d *Draft) readRoutes() {
	m, shapes := d.methods, d.routeSignatures()
	d.RouteCalls, d.lacksRoute = nil, false
	for _, r := range d.Entry.Routes {
		name := r.Method.Value
		switch f := m.byName[name]; {
		case f == nil && d.misspeltRoute(r.Method):
		case f == nil:
			missing := m.errs.Errorf(r.Method.Pos, "%s has no method %s", d.Label, name).Hintf("add %s%s", name, shapes[0].Text)
			if m.errs.Len() <= diag.MaxShown { // a search for each of many would be quadratic
				missing.Suggest(name, nearest(name, slices.Sorted(maps.Keys(m.byName))))
			}
			m.orStub(missing)
		case !m.output.Sees(f):
			m.at(r.Method.Pos, f, "%s.%s is not exported", d.Label, name).Hintf("export it, or generate into its package")
		}
		var call Call
		i := m.take(name, r.Method.Pos, shapes...)
		if i >= 0 {
			call = d.routeShapes[i].Call
		} else {
			d.lacksRoute = true
		}
		call.Method = name
		d.RouteCalls = append(d.RouteCalls, call)
	}
}

// nearest returns the one of names that name may be a misspelling of, if any.
func nearest(name string, names []string) []string {
	if near, ok := diag.Nearest(name, names); ok {
		return []string{near}
	}
	return nil
}

// route makes the Router, once the type of the messages is known.
func (d *Draft) route() {
	m := d.methods
	if !d.Entry.HasRoutes() {
		return
	}
	if d.Entry.GRPC != nil {
		m.errs.Errorf(d.Entry.GRPC[0].Pos, "gRPC needs HTTP/2, but the handlers do not begin with its codec").Hintf("begin them with - codec: http")
		return
	}
	if policies := d.Entry.Policies; len(policies) > 0 {
		m.errs.Errorf(policies[0].Pos, "the routes of %s switch on a key, so each is only a key and a method", d.Label).
			Hintf("groups, use, middleware, timeout and max_body are for HTTP patterns, after codec: http1")
		return
	}
	router, key := d.routeKey()
	if router == nil {
		return
	}
	if router.Union != nil {
		d.routeCases(router)
		return
	}
	seen := map[string]spec.Route{}
	for i, r := range d.Entry.Routes {
		if d.caseParam(i) != nil {
			m.wrongSignature(d.Method(r.Method.Value), r.Method.Pos, d.routeSignatures()).
				Notef(r.Key.Pos, "a route is given the value of a case only if the routes go by a union")
		}
		if r.Default {
			d.DropDefault(r.Key.Pos)
			d.Default = &d.RouteCalls[i]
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
		router.Routes = append(router.Routes, Route{Key: literal, Call: d.RouteCalls[i]})
	}
	d.Router = router
}

// DropDefault is for a default route, which is at pos. It rejects an OnMessage or a Serve
// that this leaves with no messages.
func (d *Draft) DropDefault(pos token.Position) {
	if old := d.Default; old != nil && !slices.Contains(d.RouteCalls, *old) {
		d.MethodErrorf(pos, old.Method, "%s has a default route, so its %s would never be called", d.Label, old.Method).
			Hintf("remove one of them")
	}
	d.Default = nil
}

// tagged lists the fields of the message that have a word in their loopgen tag:
// route marks the key to use without a route_by, and upper one that the codec
// turns to upper case.
func (d *Draft) tagged(word string) (names []string) {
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

// KeyType returns the type of the key by which the handler would route a message, or
// nil if that has none. It reports no errors.
func (d *Draft) KeyType(message types.Type) types.Type {
	_, key := d.tryKey(message)
	return key
}

// KeyUnion is KeyType for a key that is a union. It returns nil for any other.
func (d *Draft) KeyUnion(message types.Type) *Union {
	if router, _ := d.tryKey(message); router != nil {
		return router.Union
	}
	return nil
}

func (d *Draft) tryKey(message types.Type) (*Router, types.Type) {
	b, m, trial := *d.methods.builder, *d.methods, *d
	b.errs = new(diag.List)
	m.builder = &b
	trial.methods, trial.In = &m, message
	return trial.routeKey()
}

// KeyConstants lists the constants that a route can name, for a key of that type.
func (d *Draft) KeyConstants(key types.Type) []*types.Const {
	return d.methods.constantsFor(key, d.Type.Obj().Pkg())
}

// routeKey finds the field or method that route_by names, and its type.
func (d *Draft) routeKey() (*Router, types.Type) {
	m, by, message := d.methods, d.Entry.RouteBy, gotype.String(d.In)
	keys := d.keysOf(d.In)
	if marked := d.tagged("route"); by.Value == "" && len(marked) == 1 {
		by = spec.Text{Value: marked[0], Pos: m.pos}
	}
	if by.Value == "" {
		e := m.errs.Errorf(m.pos, "%s has routes, but no route_by", d.Label).
			Hintf("add route_by with a field or method of %s", message)
		if unions := unionsIn(d.In); unions != nil {
			e.Hint += ", such as the union " + diag.OneOf(unions)
		}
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
	if u := unionOf(key); u != nil && !router.IsMethod {
		router.Union = u
		return router, u.Tag.Type()
	}
	if types.Identical(key.Underlying(), gotype.Bytes) {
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
func (d *Draft) keysOf(t types.Type) map[string]types.Object {
	keys := map[string]types.Object{}
	elem, _ := gotype.Deref(t)
	for _, field := range fieldsOf(elem) {
		keys[field.Name()] = field.Var
	}
	if !types.IsInterface(elem) {
		t = types.NewPointer(elem)
	}
	for selection := range types.NewMethodSet(t).Methods() {
		if f, ok := selection.Obj().(*types.Func); ok && d.methods.output.Sees(f) && f.Signature().Params().Len() == 0 && f.Signature().Results().Len() == 1 {
			keys[f.Name()] = f
		}
	}
	return keys
}
