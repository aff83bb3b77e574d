package spec

import (
	"slices"

	"github.com/loopgen/loopgen/internal/diag"
)

// Salvage returns what can be read of a spec that Parse refuses, so that its Go
// types can be checked in the same run. A key with a mistake has its default, or is
// empty. The result is nil if a mistake may hide a type, or change its role.
func Salvage(filename string, source []byte) *Spec {
	r := &reader{filename: filename, homes: homes()}
	if len(source) > MaxSize {
		return nil
	}
	root, ok := r.document(diag.Text(source))
	if !ok || !r.knownVersion(root) {
		return nil
	}
	root = r.withVariables("", withoutExtensions(root))
	top, ok := topLevel.read(r, "the spec", root)
	if !ok || !top.sound("output", "state", "protocols", "listeners", "clients") || !namesTypesSoundly(root) {
		return nil
	}
	s := r.link(top)
	var linked reader
	linked.checkProtocols(s, top.mentions)
	if linked.Len() > 0 {
		return nil
	}
	for i, l := range s.Listeners {
		if len(l.Handlers) == 0 || !top.val.listeners[i].sound("upgrades") {
			return nil
		}
	}
	if slices.ContainsFunc(s.Clients, func(c Client) bool {
		return len(c.Handlers) == 0 || c.upgradesLost || c.Pool != nil && c.Upgrades != nil
	}) {
		return nil
	}
	if slices.ContainsFunc(s.Upgrades(), func(u Upgrade) bool { return len(u.Handlers) == 0 }) {
		return nil
	}
	return s
}

// namesTypesSoundly reports whether the state, the protocols and each list of handlers
// in v have no mistake.
func namesTypesSoundly(v Value) bool {
	r := &reader{homes: homes()}
	for _, e := range v.Entries {
		switch key := foldedKey(e); {
		case e.Value.Kind == Null:
		case key == "handlers":
			pipelineForm().read(r, key, e.Value)
		case key == "state":
			listOf(stateSection.form()).read(r, key, e.Value)
		case key == "protocols":
			listOf(checked(protocolSection, checkProtocol)).read(r, key, e.Value)
		case !namesTypesSoundly(e.Value):
			return false
		}
	}
	return r.Len() == 0 && !slices.ContainsFunc(v.Items, func(item Value) bool { return !namesTypesSoundly(item) })
}
