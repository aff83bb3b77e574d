package templates

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/plan"
)

// having lists the handlers with an event method, from the codec on.
func (p *pipeline) having(method string) []*plan.Handler {
	return slices.DeleteFunc(slices.Clone(p.all), func(h *plan.Handler) bool { return !slices.Contains(h.Events, method) })
}

func (p *pipeline) events() {
	var cases []jen.Code
	for _, method := range []string{"OnOpen", "OnIdle", "OnWritable", "OnEOF", "OnShutdown"} {
		if handlers := p.having(method); len(handlers) > 0 {
			cases = append(cases, p.forwardEvent(method, handlers))
		}
	}
	if handlers := p.having("OnError"); len(handlers) > 0 {
		cases = append(cases, p.errorEvent(handlers))
	}
	if handlers := p.having("OnClose"); len(handlers) > 0 {
		cases = append(cases, p.closeEvent("EventClose", handlers))
		if p.origin == dialed && p.constructs() && slices.Contains(handlers, p.Last()) {
			cases = append(cases, p.closeEvent("EventAbandon", []*plan.Handler{p.Last()}))
		}
	}
	p.declare("Event runs the handlers' methods for e.",
		p.methodOf(p.typeName, "Event").Params(p.v("e").Add(p.gen("Event")), p.v("cause").Error()).Error().BlockFunc(func(g *jen.Group) {
			if len(cases) > 0 {
				g.Switch(p.v("e")).Block(cases...)
			}
			g.Return(p.gen("ErrNoHandler"))
		}))
}

func (p *pipeline) forwardEvent(method string, handlers []*plan.Handler) jen.Code {
	var events, extra []jen.Code
	if method == "OnIdle" {
		events = []jen.Code{p.gen("EventReadIdle"), p.gen("EventWriteIdle"), p.gen("EventAllIdle")}
		extra = []jen.Code{p.loop("Idle").Call(p.v("e"))}
	} else {
		events = []jen.Code{p.gen("Event" + strings.TrimPrefix(method, "On"))}
	}
	return jen.Case(events...).BlockFunc(func(g *jen.Group) {
		for i, h := range handlers {
			g.Add(p.enter(h))
			if call := p.call(h, method, append([]jen.Code{p.conn(h)}, extra...)...); i < len(handlers)-1 {
				g.If(p.scope("Failed", call)).Block(jen.Return(jen.Nil()))
			} else {
				g.Return(call)
			}
		}
	})
}

func (p *pipeline) errorEvent(handlers []*plan.Handler) jen.Code {
	cause := p.v("cause")
	return jen.Case(p.gen("EventError")).BlockFunc(func(g *jen.Group) {
		for i, h := range slices.Backward(handlers) {
			var conditions []jen.Code
			if i < len(handlers)-1 {
				conditions = append(conditions, jen.Add(cause).Op("!=").Nil())
			}
			if !slices.Contains(p.Handlers, h) {
				conditions = append(conditions, p.concerns(h))
			} else if p.Origins && h != p.Handlers[0] {
				conditions = append(conditions, p.scope("Reaches", jen.Lit(p.numbers[h])))
			}
			call := jen.Add(cause).Op("=").Add(p.keepUnanswered(h, p.call(h, "OnError", p.conn(h), cause)))
			if len(conditions) == 0 {
				g.Add(call)
			} else {
				g.If(jen.Custom(jen.Options{Separator: " && "}, conditions...)).Block(call)
			}
		}
		g.Return(cause)
	})
}

// closeEvent defers the calls, which runs them backwards, and all of them even
// if one panics.
func (p *pipeline) closeEvent(event string, handlers []*plan.Handler) jen.Code {
	return jen.Case(p.gen(event)).BlockFunc(func(g *jen.Group) {
		for i, h := range handlers {
			if call := p.call(h, "OnClose", p.conn(h), p.v("cause")); i < len(handlers)-1 {
				g.Defer().Add(call)
			} else {
				g.Add(call)
			}
		}
		g.Return(jen.Nil())
	})
}
