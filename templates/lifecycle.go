package templates

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// The runtime is given a pointer to each state, and not its method value. That would
// bind a copy of a value receiver, or an embedded field that the state later replaces.

func (f *file) closesState() bool {
	return slices.ContainsFunc(f.plan.State, func(s *plan.State) bool { return s.Closes })
}

// newClosers comes before the first state is built.
func (f *file) newClosers(g *jen.Group) {
	if f.closesState() {
		g.Add(f.v("closers")).Op(":=").Add(f.part("state", "NewClosers")).Call(f.s("core"))
		g.Defer().Add(f.v("closers")).Dot("CloseUnlessKept").Call()
	}
}

// addCloser follows the construction of s in the variable.
func (f *file) addCloser(g *jen.Group, s *plan.State, variable *jen.Statement) {
	if !s.Closes {
		return
	}
	name, value := jen.Lit(gotype.String(s.Type)), address(variable, s.Pointer)
	if !s.CloseFails {
		value = f.part("state", "NoError").Call(value)
	}
	if s.Scope == spec.ScopeLoop {
		g.Add(f.v("closers")).Dot("AddLocal").Call(name, f.v("l"), value)
		return
	}
	g.Add(f.v("closers")).Dot("Add").Call(name, value)
}

// keepClosers comes when New can no longer fail.
func (f *file) keepClosers(g *jen.Group) {
	if f.closesState() {
		g.Add(f.v("closers")).Dot("Keep").Call()
	}
}

// setChecks is an element of admin.Options.
func (f *file) setChecks() jen.Code {
	checks := f.readyChecks()
	return setIf(len(checks) > 0, "Checks", jen.Index().Add(f.admin("Check")).Add(lines(checks...)))
}

// readyChecks has an element for each state that has a Ready.
func (f *file) readyChecks() (checks []jen.Code) {
	for _, s := range f.plan.State {
		if s.Readies {
			checks = append(checks, jen.Values(set("Name", jen.Lit(gotype.String(s.Type))), set("State", address(f.s(f.fields.state[s]), s.Pointer))))
		}
	}
	return checks
}
