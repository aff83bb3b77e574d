package templates

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gofile"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// An origin is how connections come by a pipeline.
type origin int

const (
	accepted origin = iota
	dialed
	switched
)

// A pipeline is the names of one generated pipeline.
type pipeline struct {
	*file
	*plan.Pipeline
	httpPipeline
	origin      origin
	typeName    string
	constructor string // a method of Server
	accepts     string // the one that a listener calls: that, unless it is multiplexed
	sharedType  string // of its connection state, if it is
	replies     string // the variable with that part of the spec
	members     gofile.Scope
	all         []*plan.Handler
	numbers     map[*plan.Handler]int // in all, from 1
	handlers    map[*plan.Handler]string
	inbound     map[*plan.Handler]string // the method that hands a message to each
	state       map[*plan.State]string
	views       map[*plan.Writer]string
	conns       map[*plan.Writer]string // the method that makes each Conn
}

func (f *file) newPipeline(planned *plan.Pipeline, from origin, serverMembers gofile.Scope) *pipeline {
	base := gotype.Unexported(planned.Name)
	p := &pipeline{
		file: f, Pipeline: planned, origin: from,
		typeName:    f.global.Claim(base + "Pipeline"),
		constructor: serverMembers.Claim("new" + gotype.Exported(planned.Name) + "Pipeline"),
		handlers:    map[*plan.Handler]string{}, inbound: map[*plan.Handler]string{}, state: map[*plan.State]string{},
		views: map[*plan.Writer]string{}, conns: map[*plan.Writer]string{},
	}
	p.accepts = p.constructor
	if p.multiplexed() {
		p.accepts = serverMembers.Claim("new" + gotype.Exported(planned.Name) + "Connection")
		p.sharedType = f.global.Claim(base + "Connection")
	}
	members := gofile.NewScope("scope")
	p.members = members
	if p.Requests != nil {
		members.Claim(requestsField)
		home := f.global
		if p.Requests.HasVars() {
			home = serverMembers
		}
		p.replies = home.Claim(base + "Replies")
	}
	p.initHTTP(base, serverMembers)
	p.all, p.numbers = p.All(), map[*plan.Handler]int{}
	for i, h := range p.all {
		p.numbers[h] = i + 1
		p.handlers[h] = members.Claim(gotype.Unexported(h.Type.Obj().Name()))
	}
	for _, s := range p.State {
		p.state[s] = members.Claim(gotype.Unexported(s.Type.Obj().Name()))
	}
	for _, h := range p.all {
		p.inbound[h] = members.Claim("to" + gotype.Exported(p.handlers[h]))
	}
	for _, w := range p.Writers {
		name := "raw"
		if w.Handler != nil {
			name = p.handlers[w.Handler]
		} else if w.ByRoute {
			name = "route"
		}
		p.views[w] = f.global.Claim(base + gotype.Exported(name) + "Writer")
		p.conns[w] = members.Claim(name + "Conn")
	}
	return p
}

func (p *pipeline) write() {
	p.structure()
	p.connection()
	p.construction()
	p.read()
	for i, h := range p.Handlers {
		if h.Stage {
			p.stage(h, func(msg jen.Code) *jen.Statement { return p.deliver(i+1, msg) })
		}
	}
	p.last()
	p.events()
	for i, w := range p.Writers {
		if w.Used {
			p.writer(i)
		}
	}
}

// m is a member of the pipeline.
func (p *pipeline) m(name string) *jen.Statement { return p.v("p").Dot(name) }

func (p *pipeline) scope(method string, args ...jen.Code) *jen.Statement {
	return p.m("scope").Dot(method).Call(args...)
}

// call calls a method of h.
func (p *pipeline) call(h *plan.Handler, method string, args ...jen.Code) *jen.Statement {
	return p.m(p.handlers[h]).Dot(method).Call(args...)
}

func (p *pipeline) conn(h *plan.Handler) jen.Code { return p.m(p.conns[h.Writer]).Call() }

func (p *pipeline) methodOf(typeName, name string) *jen.Statement {
	return jen.Func().Params(p.v("p").Op("*").Id(typeName)).Id(name)
}

// enter says which handler runs next, if that can matter.
func (p *pipeline) enter(h *plan.Handler) jen.Code {
	if !p.Origins {
		return jen.Null()
	}
	return p.scope("Enter", p.number(h))
}

// number is what the runtime knows h by.
func (p *pipeline) number(h *plan.Handler) jen.Code {
	switch beyond := p.numbers[h] - p.numbers[p.Last()]; {
	case beyond == 0:
		return p.gen("LastHandler")
	case beyond > 0:
		return p.gen("LastHandler").Op("+").Lit(beyond)
	}
	return jen.Lit(p.numbers[h])
}

func (p *pipeline) structure() {
	var labels []string
	for _, h := range p.Handlers {
		labels = append(labels, h.Label)
	}
	what, own := "connection", p.State
	if p.multiplexed() {
		what, own = "connection or stream", nil
	}
	p.declare(fmt.Sprintf("%s is one %s of %s: %s.", p.typeName, what, gofile.Plain(p.Name), strings.Join(labels, ", then ")),
		jen.Type().Id(p.typeName).StructFunc(func(g *jen.Group) {
			g.Id("scope").Add(p.gen("Scope"))
			p.declareRequests(g)
			p.declareBridge(g, p.usesBridge())
			p.declareRPCs(g)
			for _, s := range own {
				g.Id(p.state[s]).Add(p.held(&s.Value))
			}
			for _, h := range p.all {
				g.Id(p.handlers[h]).Add(p.held(&h.Value))
			}
		}))
}

func (p *pipeline) construction() {
	var values []*plan.Value
	var fields []string
	for _, s := range p.State {
		if !p.multiplexed() {
			values, fields = append(values, &s.Value), append(fields, p.state[s])
		}
	}
	for _, h := range p.all {
		values, fields = append(values, &h.Value), append(fields, p.handlers[h])
	}
	build := func(g *jen.Group, results ...jen.Code) {
		if fails(values...) {
			g.Var().Add(p.v("err")).Error()
		}
		p.wireRequests(g)
		at := site{p.stateOf, p.Switches, results}
		for i, v := range values {
			p.construct(g, at, p.m(fields[i]), v)
		}
		p.wireHTTP(g)
		if p.Pooled && p.Traits.Pooled != "" {
			g.Add(p.call(p.Handlers[0], p.Traits.Pooled))
		}
	}
	l, last := p.v("l").Add(p.loop("Loop")), p.Last()
	params, value := append([]jen.Code{l}, p.sharedParam()...), jen.New(jen.Id(p.typeName))
	if p.origin != accepted {
		params = append(params, p.v("h").Add(p.held(&last.Value)))
		value = jen.Op("&").Id(p.typeName).Values(set(p.handlers[last], p.v("h")))
	}
	signature := p.serverMethod(p.constructor).Params(params...)
	if p.origin != dialed {
		p.declare("", signature.Params(jen.Op("*").Add(p.gen("Scope")), jen.Error()).BlockFunc(func(g *jen.Group) {
			g.Add(p.v("p")).Op(":=").Add(value)
			build(g, jen.Nil())
			g.Return(p.scope("Bind", p.v("p")), jen.Nil())
		}))
		return
	}
	p.declare("", signature.Params(p.connType(last.Writer), jen.Error()).BlockFunc(func(g *jen.Group) {
		g.Add(p.v("p")).Op(":=").Add(value)
		g.Add(p.scope("Bind", p.v("p")))
		if !p.constructs() {
			build(g)
			g.Return(p.conn(last), jen.Nil())
			return
		}
		g.Return(p.conn(last), p.part("client", "Construct").Call(jen.Func().Params().Error().BlockFunc(func(g *jen.Group) {
			build(g)
			g.Return(jen.Nil())
		})))
	}))
}

// constructs reports whether any constructor runs for a connection.
func (p *pipeline) constructs() bool {
	return slices.ContainsFunc(p.Handlers, func(h *plan.Handler) bool { return h.Constructor != nil })
}

func (p *pipeline) connType(w *plan.Writer) *jen.Statement {
	return p.loop("Conn").Types(p.typ(w.Type))
}

// writer writes a view of the pipeline whose Write takes the ith Writer's type.
// The views share the pipeline's memory, so a Conn costs no allocation.
func (p *pipeline) writer(i int) {
	w, msg := p.Writers[i], p.v("msg")
	view, through := p.views[w], "straight to the socket"
	var body []jen.Code
	switch {
	case w.ByRoute:
		through, body = "through the stages of the route in hand", p.writeByRoute(w, msg)
	case w.Handler == nil:
		body = []jen.Code{jen.Return(p.commit(jen.Append(p.scope("Buffer"), jen.Add(msg).Op("..."))))}
	case w.Handler.Decodes:
		through = "through " + w.Handler.Label
		body = p.pass(p.call(w.Handler, "Encode", p.scope("Buffer"), msg), p.commit(p.v("out")))
	default:
		through = "through " + w.Handler.Label
		body = p.onWrite(w, msg, p.view(w.Next).Dot("Write").Call(p.v("out")))
	}
	underlying, receiver, method := jen.Id(p.typeName), jen.Op("*").Id(view), p.methodOf
	var unwrap jen.Code = jen.Null()
	if p.points(w) {
		underlying, receiver = jen.Struct(jen.Id("pipeline").Op("*").Id(p.typeName)), jen.Id(view)
		unwrap = p.v("p").Op(":=").Add(p.v("w")).Dot("pipeline")
		method = func(_, name string) *jen.Statement { return jen.Func().Params(p.v("w").Id(view)).Id(name) }
	}
	p.declare(view+" writes "+through+".", jen.Type().Id(view).Add(underlying))
	body = append([]jen.Code{unwrap, p.takeTurn(w, msg), p.divert(w, msg)}, body...)
	p.declare("", method(view, "Write").Params(jen.Add(msg, p.typ(w.Type))).Error().Block(body...))
	if !w.Conn {
		return
	}

	p.declare("", jen.Func().Params(receiver).Id("Clone").Params(jen.Add(msg, p.typ(w.Type))).Add(p.typ(w.Type)).Block(jen.Return(p.clone(w.Clone, msg))))
	p.declare("", method(view, "Scope").Params().Op("*").Add(p.gen("Scope")).Block(unwrap, jen.Return(jen.Op("&").Add(p.m("scope")))))
	if i == 0 && len(p.Writers) > 1 && p.Writers[1].Handler.Decodes {
		p.declare("OfCodec gives the codec a Pause of its own.", jen.Func().Params(jen.Op("*").Id(view)).Id("OfCodec").Params().Block())
	}
	p.declare("", p.methodOf(p.typeName, p.conns[w]).Params().Add(p.connType(w)).Block(
		jen.Return(p.gen("NewConn").Call(jen.Op("&").Add(p.m("scope")), p.view(w)))))
}

// points reports whether the view of w holds a pointer to the pipeline, as those of branches do.
// With a copy of the pipeline's fields for each, the compiler's time and memory would be quadratic.
func (p *pipeline) points(w *plan.Writer) bool {
	return w.Handler != nil && !slices.Contains(p.Handlers, w.Handler)
}

func (p *pipeline) view(w *plan.Writer) *jen.Statement {
	if p.points(w) {
		return jen.Id(p.views[w]).Values(jen.Parens(jen.Op("*").Id(p.typeName)).Call(p.v("p")))
	}
	return jen.Parens(jen.Op("*").Id(p.views[w])).Call(p.v("p"))
}

// pass hands what first yields, as out, to second.
func (p *pipeline) pass(first, second jen.Code) []jen.Code {
	return []jen.Code{
		jen.List(p.v("out"), p.v("err")).Op(":=").Add(first),
		jen.If(p.v("err").Op("!=").Nil()).Block(jen.Return(p.v("err"))),
		jen.Return(second),
	}
}
