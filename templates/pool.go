package templates

import (
	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
)

// newPool is the call that makes a client with a pool.
func (f *file) newPool(c *plan.Client, build jen.Code) jen.Code {
	p, k := c.Pool, f.keys(c.Pool.Vars)
	elements := []jen.Code{
		set("Client", f.clientConfig(c)),
		k.count("PerLoop", "per_loop", p.PerLoop),
		k.count("MaxPending", "max_pending", p.MaxPending),
		k.duration("Timeout", "timeout", p.Timeout),
		k.source("TimeoutText", "timeout"),
		k.duration("IdleTimeout", "idle_timeout", p.IdleTimeout),
	}
	if p.Copy != nil {
		elements = append(elements, set("CloneReply", f.copyFunc(p.Copy)))
	}
	if p.ID != nil {
		elements = append(elements, set("SetID", f.setID(p)), set("ID", f.getID(p)), set("IDBits", jen.Lit(p.ID.Bits)))
	}
	config := f.part("pool", "Config").Types(f.typ(p.Req), f.typ(p.Rep)).Add(lines(elements...))
	return f.part("pool", "New").Call(f.s("core"), config, build)
}

// setID numbers a copy of the request, since the caller may share its own.
func (f *file) setID(p *plan.Pool) jen.Code {
	req, field := f.v("req"), p.ID.Request
	id := f.typ(field.Type()).Call(f.v("id"))
	signature := jen.Func().Params(jen.Add(req, f.typ(p.Req)), f.v("id").Uint64()).Add(f.typ(p.Req))
	if _, pointer := gotype.Deref(p.Req); !pointer {
		return signature.Block(jen.Add(req).Dot(field.Name()).Op("=").Add(id), jen.Return(req))
	}
	return signature.Block(
		f.v("numbered").Op(":=").Op("*").Add(req),
		f.v("numbered").Dot(field.Name()).Op("=").Add(id),
		jen.Return(jen.Op("&").Add(f.v("numbered"))),
	)
}

func (f *file) getID(p *plan.Pool) jen.Code {
	return jen.Func().Params(f.v("rep").Add(f.typ(p.Rep))).Uint64().Block(
		jen.Return(jen.Uint64().Call(f.v("rep").Dot(p.ID.Reply.Name()))))
}
