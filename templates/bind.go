package templates

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/plan"
)

func (f *file) addBinders(g *jen.Group) {
	for i, l := range f.plan.Listeners {
		g.Add(f.s(f.fields.binders[l])).Op("=").Add(f.part("bind", "New")).Call(f.s("core"), jen.Lit(i))
	}
}

func (f *file) bindMethod(l *plan.Listener) {
	f.declare(fmt.Sprintf("%s binds listener %s to one more address while the server runs. Any goroutine may call it.", l.BindMethod, gofile.Plain(l.Name.Value)),
		f.serverMethod(l.BindMethod).Params(f.v("addr").String()).Params(f.loop("Binding"), jen.Error()).Block(
			jen.Return(f.s(f.fields.binders[l]).Dot("Bind").Call(f.v("addr")))))
}
