package stub

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/shape"
)

// missingMethods lists the methods that h needs, and can be given. A first handler that
// has none yet is taken for a codec.
func (p *pipeline) missingMethods(h *handler) (names []string) {
	has := func(name string) bool { return h.Method(name) != nil }
	switch {
	case h.Entry.Type == nil, h.IsCodec(), has("OnWrite"), len(h.Entry.Routes) > 0 && !h.last:
	case len(h.Entry.Routes) > 0:
		for _, r := range h.Entry.Routes {
			if !slices.Contains(names, r.Method.Value) {
				names = append(names, r.Method.Value)
			}
		}
	case has("OnMessage"), has("Serve"):
	case h.last:
		names = []string{"OnMessage"}
	case h.first && has("Encode"):
		names = []string{"Decode"}
	case slices.ContainsFunc(shape.Names(shape.Events...), has): // a stage that only watches
	case h.first:
		names = []string{"Decode", "Encode"}
	default:
		names = []string{"OnMessage"}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !p.canAdd(h.Type, name) })
	if len(names) == 0 {
		return nil
	}
	return names
}

func (p *pipeline) completeCodec(h *handler, place string) {
	p.describe(h.Type, "is the codec of %s.", place)
	if slices.Contains(h.lacks, "Decode") {
		p.declareMethod(h.Type, h.Pos(), "Decode", "returns the first message of in, and its length in bytes. A length of 0 asks for more.",
			[]*types.Var{variable("in", gotype.Bytes), variable("atEOF", types.Typ[types.Bool])}, p.at(h, shape.SideNext).typ, types.Typ[types.Int], gotype.Error)
	}
	if slices.Contains(h.lacks, "Encode") {
		p.declareMethod(h.Type, h.Pos(), "Encode", "appends msg to dst.",
			[]*types.Var{variable("dst", gotype.Bytes), variable("msg", p.at(h, shape.SideAccepts).typ)}, gotype.Bytes, gotype.Error)
	}
}

func (p *pipeline) completeStage(h *handler, place string) {
	p.describe(h.Type, "is a stage of %s.", place)
	p.declareMethod(h.Type, h.Pos(), "OnMessage", "returns what the next handler is given, or the error loop.Drop to give it nothing.",
		messageParams(h), p.at(h, shape.SideNext).typ, gotype.Error).codec = p.handlers[0].Traits
	if accepts := p.at(h, shape.SideAccepts).typ; !types.Identical(accepts, h.Writer.Type) && p.canAdd(h.Type, "OnWrite") {
		p.declareMethod(h.Type, h.Pos(), "OnWrite", "converts what the later handlers write.",
			[]*types.Var{variable("msg", accepts)}, h.Writer.Type, gotype.Error)
	}
}

func (p *pipeline) completeLast(h *handler, place string) {
	p.describe(h.Type, "handles the messages of %s.", place)
	keys := map[string][]string{}
	for _, r := range h.Entry.Routes {
		name, key := r.Method.Value, fmt.Sprintf("%q", r.Key.Text)
		if r.Default {
			key = "what no other route takes"
		}
		keys[name] = append(keys[name], key)
		if slices.Contains(h.lacks, name) {
			p.CheckName(r.Method.Pos, h.Type.Obj().Pkg(), name)
		}
	}
	for _, name := range h.lacks {
		doc, params, results := "handles one message.", messageParams(h), []types.Type{gotype.Error}
		if keys[name] != nil {
			doc = "handles " + strings.Join(keys[name], " and ") + "."
		}
		if name == "Serve" {
			params[0], results = variable("ctx", placeholder("context", "Context")), []types.Type{h.Writer.Type, gotype.Error}
		} else {
			doc += " It runs on the loop, and must not block."
		}
		p.declareMethod(h.Type, h.Pos(), name, doc, params, results...).codec = p.handlers[0].Traits
	}
}

func messageParams(h *handler) []*types.Var {
	name := cmp.Or(builtin.OfMessage(h.In).Stub.Param, "msg")
	return []*types.Var{variable("c", placeholder(gotype.Loop, "Conn", h.Writer.Type)), variable(name, h.In)}
}
