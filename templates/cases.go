package templates

import (
	"go/types"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/plan"
)

// caseOf is the value of the case in msg that c takes, if it takes one.
func caseOf(c plan.Call, msg jen.Code) jen.Code {
	if c.Case == "" {
		return jen.Null()
	}
	return within(msg, strings.Split(c.Case, "."))
}

// methodValue is c's method as the runtime calls it: with a Reply or a context, and the
// message. A case's value comes from that message, which may be a clone.
func (p *pipeline) methodValue(c plan.Call) jen.Code {
	h := p.Last()
	method := p.m(p.handlers[h]).Dot(c.Method)
	if c.Case == "" {
		return method
	}
	if p.bindsEarly(c) {
		method = p.v("method")
	}
	out, results := p.typ(h.Writer.Type), jen.Error()
	first, firstType := p.v("r"), p.loop("Reply").Types(out)
	if c.Blocks {
		first, firstType = p.v("ctx"), p.qual("context", "Context")
	}
	if c.Blocks && !c.OneWay {
		results = jen.Params(out, jen.Error())
	}
	return jen.Func().Params(jen.Add(first).Add(firstType), p.v("msg").Add(p.typ(h.In))).Add(results).Block(
		jen.Return(method.Call(first, p.v("msg"), caseOf(c, p.v("msg")))))
}

// bindsEarly reports whether a call off the loop would copy the handler there. That is
// done on the loop, as for any other route.
func (p *pipeline) bindsEarly(c plan.Call) bool {
	if c.Case == "" || !c.Blocks {
		return false
	}
	h := p.Last()
	return types.NewMethodSet(h.Type).Lookup(h.Type.Obj().Pkg(), c.Method) != nil
}

func (p *pipeline) bindEarly(c plan.Call) jen.Code {
	if !p.bindsEarly(c) {
		return jen.Null()
	}
	return p.v("method").Op(":=").Add(p.m(p.handlers[p.Last()])).Dot(c.Method)
}
