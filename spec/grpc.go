package spec

import (
	"go/token"
	"slices"
	"strings"
)

// A GRPC is one grpc: of a handler or a group.
type GRPC struct {
	Vars
	Pos        token.Position // of the key
	Services   []State        // of server scope
	MaxMessage int
	Policy     *Policy // the innermost that applies, or nil

	Health, Reflection token.Position // of each key, if it is true
}

// grpcKeys is a GRPC as its section is read.
type grpcKeys struct {
	GRPC
	health, reflection bool
}

var grpcKey = key[routeTree]{
	name:  "grpc",
	doc:   "The [gRPC](grpc.md) services to serve, after `codec: http`: a type, a list of them, or a section. A group that has it is keyed `/` or `/pkg.Service`.",
	value: bind(grpcForm(), func(t *routeTree) **GRPC { return &t.grpc }),
}

var grpcSection = newSection("grpc", []key[grpcKeys]{{
	name:  "services",
	doc:   "Types that embed an `UnimplementedXServer` or an `XServer`. Each is a type, or a mapping with `with`, and is built as state of server scope.",
	value: bind(servicesForm, func(g *grpcKeys) *[]State { return &g.Services }),
}, {
	name: "health", def: "false",
	doc:   "Whether to serve `grpc.health.v1.Health`, which follows `/readyz`.",
	value: bind(boolean, func(g *grpcKeys) *bool { return &g.health }),
}, {
	name: "reflection", def: "false",
	doc:   "Whether to describe all of the listener's services to clients such as grpcurl.",
	value: bind(boolean, func(g *grpcKeys) *bool { return &g.reflection }),
}, {
	name: "max_message", def: "4MiB",
	doc:   "The longest message that these services take.",
	value: bind(size(1), func(g *grpcKeys) *int { return &g.MaxMessage }),
}})

var serviceSection = newSection("a gRPC service", slices.DeleteFunc(slices.Clone(stateKeys), func(k key[State]) bool { return k.name == "scope" })).
	without("scope", "a service always has server scope")

// servicesForm is a list, of which a single entry needs no brackets.
var servicesForm = func() form[[]State] {
	full := serviceSection.form()
	entry := form[State]{shape{schema: anyOf(typed("string"), full.schema), section: full.section}, func(r *reader, key string, v Value) (State, bool) {
		if v.Kind == Mapping {
			b, _ := full.read(r, key, v)
			b.val.Scope = ScopeServer
			return b.val, b.set("type")
		}
		ref, ok := typeForm.read(r, key, v)
		if !ok {
			return State{}, false
		}
		return State{Type: *ref, Scope: ScopeServer}, true
	}}
	list := listOf(entry)
	s := list.shape
	s.schema = anyOf(list.schema, entry.schema)
	return form[[]State]{s, func(r *reader, key string, v Value) ([]State, bool) {
		if v.Kind == Scalar || v.Kind == Mapping {
			v = Value{Kind: List, Pos: v.Pos, Items: []Value{v}}
		}
		return list.read(r, key, v)
	}}
}()

func grpcForm() form[*GRPC] {
	full := grpcSection.form()
	list := servicesForm.schema.AnyOf[0]
	list.Type, list.MinItems = []string{"array"}, 1
	s := shape{kind: "type, list or section", schema: anyOf(typed("string"), list, full.schema), section: full.section, seesNull: true}
	return form[*GRPC]{s, func(r *reader, key string, v Value) (*GRPC, bool) {
		const hint = "list the services, as in grpc: [./rpc.Orders]"
		if _, err := v.Bool(); err == nil {
			r.mismatch(key, v, "a list of services").Hintf(hint)
			return nil, false
		}
		g, before := grpcSection.defaults.GRPC, r.Len()
		if v.Kind == Scalar || v.Kind == List {
			g.Services, _ = servicesForm.read(r, key, v)
		} else {
			b, _ := full.read(r, key, v)
			g = b.val.GRPC
			if b.val.health {
				g.Health = b.place("health")
			}
			if b.val.reflection {
				g.Reflection = b.place("reflection")
			}
		}
		if r.Len() == before && g.Services == nil && !g.Health.IsValid() && !g.Reflection.IsValid() {
			r.Errorf(v.Pos, "%s has no services", key).Hintf(hint)
		}
		return &g, r.Len() == before
	}}
}

// addGRPC takes the grpc: of a handler or a group, if it has one.
func (f *flattening) addGRPC(g *GRPC, policy *Policy) {
	if g == nil {
		return
	}
	own := *g // the keys of a list share their value
	own.Policy = policy
	if _, path := own.Prefix(); strings.ContainsAny(path, "/{") {
		f.Errorf(g.Pos, "gRPC cannot be served under the prefix %s, as the path of a call is always /pkg.Service/Method", quote(policy.Prefix)).
			Hintf("move it to a group with the key / or /pkg.Service")
		return
	}
	f.grpc = append(f.grpc, &own)
}

// Prefix splits that of g's group. Either part is empty if it allows any.
func (g *GRPC) Prefix() (host, service string) {
	if g.Policy != nil {
		host, service, _ = strings.Cut(g.Policy.Prefix, "/")
	}
	return host, service
}

// Services lists those of every grpc: in s. A type may be there more than once.
func (s *Spec) Services() (all []*State) {
	for _, g := range s.GRPC() {
		for i := range g.Services {
			all = append(all, &g.Services[i])
		}
	}
	return all
}

// GRPC lists every grpc: in s.
func (s *Spec) GRPC() (all []*GRPC) {
	var handlers []Handler
	for _, l := range s.Listeners {
		handlers = append(handlers, l.Handlers...)
	}
	for _, c := range s.Clients {
		handlers = append(handlers, c.Handlers...)
	}
	for _, u := range s.Upgrades() {
		handlers = append(handlers, u.Handlers...)
	}
	for _, h := range handlers {
		all = append(all, h.GRPC...)
	}
	return all
}
