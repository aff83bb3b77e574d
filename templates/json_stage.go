package templates

import (
	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// onMessage calls a stage with msg, and gives the json stage the code for its type.
func (p *pipeline) onMessage(h *plan.Handler, msg jen.Code) jen.Code {
	const readWith = "ReadWith"
	method := gotype.Method(h.Type, "OnMessage")
	if !builtin.OfMethod(method).JSON || !builtin.OfMethod(gotype.Method(h.Type, readWith)).JSON {
		return p.call(h, "OnMessage", p.conn(h), msg)
	}
	t, r, v := method.Signature().Results().At(0).Type(), p.v("r"), p.v("v")
	return p.call(h, readWith, msg, jen.Func().Params(jen.Add(r, p.jsonGen("Reader"))).Params(jen.Add(v, p.typ(t)), jen.Id("_").Error()).Block(
		p.readJSON(p.jsonPlanner().Of(t), jen.Op("&").Add(r), v, nil),
		jen.Return(v, jen.Add(r).Dot("End").Call()),
	))
}

// onWrite passes msg through the stage of w, and then runs next on the result, out.
// For the json stage that is in a buffer which all connections share.
func (p *pipeline) onWrite(w *plan.Writer, msg, next jen.Code) []jen.Code {
	if !builtin.OfMethod(gotype.Method(w.Handler.Type, "OnWrite")).JSON {
		return p.pass(p.call(w.Handler, "OnWrite", msg), next)
	}
	writer := p.v("w")
	return append([]jen.Code{
		jen.Add(writer).Op(":=").Add(p.jsonGen("NewWriter")).Call(),
		jen.Defer().Add(writer).Dot("Release").Call(),
		p.writeJSON(p.jsonPlanner().Of(w.Type), writer, msg),
	}, p.pass(jen.Add(writer).Dot("Bytes").Call(), next)...)
}
