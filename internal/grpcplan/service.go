package grpcplan

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// A candidate is a type that the spec lists as a service.
type candidate struct {
	planner
	state *plan.State
	label string
	pos   token.Position
}

// servicesOf returns those whose generated types a type embeds, or none after an error.
func (p planner) servicesOf(ref spec.TypeRef) (services []*Service) {
	state := p.State(ref)
	if state == nil { // reported with the state
		return nil
	}
	c := candidate{p, state, gotype.String(state.Type), ref.Pos}
	before := p.Errors().Len()
	for _, server := range serverInterfaces(state.Type) {
		d := findDescriptor(p.Source().Files(server.Pkg().Path()), server.Name())
		if d == nil || !c.checkDescriptor(d, server) {
			continue
		}
		s := &Service{Descriptor: d, Pos: c.pos, Label: c.label, State: state, Package: server.Pkg(), Server: server.Type().Underlying().(*types.Interface)}
		c.checkMethods(s, server)
		services = append(services, s)
	}
	if p.Errors().Len() > before {
		return nil
	}
	if services == nil {
		c.notAService()
	}
	return services
}

// serverInterfaces lists each XServer that t embeds at any depth, itself or as an
// UnimplementedXServer or an UnsafeXServer. Some may have nothing to do with gRPC.
func serverInterfaces(t types.Type) (servers []*types.TypeName) {
	for _, embedded := range gotype.Embedded(t) {
		for _, name := range withInterfaces(embedded) {
			for _, prefix := range []string{"", "Unimplemented", "Unsafe"} {
				server := name
				if prefix != "" {
					server, _ = name.Pkg().Scope().Lookup(strings.TrimPrefix(name.Name(), prefix)).(*types.TypeName)
				}
				if server != nil && strings.HasSuffix(server.Name(), "Server") && types.IsInterface(server.Type()) && !slices.Contains(servers, server) {
					servers = append(servers, server)
				}
			}
		}
	}
	return servers
}

// withInterfaces returns name, and if it is an interface, those that it embeds.
func withInterfaces(name *types.TypeName) []*types.TypeName {
	all := []*types.TypeName{name}
	if i, ok := name.Type().Underlying().(*types.Interface); ok {
		for t := range i.EmbeddedTypes() {
			if named := gotype.Named(t); named != nil && named.Obj().Pkg() != nil {
				all = append(all, withInterfaces(named.Obj())...)
			}
		}
	}
	return all
}

// errorf reports a mistake, with a note of where obj is declared.
func (c candidate) errorf(obj types.Object, format string, args ...any) *diag.Diagnostic {
	return c.Errors().Errorf(c.pos, format, args...).Notef(c.Source().Position(obj.Pos()), "%s is declared here", obj.Name())
}

func (c candidate) notAService() {
	if fields, ok := c.state.Type.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if field.Embedded() && gotype.IsInvalid(field.Type()) {
				c.Invalid(c.pos, field)
				return
			}
		}
	}
	c.errorf(c.state.Type.Obj(), "%s is not a gRPC service", c.label).
		Hintf("embed the UnimplementedXServer that protoc-gen-go-grpc writes for service X, as in struct{ pb.UnimplementedOrdersServer }")
}

func (c candidate) checkDescriptor(d *Descriptor, server *types.TypeName) bool {
	const regenerate = "generate package %s again, with protoc-gen-go-grpc 1.1 or later"
	switch pkg := server.Pkg(); {
	case !token.IsExported(d.Var):
		c.errorf(server, "%s serves %s.%s, whose descriptor %s is not exported", c.label, pkg.Name(), server.Name(), d.Var).Hintf(regenerate, pkg.Name())
	case d.Name == "":
		c.errorf(server, "the names in %s.%s are not plain string literals, so they cannot be made into routes", pkg.Name(), d.Var).Hintf(regenerate, pkg.Name())
	default:
		return c.CheckName(c.pos, pkg, d.Var)
	}
	return false
}

// checkMethods reports each method of the interface that the type lacks. Package vet finds
// an embedded field that would be nil.
func (c candidate) checkMethods(s *Service, server *types.TypeName) {
	of := server.Pkg().Name() + "." + server.Name()
	for want := range s.Server.Methods() {
		found, index, _ := types.LookupFieldOrMethod(c.state.Type, true, want.Pkg(), want.Name())
		has, _ := found.(*types.Func)
		signature := want.Name() + strings.TrimPrefix(gotype.String(want.Signature()), "func")
		switch {
		case found == nil && index != nil:
			c.errorf(c.state.Type.Obj(), "%s does not implement %s: it embeds two types that have %s, so Go promotes neither", c.label, of, want.Name()).
				Hintf("give it its own %s, or embed only one of them", signature)
		case found == nil:
			c.errorf(c.state.Type.Obj(), "%s does not implement %s: it has no method %s", c.label, of, want.Name()).
				Hintf("add %s, or embed %s.Unimplemented%s", signature, server.Pkg().Name(), server.Name())
		case has == nil:
			c.errorf(found, "%s does not implement %s: its field %s hides the method", c.label, of, want.Name()).Hintf("rename the field")
		case gotype.IsInvalid(has.Type()):
			c.Invalid(c.pos, has)
		case !types.Identical(has.Type(), want.Type()):
			c.errorf(has, "%s does not implement %s: its %s has the wrong signature", c.label, of, want.Name()).Hintf("make it %s", signature)
		}
	}
}
