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
	Request   []string   // the fields that lead from the message to what it takes as the request
	NoRequest bool       // it takes none
	Returns   bool       // it runs on the loop, and its results are its answer
	Input     *Input     // nil if it takes none
	Result    *Result    // nil unless it returns a value other than a response
	Response  types.Type // that its handler writes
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
func (c Call) Typed() bool { return c.Result != nil || c.OneWay || c.Input != nil }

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
	anyResult = []shape.Slot{shape.Value, shape.Error}
	onlyError = []shape.Slot{shape.Error}

	routeShapes = slices.Concat(
		[]plan.RouteShape{
			routeShape(plan.Call{}, "(c loop.Conn[http1.Response], r http1.Request) error", []shape.Slot{shape.Conn, shape.In}, onlyError),
			routeShape(plan.Call{Replies: true}, "(reply loop.Reply[http1.Response], r http1.Request) error", []shape.Slot{shape.ReplyHandle, shape.In}, onlyError),
		},
		returningShapes(),
		[]plan.RouteShape{routeShape(plan.Call{Blocks: true, Adapter: netHTTP}, "(w http.ResponseWriter, r *http.Request)",
			[]shape.Slot{shape.Named(netHTTP, "ResponseWriter"), shape.PointerTo(netHTTP, "Request")}, nil)},
	)
)

func routeShape(call plan.Call, text string, params, results []shape.Slot) plan.RouteShape {
	return plan.RouteShape{Shape: shape.Shape{Text: text, Params: params, Results: results}, Call: call}
}

// returningShapes are those of the routes that answer with their results. One text stands for all.
func returningShapes() (shapes []plan.RouteShape) {
	input := shape.Value.If(func(t types.Type) bool { return !isHandle(t) && !holdsRequest(t) })
	// Before an input, it is the request whatever its type, so that a wrong one is told as that.
	lists := [][]shape.Slot{nil, {shape.In.If(holdsRequest)}, {input}, {shape.In.If(func(t types.Type) bool { return !isHandle(t) }), input}}
	for _, params := range lists {
		withContext := append([]shape.Slot{shape.Context}, params...)
		shapes = append(shapes,
			routeShape(plan.Call{Blocks: true}, "", withContext, anyResult),
			routeShape(plan.Call{Blocks: true, OneWay: true}, "", withContext, onlyError),
			routeShape(plan.Call{}, "", params, anyResult),
			routeShape(plan.Call{OneWay: true}, "", params, onlyError))
	}
	shapes[0].Text = "([ctx context.Context,] [r http1.Request,] [in In]) ([Out,] error)"
	return shapes
}

// isHandle reports whether t belongs in another place of a signature, or in another signature.
func isHandle(t types.Type) bool {
	t, _ = gotype.Deref(t)
	return gotype.Is(t, gotype.Loop, "Conn") || gotype.Is(t, gotype.Loop, "Reply") || gotype.Is(t, "context", "Context") ||
		gotype.Is(t, netHTTP, "ResponseWriter") || gotype.Is(t, netHTTP, "Request")
}

// holdsRequest reports whether t is or carries a request, or is a parameter that may stand for one.
func holdsRequest(t types.Type) bool {
	_, holds := gotype.PathByName(t, builtin.Request.Name, func(t types.Type) bool {
		t, _ = gotype.Deref(t)
		return builtin.Request.Is(t)
	})
	_, open := t.(*types.TypeParam)
	return holds || open
}

// planCall reads from a method's signature what it takes and answers with.
func planCall(at site, call plan.Call) Call {
	c := Call{Call: call, Response: at.response}
	method := at.Method(c.Method)
	if method == nil || !slices.ContainsFunc(routeShapes, func(s plan.RouteShape) bool { return s.Fits(method) }) || gotype.IsInvalid(method.Type()) {
		return c // the mistake has been reported
	}
	if !IsNetHTTP(call) {
		c.readSignature(at, method.Signature())
	}
	if (IsNetHTTP(call) || c.Typed()) && !builtin.Response.Is(at.response) {
		at.MethodErrorf(at.pos, c.Method, "%s.%s is answered with an http1.Response, but the stage before it accepts %s", at.Label, c.Method, gotype.String(at.response)).
			Hintf("make that stage's OnWrite take an http1.Response")
	}
	return c
}

func (c *Call) readSignature(at site, sig *types.Signature) {
	params := slices.Collect(sig.Params().Variables())
	hasHandle := len(params) > 0 && isHandle(params[0].Type())
	if hasHandle {
		params = params[1:]
	}
	c.Returns = !hasHandle
	c.NoRequest = len(params) == 0 || len(params) == 1 && !holdsRequest(params[0].Type()) && (c.Blocks || c.Returns)
	if !c.NoRequest {
		c.Request, _ = gotype.PathTo(at.message, params[0].Type())
		params = params[1:]
	}
	if len(params) > 0 {
		c.Input = at.input(c.Method, params[0].Type())
		c.checkNotCarried(at)
	}
	if result := sig.Results().At(0).Type(); sig.Results().Len() == len(anyResult) && !types.Identical(result, at.response) {
		c.Result = at.result(c.Method, result)
	}
}

// checkNotCarried refuses an input that looks like what a stage has passed on, such as a
// user, but would be whatever the client sent.
func (c *Call) checkNotCarried(at site) {
	elem, _ := gotype.Deref(c.Input.Type)
	for _, t := range []types.Type{elem, types.NewPointer(elem)} {
		if _, carried := gotype.PathTo(at.message, t); carried && c.NoRequest {
			at.MethodErrorf(at.pos, c.Method, "%s.%s takes %s, which would come from the client, and not from the %s that carries one",
				at.Label, c.Method, gotype.String(c.Input.Type), gotype.String(at.message)).
				Hintf("take the %s in its place, or before it if it is meant as the input", gotype.String(at.message))
		}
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
