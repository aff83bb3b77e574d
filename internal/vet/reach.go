package vet

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

// A routeMap knows which routes' requests can come to each piece of code. It goes
// by the spec and not the plan, so that it works beside other errors.
type routeMap struct {
	*flow
	routes    []route
	all       routeSet
	netHTTP   routeSet   // those whose methods are net/http handlers
	listeners []routeSet // those of each
	settings  map[types.Object][]spec.Value

	declarations map[types.Object]use
	byName       map[string][]*types.Func // the methods
	generated    []string                 // the methods of messages that generated code calls
	routers      bool                     // the code has a router of its own, such as a ServeMux
	reached      map[ast.Node]arrival
	pending      []use // the declarations that have yet to pass on what has come to them
	queued       map[ast.Node]bool
	outcomes     map[ast.Node]branches
}

// A route with no pattern stands for the requests that match none.
type route struct {
	pattern string
	pos     token.Position
}

// An arrival is the requests that can come to a place.
type arrival struct {
	routes routeSet
	// rerouted is set if a *http.Request there may have been through another
	// router, which gives it a pattern and values of its own.
	rerouted bool
}

func newRouteMap(f *flow) *routeMap {
	m := &routeMap{
		flow: f, settings: map[types.Object][]spec.Value{}, declarations: map[types.Object]use{}, byName: map[string][]*types.Func{},
		generated: []string{"Context"}, reached: map[ast.Node]arrival{}, queued: map[ast.Node]bool{}, outcomes: map[ast.Node]branches{},
	}
	var startup []types.Object
	for _, root := range m.roots {
		for at := range root.Preorder((*ast.FuncDecl)(nil), (*ast.ValueSpec)(nil), (*ast.CallExpr)(nil)) {
			startup = append(startup, m.declare(use{at, root.info})...)
		}
	}
	for _, l := range m.plan.Spec.Listeners {
		m.addListener(l)
	}
	for _, obj := range startup {
		m.arrive(obj, arrival{routes: m.all})
	}
	for _, s := range m.plan.Spec.State {
		m.addValue(s.Type, s.With, m.all, "Run", "Ready", "Close")
	}
	for _, s := range m.plan.Spec.Services() {
		m.addValue(s.Type, s.With, m.all, "Run", "Ready", "Close")
	}
	for _, c := range m.plan.Spec.Clients {
		m.addHandlers(c.Handlers, m.all)
		for _, u := range c.Upgrades {
			m.addHandlers(u.Handlers, m.all)
		}
	}
	for i := 0; i < len(m.pending); i++ {
		m.spread(m.pending[i])
	}
	return m
}

// declare indexes u, and returns it if it is a function that Go itself calls.
func (m *routeMap) declare(u use) (startup []types.Object) {
	switch n := u.Node().(type) {
	case *ast.CallExpr:
		m.routers = m.routers || m.registers(u.info, n)
	case *ast.ValueSpec:
		for _, name := range n.Names {
			if enclosing(u.Cursor) == u.Cursor {
				m.declarations[u.info.Defs[name]] = u
			}
		}
	case *ast.FuncDecl:
		f, ok := u.info.Defs[n.Name].(*types.Func)
		if !ok {
			break
		}
		m.declarations[f] = u
		if n.Recv != nil {
			m.byName[f.Name()] = append(m.byName[f.Name()], f)
		} else if f.Name() == "init" || f.Name() == "main" {
			return []types.Object{f}
		}
	}
	return nil
}

// listedBy takes a listener and its upgrades as one, since a request may be
// handed from one to the other.
func listedBy(l spec.Listener) []spec.Handler {
	listed := slices.Clone(l.Handlers)
	for _, u := range l.Upgrades {
		listed = append(listed, u.Handlers...)
	}
	return listed
}

// handlersOf adds to those all that their routes name.
func handlersOf(l spec.Listener) (handlers []spec.Handler) {
	for _, h := range listedBy(l) {
		handlers = append(handlers, h.Parts()...)
	}
	return handlers
}

func (m *routeMap) addListener(l spec.Listener) {
	unmatched := len(m.routes)
	m.routes = append(m.routes, route{})
	var others []*types.Func
	behind := map[spec.Identity]routeSet{} // for each entry of a use or a middleware
	for _, h := range handlersOf(l) {
		m.generated = append(m.generated, h.RouteBy.Value)
		for _, r := range h.Routes {
			method, i := m.methodOf(h.Type, r.Method.Value), unmatched
			if h.RouteBy.Value != "" || !r.Default && !strings.Contains(r.Key.Text, "/") {
				others = append(others, method)
				continue
			}
			if !r.Default {
				i = len(m.routes)
				m.routes = append(m.routes, route{r.Key.Text, r.Key.Pos})
			} else if r.Policy != nil && strings.Contains(r.Policy.Prefix, "{") { // whose wildcards it has
				i = len(m.routes)
				m.routes = append(m.routes, route{r.Policy.Prefix + "/", r.Key.Pos})
			}
			if method != nil && takesHTTPRequest(method.Type()) {
				m.netHTTP = m.netHTTP.with(i)
			}
			m.enter(method, routeSet{}.with(i))
			for _, p := range r.Policy.Chain() {
				for _, guard := range slices.Concat(p.Use, p.Middleware) {
					behind[guard.Identity()] = behind[guard.Identity()].with(i).with(unmatched)
				}
			}
		}
	}
	for _, planned := range m.plan.Listeners { // which a neighbour with no gRPC lacks
		if planned.Name == l.Name {
			m.addRPCs(planned, behind, unmatched)
		}
	}
	own := routesWhere(len(m.routes), func(i int) bool { return i >= unmatched })
	m.listeners, m.all = append(m.listeners, own), m.all.or(own)
	for _, h := range listedBy(l) {
		m.addHandlers(append([]spec.Handler{h}, h.Delegates...), own)
		for _, p := range h.Policies {
			for _, guard := range slices.Concat(p.Use, p.Middleware) {
				m.addHandlers([]spec.Handler{guard}, behind[guard.Identity()])
			}
		}
	}
	for _, s := range m.plan.Shared { // middleware
		if routes := behind[s.Entry.Identity()]; s.Func != nil {
			m.arrive(s.Func.Pkg().Scope().Lookup(s.Func.Name()), arrival{routes: routes})
		} else {
			m.enter(m.method(s.Value.Type, httpplan.Wrap.Name), routes)
		}
	}
	for _, method := range others {
		m.enter(method, own)
	}
}

func (m *routeMap) addHandlers(handlers []spec.Handler, routes routeSet) {
	for _, h := range handlers {
		if h.Type != nil {
			m.addValue(*h.Type, h.With, routes, shape.Names(shape.Handler...)...)
		}
	}
}

// addValue has the routes come to a type's constructor, and to some of its methods.
func (m *routeMap) addValue(ref spec.TypeRef, with []spec.Entry, routes routeSet, methods ...string) {
	t := m.Lookup(ref)
	if t == nil {
		return
	}
	for _, name := range plan.NamesOf(t) {
		if f := plan.ConstructorOf(name); f != nil {
			m.arrive(f.Pkg().Scope().Lookup(f.Name()), arrival{routes: routes})
			break
		}
	}
	for _, name := range methods {
		m.enter(m.method(t.Type(), name), routes)
	}
	for _, e := range with {
		if field := m.Setting(t.Type(), e.Key.Value); field != nil {
			m.settings[field.Origin()] = append(m.settings[field.Origin()], e.Value)
		}
	}
}

func (m *routeMap) methodOf(ref *spec.TypeRef, name string) *types.Func {
	if ref == nil || m.Lookup(*ref) == nil {
		return nil
	}
	return m.method(m.Lookup(*ref).Type(), name)
}

// enter has the routes come to a method, which may be nil or an interface's.
func (m *routeMap) enter(method *types.Func, routes routeSet) {
	if method == nil {
		return
	}
	for _, target := range m.targets(method) {
		m.arrive(target, arrival{routes: routes, rerouted: target != method && method.Name() == "ServeHTTP"})
	}
}

func (m *routeMap) arrive(obj types.Object, more arrival) {
	u, ok := m.declarations[obj]
	if !ok {
		return
	}
	had := m.reached[u.Node()]
	if more.routes.without(had.routes).isEmpty() && (had.rerouted || !more.rerouted) {
		return
	}
	m.reached[u.Node()] = arrival{had.routes.or(more.routes), had.rerouted || more.rerouted}
	if !m.queued[u.Node()] {
		m.queued[u.Node()] = true
		m.pending = append(m.pending, u)
	}
}

// spread passes what comes to a declaration on to all that it mentions.
func (m *routeMap) spread(declaration use) {
	delete(m.queued, declaration.Node())
	for at := range declaration.Preorder((*ast.Ident)(nil)) {
		u := use{at, declaration.info}
		obj := origin(u.info.Uses[at.Node().(*ast.Ident)])
		targets := m.targets(obj)
		if len(targets) == 0 {
			continue
		}
		here := m.at(u)
		if _, direct := m.declarations[obj]; !direct && obj.Name() == "ServeHTTP" || m.routers && !isCalled(u) {
			here.rerouted = true
		}
		for _, target := range targets {
			m.arrive(target, here)
		}
	}
}

// targets returns the declarations that may run because obj is mentioned.
func (m *routeMap) targets(obj types.Object) (all []types.Object) {
	if _, ok := m.declarations[obj]; ok && obj != nil {
		return []types.Object{obj}
	}
	switch obj := obj.(type) {
	case *types.TypeName:
		for _, name := range m.generated {
			if m.byName[name] != nil && m.method(obj.Type(), name) != nil {
				all = append(all, m.method(obj.Type(), name))
			}
		}
	case *types.Func:
		receiver := obj.Signature().Recv()
		if receiver == nil || !types.IsInterface(receiver.Type()) {
			break
		}
		for _, f := range m.byName[obj.Name()] {
			if mayImplement(f, obj) {
				all = append(all, f)
			}
		}
	}
	return all
}

// mayImplement goes by the signature alone: the interface's other methods may be
// those of a type that embeds the receiver.
func mayImplement(f, abstract *types.Func) bool {
	t, _ := gotype.Deref(abstract.Signature().Recv().Type())
	named, _ := t.(*types.Named)
	generic := f.Signature().RecvTypeParams().Len() > 0 || named != nil && named.TypeParams().Len() > 0
	return generic || types.Identical(f.Type(), abstract.Type())
}

func isCalled(name use) bool {
	at := name.Cursor
	if at.ParentEdgeKind() == edge.SelectorExpr_Sel {
		at = at.Parent()
	}
	return at.ParentEdgeKind() == edge.CallExpr_Fun
}

// at returns the requests that can come to u.
func (m *routeMap) at(u use) arrival {
	outer := enclosing(u.Cursor)
	if !outer.Valid() {
		return arrival{}
	}
	a := m.reached[outer.Node()]
	// If a stale condition lets none through, the code is checked without it.
	if passing := a.routes.and(m.guards(u)); !passing.isEmpty() {
		a.routes = passing
	}
	a.rerouted = a.rerouted || !a.routes.and(m.netHTTP).isEmpty() && m.mayBeRerouted(u, use{outer, u.info})
	return a
}
