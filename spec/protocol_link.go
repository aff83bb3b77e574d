package spec

import (
	"go/token"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/diag"
)

// Codec returns the name by which a handler asks for the codec of one of p's phases.
func (p Protocol) Codec(phase Phase) string {
	return strings.TrimSuffix(p.Name.Value+"."+phase.Name.Value, ".")
}

// Codecs lists those names for all the protocols.
func (s *Spec) Codecs() (names []string) {
	for _, p := range s.Protocols {
		names = append(names, p.codecs()...)
	}
	return names
}

func (p Protocol) codecs() (names []string) {
	for _, phase := range p.Phases {
		names = append(names, p.Codec(phase))
	}
	return names
}

// GoRefs lists the Go types and functions that p's fields name.
func (p Protocol) GoRefs() []*TypeRef { return goRefs(p.Types) }

func goRefs(fields []Field) (refs []*TypeRef) {
	for _, f := range fields {
		refs = append(append(refs, f.GoType, f.GoSum), goRefs(f.Fields)...)
		if f.List != nil {
			refs = append(refs, goRefs([]Field{*f.List})...)
		}
	}
	return slices.DeleteFunc(refs, func(ref *TypeRef) bool { return ref == nil })
}

// checkProtocols checks the protocols against each other, and against the rest of s.
func (r *reader) checkProtocols(s *Spec, top mentions) {
	names := map[string]token.Position{}
	for _, p := range s.Protocols {
		name := p.Name.Value
		switch first, taken := names[Fold(name)]; {
		case name == "": // already reported
		case taken:
			r.repeated(p.Name.Pos, first, "the name "+quote(name)).Hintf("give each protocol a name of its own")
		case isBuiltin(name):
			r.Errorf(p.Name.Pos, "%s is the name of a built-in codec", name).Hintf("give the protocol another name")
		default:
			names[Fold(name)] = p.Name.Pos
		}
	}
	for _, p := range s.Pipelines() {
		for _, h := range p.Handlers {
			r.checkPhase(h.Codec, s)
		}
	}
	if s.HasServer() || len(s.Protocols) == 0 || !top.sound("listeners", "clients") {
		return
	}
	for _, key := range []string{"output", "groups", "blocking", "max_buffered", "state", "shutdown", "admin"} {
		if top.set(key) {
			r.Errorf(top.place(key), "%s is for a server, and the spec has only protocols", key).Hintf("remove it, or add listeners or clients")
		}
	}
}

// checkPhase refuses a codec with a dot, unless it is a phase of a protocol.
func (r *reader) checkPhase(codec Text, s *Spec) {
	name, phase, _ := strings.Cut(codec.Value, ".")
	if phase == "" || isPath(codec.Value) {
		return
	}
	i := slices.IndexFunc(s.Protocols, func(p Protocol) bool { return Fold(p.Name.Value) == Fold(name) })
	if i >= 0 {
		if codecs := s.Protocols[i].codecs(); indexOfWord(codecs, codec.Value) < 0 {
			r.Errorf(codec.Pos, "the protocol %s has no phase %s", name, phase).Suggest(codec.Value, codecs)
		}
		return
	}
	if slices.ContainsFunc(s.Protocols, func(p Protocol) bool { return p.Name.Value == "" }) { // which may be the one
		return
	}
	d := r.Errorf(codec.Pos, "there is no protocol named %s", name).Hintf("describe it under protocols; or for a Go type, write type: in place of codec:")
	if r.Len() <= diag.MaxShown { // a search for each of many errors would be quadratic
		if near, ok := diag.Nearest(codec.Value, s.Codecs()); ok {
			d.Suggest(codec.Value, []string{near})
		}
	}
}

// isPath reports whether a codec's name is rather that of a Go package.
func isPath(name string) bool { return strings.HasPrefix(name, ".") || strings.Contains(name, "/") }
