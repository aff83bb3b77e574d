package templates

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/plan"
)

// requestsField is of each pipeline with a method that takes a Reply, or blocks.
const requestsField = "requests"

func (p *pipeline) requests() *jen.Statement { return jen.Op("&").Add(p.m(requestsField)) }

func (p *pipeline) declareRequests(g *jen.Group) {
	if p.Requests != nil {
		g.Id(requestsField).Add(p.part("reply", "Requests"))
	}
}

// wireRequests gives a new pipeline the spec's replies.
func (p *pipeline) wireRequests(g *jen.Group) {
	if p.CancelOnEOF {
		g.Add(p.m("scope")).Dot("CancelOnEOF").Op("=").True()
	}
	r := p.Requests
	if r == nil {
		return
	}
	config := jen.Id(p.replies)
	if r.HasVars() {
		config = p.s(p.replies)
	} else {
		p.declare("", jen.Var().Id(p.replies).Op("=").Add(p.repliesConfig()))
	}
	g.Add(p.m(requestsField)).Dot("Bind").Call(jen.Op("&").Add(p.m("scope")), jen.Op("&").Add(config))
}

func (p *pipeline) repliesConfig() jen.Code {
	r, k := p.Requests, p.keys(p.Requests.Vars)
	return p.part("reply", "Config").Values(
		k.count("InFlight", "in_flight", r.InFlight),
		setIf(r.Blocking > 0, "Blocking", jen.Lit(r.Blocking)),
		setIf(r.Ordered, "Ordered", jen.True()),
		k.duration("Timeout", "timeout", r.Timeout),
		setIf(r.HoldsMessages, "HoldsMessages", jen.True()),
		setIf(r.Weighs, "Weighs", jen.True()),
		setIf(p.HTTP != nil, "ShedsLoad", jen.True()),
	)
}

// variedReplies lists the pipelines whose replies have a variable, and are therefore
// fields of the Server.
func (f *file) variedReplies() (varied []*pipeline) {
	for _, p := range f.plan.Pipelines() {
		if p.Requests != nil && p.Requests.HasVars() {
			varied = append(varied, f.fields.pipelines[p])
		}
	}
	return varied
}

// invokeOnLoop calls a method that takes a Conn or a Reply.
func (p *pipeline) invokeOnLoop(c plan.Call, msg jen.Code) *jen.Statement {
	h := p.Last()
	if c.Replies {
		return p.part("reply", "Call").Call(p.requests(), p.conn(h), p.methodValue(c), msg)
	}
	return p.call(h, c.Method, p.conn(h), msg, caseOf(c, msg))
}

// clone is a copy of msg that shares no memory with it, if there is a way.
func (p *pipeline) clone(how plan.Cloning, msg jen.Code) *jen.Statement {
	switch how {
	case plan.CloneBytes:
		return p.qual("bytes", "Clone").Call(msg)
	case plan.CloneByMethod:
		return jen.Add(msg).Dot("Clone").Call()
	}
	return jen.Add(msg)
}

// blocksSideBySide reports whether a message can be in use while the next is decoded.
func (p *pipeline) blocksSideBySide() bool {
	if p.Requests == nil || p.Requests.InFlight == 1 {
		return false
	}
	return slices.ContainsFunc(p.Last().Calls(), func(c plan.Call) bool { return c.Blocks })
}

// noteSize tells the budget what such a message takes, and the metrics what a refused one did.
func (p *pipeline) noteSize(size jen.Code) jen.Code {
	if p.Requests == nil || !p.Requests.Refuses && !p.blocksSideBySide() {
		return jen.Null()
	}
	return p.m(requestsField).Dot("Size").Op("=").Add(size)
}

// copyInput begins a Read whose messages must outlast the input, and cannot be cloned.
func (p *pipeline) copyInput(in, n jen.Code) jen.Code {
	if p.Requests == nil || !p.Requests.CopiesInput {
		return jen.Null()
	}
	return jen.Add(in).Op("=").Add(p.m(requestsField)).Dot("CopyInput").Call(in).Line().
		Defer().Func().Params().Block(p.m(requestsField).Dot("TookInput").Call(n)).Call()
}

// takeTurn begins the Write of a Conn, whose message may have to wait for earlier answers.
func (p *pipeline) takeTurn(w *plan.Writer, msg jen.Code) jen.Code {
	if !w.Conn || p.Requests == nil || !p.Requests.Ordered {
		return jen.Null()
	}
	return jen.If(p.m(requestsField).Dot("Intercepts").Call()).Block(
		jen.Return(p.part("reply", "Write").Call(p.requests(), p.v("p"), msg)))
}
