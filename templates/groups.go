package templates

import (
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/plan"
)

// canBeGiven reports whether Config has a field for the group. A constructor's
// parameter of the same name keeps that field for itself.
func (f *file) canBeGiven(group *plan.Group) bool {
	return !slices.ContainsFunc(f.plan.Params, func(p *plan.Param) bool { return p.Field == group.Method })
}

func (f *file) groupFields(g *jen.Group) {
	for _, group := range f.plan.Groups {
		if f.canBeGiven(group) {
			doc := fmt.Sprintf("%s is a running group to use in place of group %s and its settings. The server does not stop it. Nil means a new one.",
				group.Method, gofile.Plain(group.Name.Value))
			g.Add(gofile.Comments(doc)).Id(group.Method).Op("*").Add(f.loop("Group"))
		}
	}
}

func (f *file) givenGroup(group *plan.Group) jen.Code {
	if f.canBeGiven(group) {
		return f.v("config").Dot(group.Method)
	}
	return jen.Nil()
}
