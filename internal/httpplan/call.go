package httpplan

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/shape"
)

// A Call is a method that takes requests.
type Call struct {
	plan.Call
	Body     types.Type // that it takes, as JSON
	Marshals bool       // its result is sent as JSON
}

// A site is where the spec gives a method a route.
type site struct {
	*plan.Draft                // the type that has the method
	pos         token.Position // of the method's name
	pattern     string         // in full; "" for the default route
	message     types.Type     // that reaches the route
	response    types.Type     // that it writes
}

// Typed reports whether the method speaks JSON.
func (c Call) Typed() bool { return c.Marshals || c.OneWay || c.Body != nil }

const netHTTP = "net/http"

// IsNetHTTP reports whether c is a net/http handler.
func IsNetHTTP(c plan.Call) bool { return c.Adapter == netHTTP }

// HasNetHTTP reports whether a route of any of the pipelines is a net/http handler, or has middleware.
func HasNetHTTP(pipelines ...*plan.Pipeline) bool {
	return slices.ContainsFunc(pipelines, func(p *plan.Pipeline) bool {
		return slices.ContainsFunc(p.Calls(), IsNetHTTP) || Of(p) != nil && Of(p).Middleware != nil
	})
}

var (
	onLoop   = plan.Call{}
	replying = plan.Call{Replies: true}
	blocking = plan.Call{Blocks: true}
	oneWay   = plan.Call{Blocks: true, OneWay: true}
	adapted  = plan.Call{Blocks: true, Adapter: netHTTP}

	withRequest = []shape.Slot{shape.Context, shape.In}
	withBody    = []shape.Slot{shape.Context, shape.In, shape.Value}
	anyResult   = []shape.Slot{shape.Value, shape.Error}
	onlyError   = []shape.Slot{shape.Error}

	routeShapes = []plan.RouteShape{
		routeShape(onLoop, "(c loop.Conn[http1.Response], r http1.Request) error", []shape.Slot{shape.Conn, shape.In}, onlyError),
		routeShape(replying, "(reply loop.Reply[http1.Response], r http1.Request) error", []shape.Slot{shape.ReplyHandle, shape.In}, onlyError),
		routeShape(blocking, "(ctx context.Context, r http1.Request) (Out, error)", withRequest, anyResult),
		routeShape(oneWay, "(ctx context.Context, r http1.Request) error", withRequest, onlyError),
		routeShape(blocking, "(ctx context.Context, r http1.Request, body In) (Out, error)", withBody, anyResult),
		routeShape(oneWay, "(ctx context.Context, r http1.Request, body In) error", withBody, onlyError),
		routeShape(adapted, "(w http.ResponseWriter, r *http.Request)",
			[]shape.Slot{shape.Named(netHTTP, "ResponseWriter"), shape.PointerTo(netHTTP, "Request")}, nil),
	}
)

func routeShape(call plan.Call, text string, params, results []shape.Slot) plan.RouteShape {
	return plan.RouteShape{Shape: shape.Shape{Text: text, Params: params, Results: results}, Call: call}
}

// planCall decides whether a route that blocks is a typed one, which depends on what
// its handler writes.
func planCall(at site, call plan.Call) Call {
	c, d, pos := Call{Call: call}, at.Draft, at.pos
	if !c.Blocks {
		return c
	}
	sig, out := d.Method(c.Method).Signature(), at.response
	if !IsNetHTTP(call) && !c.OneWay {
		result := sig.Results().At(0).Type()
		c.Marshals = !types.Identical(result, out)
		c.checkResult(d, result, pos)
	}
	if sig.Params().Len() == len(withBody) {
		c.Body = sig.Params().At(len(withBody) - 1).Type()
		c.checkBody(d, pos)
	}
	if (IsNetHTTP(call) || c.Typed()) && !builtin.Response.Is(out) {
		d.MethodErrorf(pos, c.Method, "%s.%s is answered with an http1.Response, but the stage before it accepts %s", d.Label, c.Method, gotype.String(out)).
			Hintf("make that stage's OnWrite take an http1.Response")
	}
	return c
}

func (c Call) checkResult(d *plan.Draft, result types.Type, pos token.Position) {
	switch elem, pointer := gotype.Deref(result); {
	case pointer && builtin.Response.Is(elem):
		d.MethodErrorf(pos, c.Method, "%s.%s returns a pointer to a Response, which would be sent as JSON", d.Label, c.Method).
			Hintf("return an http1.Response")
	case c.Marshals && !fitsJSON(result, "MarshalJSON", "MarshalText") && !types.IsInterface(elem):
		d.MethodErrorf(pos, c.Method, "%s.%s returns %s, which cannot be sent as JSON", d.Label, c.Method, gotype.String(result)).
			Hintf("return a value that encoding/json can marshal, or an http1.Response")
	}
}

func (c Call) checkBody(d *plan.Draft, pos token.Position) {
	d.CheckType(pos, c.Body)
	if !fitsJSON(c.Body, "UnmarshalJSON", "UnmarshalText") {
		d.MethodErrorf(pos, c.Method, "%s.%s takes %s, which cannot be read from JSON", d.Label, c.Method, gotype.String(c.Body)).
			Hintf("take a value that encoding/json can unmarshal, or leave the parameter out and call r.Body()")
	}
}

// fitsJSON looks at the kind of t alone, and trusts one that has either method.
func fitsJSON(t types.Type, methods ...string) bool {
	t, _ = gotype.Deref(t)
	switch u := t.Underlying().(type) {
	case *types.Interface:
		return u.Empty()
	case *types.Chan, *types.Signature:
		return slices.ContainsFunc(methods, func(name string) bool { return gotype.Method(t, name) != nil })
	}
	return true
}

// checkOneWay refuses a method that has no result, where that cannot be sent as a 204.
func checkOneWay(d *plan.Draft) {
	for _, c := range d.Calls() {
		if c.OneWay && !builtin.Response.Is(d.Writer.Type) {
			d.MethodErrorf(d.Pos(), c.Method, "%s.%s returns only an error, so its request would get no response", d.Label, c.Method).
				Hintf("return (%s, error)", gotype.String(d.Writer.Type))
		}
	}
}
