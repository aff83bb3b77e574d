package stub

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/spec"
)

func (f *finder) describeState() {
	each := map[spec.Scope]string{
		spec.ScopeConnection: "one for each connection", spec.ScopeLoop: "one for each loop, so it needs no lock",
		spec.ScopeServer: "one for the whole server, so it needs a lock",
	}
	for _, s := range f.Spec.State {
		if t := f.typeOf(s.Type); t != nil {
			f.describe(t, "is state: there is %s. To use it, take a *%s in a handler's constructor.", each[s.Scope], s.Type.Name)
		}
	}
}

func (f *finder) completeHelpers() {
	for _, g := range f.Spec.Groups {
		if t := f.lacksAll(g.ChooserType, fmt.Sprintf("is the chooser of group %q.", g.Name.Value), shape.Chooser); t != nil {
			f.declareMethod(t, g.ChooserType.Pos, "Choose", "returns the index of the loop that is to serve peer.", []*types.Var{
				variable("g", types.NewPointer(placeholder(gotype.Loop, "Group"))), variable("peer", placeholder("net/netip", "AddrPort")),
			}, types.Typ[types.Int])
		}
		if t := f.lacksAll(g.Rejection.Type, fmt.Sprintf("is the rejection policy of group %q.", g.Name.Value), shape.Reject); t != nil {
			f.declareMethod(t, g.Rejection.Type.Pos, "Reject", "decides what becomes of a task that finds the queue of its loop full.", []*types.Var{
				variable("l", placeholder(gotype.Loop, "Loop")), variable("task", signature(nil, nil)),
			}, gotype.Error)
		}
	}
	for _, l := range f.Spec.Listeners {
		if t := f.lacksAll(l.Acceptor, fmt.Sprintf("is the acceptor of listener %q.", l.Name.Value), shape.Acceptor...); t != nil {
			f.declareMethod(t, l.Acceptor.Pos, "OnAccept", "sees each new connection, and an error refuses it.", []*types.Var{
				variable("remote", placeholder("net", "Addr")),
			}, gotype.Error)
		}
	}
}

// lacksAll returns the type that ref names, if it has none of the methods and can
// be given them.
func (f *finder) lacksAll(ref *spec.TypeRef, doc string, shapes ...shape.Shape) *types.Named {
	if ref == nil {
		return nil
	}
	t := f.typeOf(*ref)
	if t == nil {
		return nil
	}
	f.describe(t, "%s", doc)
	f.CheckNearMisses(ref.Pos, t, shapes...)
	if slices.ContainsFunc(shapes, func(s shape.Shape) bool { return !f.canAdd(t, s.Name) }) {
		return nil
	}
	return t
}
