package templates

import (
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/plan"
)

func (f *file) isCommon(v *plan.Value) bool {
	return slices.ContainsFunc(f.plan.Common, func(c plan.Common) bool { return c.Value == v })
}

// addCommon builds the stages that all connections share.
func (f *file) addCommon(g *jen.Group) {
	for _, c := range f.plan.Common {
		field := f.s(f.fields.helpers[c.Value])
		g.Line()
		if c.Constructor == nil {
			g.Add(field).Op("=").New(f.typ(c.Type))
		}
		f.build(g, site{}, field, c.Value)
		if c.Prepare {
			where := fmt.Sprintf("%s, in line %d of the spec: %%w", c.Label, c.Line)
			g.If(f.v("err").Op(":=").Add(field).Dot("Prepare").Call(), f.v("err").Op("!=").Nil()).
				Block(jen.Return(jen.Nil(), f.qual("fmt", "Errorf").Call(jen.Lit(where), f.v("err"))))
		}
	}
}
