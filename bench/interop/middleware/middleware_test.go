//go:build interop

package middleware_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/gorilla/websocket"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/loopgen/loopgen/internal/e2e/middleware/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

type client struct {
	*http.Client
	t    *testing.T
	host string
}

func serve(t *testing.T, hooks fixture.Hooks) client {
	t.Helper()
	s, err := fixture.New(fixture.Config{Hooks: &hooks, Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)
	c := &http.Client{Transport: new(http.Transport), Timeout: testkit.Patience}
	t.Cleanup(c.CloseIdleConnections)
	return client{c, t, s.Addr().String()}
}

func (c client) expect(path, body string, status int, part string) *http.Response {
	c.t.Helper()
	r, err := http.NewRequestWithContext(c.t.Context(), "POST", "http://"+c.host+path, strings.NewReader(body))
	testkit.Must(c.t, err)
	r.Header.Set("Content-Type", "application/json")
	r.SetBasicAuth("ann", "secret")
	response, err := c.Do(r)
	testkit.Must(c.t, err)
	defer func() { _ = response.Body.Close() }()
	got, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status || !bytes.Contains(got, []byte(part)) {
		c.t.Fatalf("%s got %d %.200q (%v), want %d with %.200q", path, response.StatusCode, got, err, status, part)
	}
	return response
}

func echoWebSocket(w http.ResponseWriter, r *http.Request) {
	c, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = c.Close() }()
	if kind, data, err := c.ReadMessage(); err == nil {
		_ = c.WriteMessage(kind, data) // the client tells
	}
}

func (c client) expectWebSocket() {
	c.t.Helper()
	conn, response, err := websocket.DefaultDialer.DialContext(c.t.Context(), "ws://"+c.host+"/api/plain", http.Header{"Authorization": {"Basic YW5uOnNlY3JldA=="}})
	testkit.Must(c.t, err)
	defer func() { _ = conn.Close() }()
	testkit.Must(c.t, errors.Join(response.Body.Close(), conn.WriteMessage(websocket.TextMessage, []byte("hello"))))
	if _, got, err := conn.ReadMessage(); string(got) != "hello" {
		c.t.Fatalf("got %q: %v", got, err)
	}
}

type printer struct{ *testkit.Log }

func (p printer) Print(v ...any) { p.Logger().Info("chi", "line", v) }

func TestChi(t *testing.T) {
	log, long := testkit.NewLog(t), strings.Repeat("a line\n", 300_000)
	chain := chi.Chain(
		middleware.RequestID, middleware.RequestLogger(&middleware.DefaultLogFormatter{Logger: printer{log}, NoColor: true}),
		middleware.Recoverer, middleware.BasicAuth("api", map[string]string{"ann": "secret"}), middleware.Compress(5),
		middleware.Throttle(4), middleware.NoCache, middleware.Timeout(time.Minute), middleware.AllowContentType("application/json"),
	)
	c := serve(t, fixture.Hooks{Outer: chain.Handler, Plain: echoWebSocket, Raw: func(ctx context.Context, r http1.Request) (http1.Response, error) {
		if _, limited := ctx.Deadline(); !limited || middleware.GetReqID(ctx) == "" || len(r.Body()) > 0 {
			panic("as the test has asked")
		}
		return http1.Text(200, long), nil
	}})
	if r := c.expect("/api/raw/", "", 200, long); !r.Uncompressed || r.Header.Get("Pragma") != "no-cache" {
		t.Errorf("the response was not compressed, or has only %v", r.Header)
	}
	c.expect("/api/orders/7", `{"count":2}`, 200, `{"id":"7","count":2}`)
	c.expect("/api/orders/7", `{"count":[]}`, 400, "count")
	c.expect("/api/nothing", "", 404, "error")
	c.expect("/api/raw/", "{}", 500, "")
	c.expectWebSocket()
	for _, status := range []string{"- 200 ", "- 400 ", "- 404 ", "- 500 "} {
		log.Await(t, status)
	}
}

func TestOtelHTTP(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))
	c := serve(t, fixture.Hooks{
		Outer: otelhttp.NewMiddleware("api", otelhttp.WithTracerProvider(provider)),
		Plain: echoWebSocket,
		Raw: func(ctx context.Context, _ http1.Request) (http1.Response, error) {
			return http1.Response{}, &http1.Error{Status: 409, Message: trace.SpanContextFromContext(ctx).TraceID().String()}
		},
	})
	c.expect("/api/raw/a", "", 409, "")
	span := spans.Ended()[0]
	for _, want := range []attribute.KeyValue{attribute.Int("http.response.status_code", 409), attribute.String("http.route", "/api/raw/{rest...}")} {
		if !slices.Contains(span.Attributes(), want) {
			t.Errorf("the span lacks %s: %v", want.Key, span.Attributes())
		}
	}
	response, err := c.Get("http://" + c.host + "/api/raw/a")
	testkit.Must(t, err)
	defer func() { _ = response.Body.Close() }()
	if got, _ := io.ReadAll(response.Body); !strings.HasPrefix(string(got), spans.Ended()[1].SpanContext().TraceID().String()) {
		t.Errorf("the route had the trace %s", got)
	}
	c.expectWebSocket()
}

func TestTheStandardLibrary(t *testing.T) {
	c := serve(t, fixture.Hooks{
		Outer: func(next http.Handler) http.Handler {
			limited := http.MaxBytesHandler(next, 100)
			mux := http.NewServeMux()
			mux.Handle("/", http.TimeoutHandler(limited, time.Minute, ""))
			mux.Handle("/api/raw/", http.TimeoutHandler(limited, 20*time.Millisecond, "too slow"))
			return mux
		},
		Raw: func(ctx context.Context, _ http1.Request) (http1.Response, error) {
			<-ctx.Done()
			return http1.Response{}, ctx.Err()
		},
	})
	c.expect("/api/orders/7", `{"count":2}`, 200, `{"id":"7","count":2}`)
	c.expect("/api/orders/7", `{}`+strings.Repeat(" ", 100), 413, "error")
	for range 20 {
		c.expect("/api/raw/", "", 503, "too slow")
	}
}
