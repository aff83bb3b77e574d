package templates

import (
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/httpplan"
	"github.com/loopgen/loopgen/internal/plan"
)

// multiplexed reports whether each stream of a connection gets the pipeline. The state of
// connection scope is then outside it, and it has pointers to that.
func (p *pipeline) multiplexed() bool { return p.Traits.Multiplexes }

// stateOf returns the variable of connection state, as the pipeline's constructor sees it.
func (p *pipeline) stateOf(s *plan.State) *jen.Statement {
	if p.multiplexed() {
		return p.v("shared").Dot(p.state[s])
	}
	return p.m(p.state[s])
}

// sharedParam is the constructor's parameter for that state, if it has one.
func (p *pipeline) sharedParam() []jen.Code {
	if !p.multiplexed() || len(p.State) == 0 {
		return nil
	}
	return []jen.Code{p.v("shared").Op("*").Id(p.sharedType)}
}

// connection writes the function that a listener calls in place of the pipeline's constructor.
func (p *pipeline) connection() {
	if !p.multiplexed() {
		return
	}
	codec, args := p.Handlers[0], []jen.Code{p.v("l")}
	values := []*plan.Value{&codec.Value}
	if len(p.State) > 0 {
		args = append(args, p.v("shared"))
		p.declare(fmt.Sprintf("%s is the state that the streams of one connection share.", p.sharedType),
			jen.Type().Id(p.sharedType).StructFunc(func(g *jen.Group) {
				for _, s := range p.State {
					g.Id(p.state[s]).Add(p.held(&s.Value))
					values = append(values, &s.Value)
				}
			}))
	}
	results := []jen.Code{jen.Op("*").Add(p.gen("Scope")), jen.Error()}
	p.declare(p.accepts+" has a pipeline built for each stream of HTTP/2, or one for a connection of HTTP/1.",
		p.serverMethod(p.accepts).Params(p.v("l").Add(p.loop("Loop"))).Params(results...).BlockFunc(func(g *jen.Group) {
			if fails(values...) {
				g.Var().Add(p.v("err")).Error()
			}
			at := site{p.stateOf, p.Switches, []jen.Code{jen.Nil()}}
			if len(p.State) > 0 {
				g.Add(p.v("shared")).Op(":=").New(jen.Id(p.sharedType))
			}
			for _, s := range p.State {
				p.construct(g, at, p.stateOf(s), &s.Value)
			}
			g.Var().Add(p.v("codec"), p.held(&codec.Value))
			p.construct(g, at, p.v("codec"), &codec.Value)
			build := jen.Func().Params().Params(results...).Block(jen.Return(p.s(p.constructor).Call(args...)))
			g.Return(p.v("codec").Dot("Accept").Call(build), jen.Nil())
		}))
}

// unseen reports whether a route is a method of gRPC whose stream no handler of the user's can
// tell from another, so that its pipeline can serve the next.
func (p *pipeline) unseen(r *httpplan.Route) bool {
	if r.RPC == nil || r.Guards != nil || len(p.State) > 0 {
		return false
	}
	return !slices.ContainsFunc(p.all, func(h *plan.Handler) bool {
		traits := builtin.OfType(h.Type)
		meets := h.Decodes || len(h.Events) > 0 || slices.Contains(p.Handlers, h) && h != p.Last()
		return meets && !traits.Multiplexes && !traits.Common
	})
}
