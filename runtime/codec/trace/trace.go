// Package trace implements codec: trace, which gives each request a server span of
// OpenTelemetry. It uses only that project's API: the program sets up the SDK.
//
//   - The parent comes from W3C's traceparent and tracestate, with no propagator set. A
//     global one is asked first, for baggage and other formats.
//   - The name is the method and the route, as in GET /orders/{id}, or the method alone if
//     there is no route.
//   - The span ends when the last byte of the response is written, or when the connection
//     has closed. It is an error for a 5xx or a response that was cut short, unless the
//     client had left.
//   - A gRPC call also has rpc.system.name and rpc.status_code. It is an error for UNKNOWN,
//     DEADLINE_EXCEEDED, UNIMPLEMENTED, INTERNAL, UNAVAILABLE and DATA_LOSS.
//
// Its attributes are http.request.method, http.route, http.response.status_code,
// url.scheme, url.path, server.address, server.port, client.address, network.peer.address,
// network.peer.port, network.protocol.version, user_agent.original and error.type. The
// query is left out, since it may hold secrets. A client's text is cut at 1 KiB.
package trace

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/loop"
)

const scopeName = "github.com/loopgen/loopgen/runtime/codec/trace"

// Trace is codec: trace. One serves all the connections of a server.
type Trace struct {
	// IgnoreIncoming begins a new trace for each request, with only a link to the client's.
	// A client can then neither choose the trace nor have it sampled.
	IgnoreIncoming bool

	tracer trace.Tracer
}

// A Provider is any of OpenTelemetry's. It has a name here so that a server can be generated
// before its module requires OpenTelemetry.
type Provider interface{ trace.TracerProvider }

// NewTrace takes nil for the global provider, which may be set later.
func NewTrace(tracerProvider Provider) *Trace {
	if tracerProvider == nil {
		tracerProvider = otel.GetTracerProvider()
	}
	return &Trace{tracer: tracerProvider.Tracer(scopeName, trace.WithSchemaURL(semconv.SchemaURL))}
}

var serverKind = trace.WithSpanKind(trace.SpanKindServer)

// OnMessage starts the request's span, unless it has one from another such stage.
func (s *Trace) OnMessage(c loop.Conn[http1.Response], r http1.Request) (http1.Request, error) {
	x := exchange.Request(r).Exchange()
	if x == nil {
		return r, exchange.ErrStale
	}
	if x.Watched() {
		return r, nil
	}
	name, attrs := describe(c, r, x.Scope().Transport().Socket().Layer() != nil)
	options := []trace.SpanStartOption{serverKind, trace.WithAttributes(attrs...)}
	ctx := extract(r)
	if s.IgnoreIncoming {
		options = append(options, trace.WithNewRoot(), trace.WithLinks(trace.LinkFromContext(ctx)))
		ctx = r.Values()
	}
	ctx, started := s.tracer.Start(ctx, name, options...)
	r.SetValues(ctx)
	x.Watch(span{started})
	return r, nil
}

// extract reads W3C's fields whatever the global propagator does, which by default is nothing.
func extract(r http1.Request) context.Context {
	var fields propagation.TextMapCarrier = carrier{r}
	ctx := otel.GetTextMapPropagator().Extract(r.Values(), fields)
	if trace.SpanContextFromContext(ctx).IsRemote() {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, fields)
}

// A carrier is a request's header, for reading.
type carrier struct{ r http1.Request }

// Get joins the lines of a field, as tracestate and baggage may have several.
func (c carrier) Get(key string) string {
	var joined strings.Builder
	for value := range c.r.HeaderValues(key) {
		if joined.Len() > 0 {
			joined.WriteByte(',')
		}
		joined.Write(value)
	}
	return joined.String()
}

func (c carrier) Keys() (keys []string) {
	for name := range c.r.Headers() {
		keys = append(keys, strings.ToLower(string(name)))
	}
	return keys
}

func (carrier) Set(string, string) {}
