package templates

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
)

// deliver gives msg to the first handler from the ith on that takes messages.
func (p *pipeline) deliver(i int, msg jen.Code) *jen.Statement {
	i += slices.IndexFunc(p.Handlers[i:], func(h *plan.Handler) bool { return h.Stage || h == p.Last() })
	h := p.Handlers[i]
	if !h.Stage && p.lastIsOneCall() {
		return p.invoke(*h.Default, msg)
	}
	return p.m(p.inbound[h]).Call(msg)
}

func (p *pipeline) lastIsOneCall() bool { return p.Last().Router == nil && !p.Origins && p.HTTP == nil }

// invoke calls one of the last handler's methods that take messages.
func (p *pipeline) invoke(c plan.Call, msg jen.Code) *jen.Statement {
	if p.HTTP != nil {
		return p.invokeHTTP(httpplan.Call{Call: c}, p.siteOf(p.Last(), p.Last().In), p.HTTP.HasContext)
	}
	h := p.Last()
	if !c.Blocks {
		return p.invokeOnLoop(c, msg)
	}
	serve := "Serve"
	if c.OneWay {
		serve = "ServeOneWay"
	}
	return p.part("reply", serve).Call(p.requests(), p.conn(h), p.methodValue(c), p.clone(p.Requests.Clone, msg))
}

func (p *pipeline) read() {
	in, n, err := p.v("in"), p.v("n"), p.v("err")
	signature := p.methodOf(p.typeName, "Read").Params(jen.Add(in).Index().Byte()).Params(jen.Add(n).Int(), jen.Add(err).Error())
	codec := p.Handlers[0]
	if !codec.Decodes {
		p.declare("Read hands on the bytes as they came, since there is no codec.", signature.Block(
			p.copyInput(in, n), p.countMessage(), p.noteSize(jen.Len(in)), jen.Return(jen.Len(in), p.deliver(0, in))))
		return
	}
	p.declare("Read decodes and handles every whole message in in.", signature.Block(
		p.copyInput(in, n),
		jen.For(p.scope("More", in, n)).Block(
			jen.List(p.v("msg"), p.v("size"), err).Op(":=").Add(p.call(codec, "Decode", jen.Add(in).Index(n, jen.Empty()), p.scope("AtEOF"))),
			jen.If(jen.Add(err).Op("!=").Nil()).Block(jen.Return(jen.Add(n).Op("+").Add(p.v("size")), p.scope("DecodeFailed", p.v("size"), err))),
			jen.If(p.v("size").Op("==").Lit(0)).Block(jen.Break()),
			jen.Add(n).Op("+=").Add(p.v("size")),
			p.countMessage(),
			p.noteSize(p.v("size")),
			p.returnOnError(jen.Add(err).Op(":=").Add(p.deliver(1, p.v("msg"))), n),
		),
		jen.Return(n, jen.Nil()),
	))
}

func (p *pipeline) inboundMethod(h *plan.Handler) *jen.Statement {
	return p.methodOf(p.typeName, p.inbound[h]).Params(p.v("msg").Add(p.typ(h.In))).Error()
}

// stage writes a method for h, so that it can be replayed. It ends with what onwards
// makes of the next message.
func (p *pipeline) stage(h *plan.Handler, onwards func(msg jen.Code) *jen.Statement) {
	msg, next, err := p.v("msg"), p.v("next"), p.v("err")
	p.declare("", p.inboundMethod(h).BlockFunc(func(g *jen.Group) {
		g.Add(p.enter(h))
		g.Add(p.collectFirst(h))
		g.List(next, err).Op(":=").Add(p.onMessage(h, within(msg, h.Inner)))
		g.If(p.scope("Interrupted")).Block(
			jen.Return(p.part("await", "Replay").Call(jen.Op("&").Add(p.m("scope")), p.m(p.inbound[h]), msg, err)))
		g.Add(p.collectOnRequest(h))
		g.If(jen.Add(err).Op("!=").Nil()).Block(jen.Return(err))
		if h.Inner == nil {
			g.Return(onwards(next))
			return
		}
		g.Add(within(msg, h.Inner)).Op("=").Add(next)
		g.Return(onwards(msg))
	}))
}

func (p *pipeline) last() {
	if p.lastIsOneCall() {
		return
	}
	if p.HTTP != nil && p.HTTP.Mux != nil {
		p.lastHTTP()
		return
	}
	h, msg := p.Last(), p.v("msg")
	fallback := p.loop("ErrNoRoute")
	if h.Default != nil {
		fallback = p.invoke(*h.Default, msg)
	}
	body := jen.Return(fallback)
	if r := h.Router; r != nil {
		key := jen.Add(msg).Dot(r.Key)
		if r.IsMethod {
			key.Call()
		}
		if r.Union != nil {
			key.Dot(r.Union.Tag.Name())
		}
		if r.IsBytes {
			key = jen.String().Call(key)
		}
		body = jen.Switch(key).BlockFunc(func(g *jen.Group) {
			var keys []jen.Code // of neighbours that have one method
			for i, route := range r.Routes {
				keys = append(keys, p.literal(route.Key))
				if i+1 == len(r.Routes) || r.Routes[i+1].Call != route.Call {
					g.Case(wrapped(keys)...).Block(p.bindEarly(route.Call), jen.Return(p.invoke(route.Call, msg)))
					keys = nil
				}
			}
			g.Default().Block(jen.Return(fallback))
		})
	}
	p.declare("", p.inboundMethod(h).Block(p.enter(h), p.collectFirst(h), body))
}

// wrapped breaks a long list into lines.
func wrapped(list []jen.Code) []jen.Code {
	const perLine = 8
	for i := perLine; i < len(list); i += perLine {
		list[i] = jen.Line().Add(list[i])
	}
	return list
}
