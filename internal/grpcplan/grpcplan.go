// Package grpcplan finds the services and the methods that each grpc: of a spec serves.
//
// Package httpplan makes a route of each method, and templates/grpc.go writes them down.
// It reads grpc-go's generated code, and imports none of grpc-go.
package grpcplan

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// An Entry is one grpc: of a spec.
type Entry struct {
	*spec.GRPC
	Served []*Service
}

// A Service is one of a .proto file, and what serves it.
type Service struct {
	*Descriptor
	Pos   token.Position // where the spec asks for it
	Label string         // of its type, or its key in the spec

	// Of one of the user's.
	State   *plan.State
	Package *types.Package // that has the Descriptor
	Server  *types.Interface

	// Of one of the runtime's: the package and the function that return it.
	Runtime, Func string
}

// builtins are the services of the runtime, each with where grpc-go has its descriptor.
var builtins = []struct {
	key, path, function, protoPath, server string
}{
	{"health", gotype.GRPCHealth, "Service", gotype.GRPC + "/health/grpc_health_v1", "HealthServer"},
	{"reflection", gotype.GRPCReflection, "V1", gotype.GRPC + "/reflection/grpc_reflection_v1", "ServerReflectionServer"},
	{"reflection", gotype.GRPCReflection, "V1Alpha", gotype.GRPC + "/reflection/grpc_reflection_v1alpha", "ServerReflectionServer"},
}

// A planner makes the entries of one pipeline.
type planner struct {
	*plan.Draft
	served map[string]*Service // by the name in the .proto file
}

// Plan returns the entries of a last handler, without the services that have a mistake.
func Plan(last *plan.Draft) (entries []*Entry) {
	p := planner{last, map[string]*Service{}}
	if !p.checkModule(last.Entry.GRPC) {
		return nil
	}
	for _, g := range last.Entry.GRPC {
		e := &Entry{GRPC: g}
		for _, listed := range g.Services {
			for _, s := range p.servicesOf(listed.Type) {
				p.add(e, s)
			}
		}
		p.addBuiltins(e)
		entries = append(entries, e)
	}
	return entries
}

// checkModule reports whether the code for the entries could be built, with one error for all if not.
func (p planner) checkModule(entries []*spec.GRPC) bool {
	var lacking []string
	var first *spec.GRPC
	for _, g := range entries {
		for _, path := range plan.GRPCPackages(g) {
			if p.Source().Lacks(path) != "" && !slices.Contains(lacking, path) {
				lacking, first = append(lacking, path), cmp.Or(first, g)
			}
		}
	}
	if first != nil {
		p.Errors().Errorf(first.Pos, "grpc needs the package %s, which the module lacks", p.Source().Lacks(lacking[0])).Once().
			Hintf("run go get %s; if the module is vendored, import %s as _, and run go mod tidy and go mod vendor", gotype.GRPC, strings.Join(lacking, ", "))
	}
	return first == nil
}

// addBuiltins reads their methods too, since those depend on the module's version of grpc-go.
func (p planner) addBuiltins(e *Entry) {
	asked := map[string]token.Position{"health": e.Health, "reflection": e.Reflection}
	for _, b := range builtins {
		pos := asked[b.key]
		if !pos.IsValid() {
			continue
		}
		d := findDescriptor(p.Source().Files(b.protoPath), b.server)
		if d == nil || d.Name == "" {
			p.Errors().Errorf(pos, "loopgen cannot read the %s service of this version of grpc-go", b.key).Once().
				Hintf("run go get -tool %s/cmd/loopgen@latest", gotype.Module)
			continue
		}
		if !p.add(e, &Service{Descriptor: d, Pos: pos, Label: b.key, Runtime: b.path, Func: b.function}) {
			delete(asked, b.key)
		}
	}
}

// add reports whether e can serve s, with an error if not.
func (p planner) add(e *Entry, s *Service) bool {
	if first := p.served[s.Name]; first != nil {
		p.Errors().Errorf(s.Pos, "%s is served twice", s.Name).Notef(first.Pos, "%s serves it here", first.Label).
			Hintf("a listener serves a service once, so that one set of stages guards it: remove one of them")
		return false
	}
	p.served[s.Name] = s
	if _, only := e.Prefix(); only != "" && only != s.Name {
		p.Errors().Errorf(s.Pos, "%s serves %s, whose paths are not under %q", s.Label, s.Name, e.Policy.Prefix).
			Notef(e.Policy.Pos, "the group is here").
			Hintf("the path of a call is always /pkg.Service/Method: give the group the key /%s, or / for any services", s.Name)
		return false
	}
	e.Served = append(e.Served, s)
	return true
}
