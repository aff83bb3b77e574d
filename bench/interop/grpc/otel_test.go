//go:build interop

package grpc_test

import (
	"context"
	"fmt"
	"testing"

	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/interop"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/stats"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loopgrpc"
)

// The markers add an event to whatever span the service would find in its context.
func markUnary(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
	trace.SpanFromContext(ctx).AddEvent("served")
	return next(ctx, request)
}

func markStream(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) error {
	trace.SpanFromContext(stream.Context()).AddEvent("served")
	return next(service, stream)
}

func TestOtelgrpc(t *testing.T) {
	const traceID = "0123456789abcdef0123456789abcdef"
	seen := sameAsGrpcGo(t, func(t *testing.T, serve serve) (lines []string) {
		spans, reader := tracetest.NewSpanRecorder(), sdkmetric.NewManualReader()
		handler := otelgrpc.NewServerHandler(
			otelgrpc.WithTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))),
			otelgrpc.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))),
			otelgrpc.WithPropagators(propagation.TraceContext{}),
			otelgrpc.WithMessageEvents(otelgrpc.ReceivedEvents, otelgrpc.SentEvents),
		)
		c := dial(t, serve(t, interop.NewTestServer(), loopgrpc.Options{
			StatsHandlers:      []stats.Handler{handler},
			UnaryInterceptors:  []grpc.UnaryServerInterceptor{markUnary},
			StreamInterceptors: []grpc.StreamServerInterceptor{markStream},
		}))
		for i, call := range scripts {
			ctx := metadata.AppendToOutgoingContext(t.Context(), "traceparent", fmt.Sprintf("00-%s-%016x-01", traceID, i+1))
			lines = append(lines, call.play(ctx, c))
		}

		var points []string
		testkit.Eventually(t, "a span and a duration for each call", func() bool {
			var calls uint64
			points, calls = histograms(t, reader)
			return len(spans.Ended()) == len(scripts) && calls == uint64(len(scripts))
		})
		for _, s := range spans.Ended() {
			line := fmt.Sprint("span ", s.Name(), " ", s.SpanKind(), " under ", s.Parent().TraceID(), "/", s.Parent().SpanID(), " ", s.Status(), " ", encode(s.Attributes()))
			for _, event := range s.Events() {
				line += " " + event.Name + encode(event.Attributes)
			}
			lines = append(lines, line)
		}
		return append(lines, points...)
	})
	rig.Contains(t, seen, "span grpc.testing.TestService/UnaryCall server under "+traceID+"/0000000000000001", " served", "rpc.server.call.duration")
}

// histograms describes each point, and adds up their counts.
func histograms(t *testing.T, reader sdkmetric.Reader) (points []string, total uint64) {
	var collected metricdata.ResourceMetrics
	testkit.Must(t, reader.Collect(t.Context(), &collected))
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			for _, p := range m.Data.(metricdata.Histogram[float64]).DataPoints {
				points = append(points, fmt.Sprint(m.Name, " ", p.Count, " ", encode(p.Attributes.ToSlice())))
				total += p.Count
			}
		}
	}
	return points, total
}

func encode(attributes []attribute.KeyValue) string {
	set := attribute.NewSet(attributes...)
	return set.Encoded(attribute.DefaultEncoder())
}
