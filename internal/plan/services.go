package plan

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// To this package a gRPC service is state of server scope. Package grpcplan finds what it serves.

// GRPCField is the field of Config that a spec with grpc: has.
const GRPCField = "GRPC"

// GRPCPackages lists those that the module must have before g can be planned.
func GRPCPackages(g *spec.GRPC) []string {
	paths := []string{gotype.GRPC}
	if g.Health.IsValid() {
		paths = append(paths, gotype.GRPCHealth)
	}
	if g.Reflection.IsValid() {
		paths = append(paths, gotype.GRPCReflection)
	}
	return paths
}

// declareServices adds each to the state, unless it is there already.
func (b *builder) declareServices() {
	for _, s := range b.plan.Spec.Services() {
		if b.lacksService(s.Type) || b.hidesService(s.Type) {
			b.stateLost = true
			continue
		}
		v := b.concrete(s.Type)
		if v == nil {
			b.stateLost = true
			continue
		}
		e := b.stateOf(v.Type)
		if e == nil {
			e = &stateEntry{State: State{Value: *v, Scope: spec.ScopeServer, Entry: *s}}
			b.states = append(b.states, e)
		} else {
			b.mergeService(e, s)
		}
		e.Service = true
	}
}

// lacksService reports a type that is missing. Its error does not offer loopgen stub,
// which cannot know what the type is to serve.
func (b *builder) lacksService(ref spec.TypeRef) bool {
	pkg := b.plan.Source.Editable(ref.Package)
	if pkg == nil || pkg.Scope().Lookup(ref.Name) != nil {
		return false
	}
	b.errs.Errorf(ref.Pos, "there is no type %s in %s", ref.Name, ref.Package).Once().
		Hintf("correct the name, or declare it there, as in type %s struct{ pb.Unimplemented%[1]sServer }", ref.Name).
		Suggest(ref.Name, nearest(ref.Name, pkg.Scope().Names()))
	return true
}

// hidesService reports the interface of a service, or a function that returns it. Many packages
// export no more of theirs than that.
func (b *builder) hidesService(ref spec.TypeRef) bool {
	pkg := b.plan.Source.Editable(ref.Package)
	if pkg == nil {
		return false
	}
	t, problem := pkg.Scope().Lookup(ref.Name).Type(), "is an interface"
	if f, ok := t.(*types.Signature); ok && f.Results().Len() > 0 {
		t, problem = f.Results().At(0).Type(), "is a function"
	}
	server := gotype.Named(t)
	if server == nil || !types.IsInterface(server) || !strings.HasSuffix(server.Obj().Name(), "Server") {
		return false
	}
	b.errs.Errorf(ref.Pos, "%s.%s %s, and a service is a struct", pkg.Name(), ref.Name, problem).Once().
		Hintf("list the type that implements %s; or declare type Service struct{ %[1]s }, with a NewService that fills it in, and list that", gotype.String(server))
	return true
}

// mergeService is for a service whose type is listed before. There is one value, so only
// one place can say how it is built.
func (b *builder) mergeService(e *stateEntry, s *spec.State) {
	hasSettings := func(s *spec.State) bool { return s.With != nil || s.Ready != nil || s.Close != nil }
	switch {
	case e.Scope != spec.ScopeServer:
		b.errs.Errorf(s.Type.Pos, "%s is a gRPC service, which all connections share, but it is state of %s scope", e.label(), e.Scope).
			Notef(e.Entry.Type.Pos, "it is listed here").Hintf("give it scope: server")
	case hasSettings(s) && hasSettings(&e.Entry):
		b.errs.Errorf(s.Type.Pos, "%s has settings in two places, but the server has only one of it", e.label()).
			Notef(e.Entry.Type.Pos, "the others are here").Hintf("keep one of them, and name only the type in the other place")
	case hasSettings(s):
		e.Entry = *s
	}
}

// checkOffersHTTP2 refuses an alpn with which no client of gRPC could connect.
func (b *builder) checkOffersHTTP2(l *Listener) {
	if l.Pipeline == nil || !l.Pipeline.Traits.Multiplexes || l.TLS == nil || l.TLS.ALPN == nil || slices.Contains(l.TLS.ALPN, "h2") {
		return
	}
	if entries := l.Pipeline.Last().Entry.GRPC; entries != nil {
		b.errs.Errorf(entries[0].Pos, "gRPC needs HTTP/2, which the listener's alpn does not offer").Hintf("put h2 first in alpn, or remove alpn")
	}
}

// IsCall reports whether s is a service, and a method of that name is one of its calls.
// It is then not for the server to run or to close s by.
func (s *State) IsCall(method string) bool {
	return s.Service && slices.ContainsFunc(gotype.Embedded(s.Type), func(t *types.TypeName) bool {
		server := cmp.Or[types.Object](t.Pkg().Scope().Lookup(strings.TrimPrefix(t.Name(), "Unsafe")), t)
		f := gotype.Method(server.Type(), method)
		return f != nil && strings.HasSuffix(t.Name(), "Server") && takesMessage(f)
	})
}

// takesMessage tells a call from a method of the life cycle, which takes at most a context.
func takesMessage(f *types.Func) bool {
	return slices.ContainsFunc(slices.Collect(f.Signature().Params().Variables()), func(param *types.Var) bool {
		return !gotype.Is(param.Type(), "context", "Context")
	})
}

// partlyLoaded lists the packages of the types that services embed, of which the
// program has only what other packages mention.
func (p *program) partlyLoaded(s *spec.Spec) (paths []string) {
	for _, service := range s.Services() {
		name := p.typeName(service.Type)
		if name == nil {
			continue
		}
		for _, embedded := range gotype.Embedded(name.Type()) {
			if pkg := embedded.Pkg(); !pkg.Complete() && strings.HasSuffix(embedded.Name(), "Server") {
				paths = append(paths, pkg.Path())
			}
		}
	}
	return paths
}
