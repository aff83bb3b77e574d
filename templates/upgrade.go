package templates

import (
	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/spec"
)

// addUpgrade makes u's Switcher. The side of its owner is Listener or Client.
func (f *file) addUpgrade(g *jen.Group, side string, owner spec.Text, u *plan.Upgrade) {
	build := f.s(f.fields.pipelines[u.Pipeline].constructor)
	if side == "Client" {
		build = f.part("client", "Upgraded").Call(build)
	}
	config := f.part("upgrade", "Config").Add(lines(
		set(side, jen.Lit(owner.Value)),
		set("Name", jen.Lit(u.Name.Value)),
		f.setTLS(side, u.TLS, u.TLSField),
	))
	g.Add(f.s(f.fields.switchers[u])).Op("=").Add(f.part("upgrade", "New")).Call(f.s("core"), config, build)
}

func (f *file) switcherType(u *plan.Upgrade) *jen.Statement {
	return f.loop("Switcher").Types(f.held(&u.Pipeline.Last().Value))
}

func (f *file) switcherMethods(c *plan.Client) {
	for _, u := range c.Switchable {
		f.declare(u.Method+" returns the switcher of upgrade "+gofile.Plain(u.Pipeline.Name)+".",
			f.serverMethod(u.Method).Params().Add(f.switcherType(u)).Block(jen.Return(f.s(f.fields.switchers[u]))))
	}
}
