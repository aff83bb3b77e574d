//go:build interop

// Package otel_test runs the stage trace with OpenTelemetry's SDK.
package otel_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/propagation"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/loopgen/loopgen/internal/e2e/stages/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

func TestATraceRunsFromTheClientThroughEveryKindOfRoute(t *testing.T) {
	s, err := fixture.New(fixture.Config{Logger: testkit.NewLog(t).Logger(), Hooks: &fixture.Hooks{
		Answer: func(ctx context.Context) (http1.Response, error) {
			_, query := otel.Tracer("test").Start(ctx, "query for "+baggage.FromContext(ctx).Member("tenant").Value())
			query.End()
			return http1.Response{}, errors.New("no luck")
		},
	}})
	testkit.Must(t, err)
	testkit.Start(t, s)

	// The globals are set only now, after the stage has been built.
	spans := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(sdk.NewTracerProvider(sdk.WithSpanProcessor(spans)))
	otel.SetTextMapPropagator(propagation.Baggage{})

	for path, route := range map[string]string{"/conn": "/conn", "/reply": "/reply", "/blocking": "/blocking", "/typed/7": "/typed/{id}", "/std": "/std"} {
		spans.Reset()
		ctx, client := otel.Tracer("test").Start(t.Context(), "client")
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.WebAddr().String()+path, nil)
		testkit.Must(t, err)
		propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(request.Header))
		request.Header.Set("Baggage", "tenant=acme")
		response, err := http.DefaultClient.Do(request)
		testkit.Must(t, err)
		testkit.Must(t, response.Body.Close())

		testkit.Eventually(t, "both spans", func() bool { return len(spans.Ended()) == 2 })
		query, server := spans.Ended()[0], spans.Ended()[1]
		got := fmt.Sprintf("%s, %s, %v, %v", query.Name(), server.Name(), server.SpanKind(), server.Status().Code)
		if want := "query for acme, GET " + route + ", server, Error"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if !query.Parent().Equal(server.SpanContext()) || !server.Parent().Equal(client.SpanContext().WithRemote(true)) {
			t.Errorf("%s: the parents are %v and %v", path, query.Parent(), server.Parent())
		}
	}
}
