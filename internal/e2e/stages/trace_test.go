package stages_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/loopgen/loopgen/internal/e2e/stages/fixture"
	"github.com/loopgen/loopgen/runtime/codec/http1"
)

// A recorder is a provider that keeps its spans. The SDK is tested in the module bench.
type recorder struct {
	noop.TracerProvider
	mu    sync.Mutex
	spans []*span
}

type tracer struct {
	noop.Tracer
	*recorder
}

type span struct {
	noop.Span
	name    string
	parent  trace.SpanContext
	config  trace.SpanConfig
	attrs   []attribute.KeyValue
	failure string
	ends    int
}

func (r *recorder) Tracer(string, ...trace.TracerOption) trace.Tracer { return tracer{recorder: r} }

func (t tracer) Start(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	s := &span{name: name, parent: trace.SpanContextFromContext(ctx), config: trace.NewSpanStartConfig(options...)}
	s.attrs = s.config.Attributes()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spans = append(t.spans, s)
	return trace.ContextWithSpan(ctx, s), s
}

func (s *span) IsRecording() bool                         { return s.ends == 0 }
func (s *span) SetAttributes(attrs ...attribute.KeyValue) { s.attrs = append(s.attrs, attrs...) }
func (s *span) SetStatus(_ codes.Code, text string)       { s.failure = text }
func (s *span) End(...trace.SpanEndOption)                { s.ends++ }

func (s *span) value(key attribute.Key) attribute.Value {
	set := attribute.NewSet(slices.Clone(s.attrs)...)
	v, _ := set.Value(key)
	return v
}

func (s *span) status() int { return int(s.value("http.response.status_code").AsInt64()) }

func (r *recorder) all() []*span {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.spans
}

// only returns the one span, which has ended.
func (r *recorder) only(t *testing.T) *span {
	t.Helper()
	all := r.all()
	equal(t, "the number of spans", len(all), 1)
	equal(t, "the number of its ends", all[0].ends, 1)
	return all[0]
}

const (
	traceID     = "4bf92f3577b34da6a3ce929d0e0e4736"
	traceparent = "Traceparent: 00-" + traceID + "-00f067aa0ba902b7-01"
)

func TestTheSpanIsInEveryRoutesContext(t *testing.T) {
	eachKind(t, func(w world, path string) {
		var seen trace.Span
		w.Answer = func(ctx context.Context) (http1.Response, error) {
			seen = trace.SpanFromContext(ctx)
			return http1.Text(200, "ok"), nil
		}
		c := w.web()
		c.ask("GET "+path, traceparent, "tracestate: a=1", "tracestate: b=2")
		c.Close()
		s := w.spans.only(w.t)
		equal[trace.Span](w.t, "the route's span", seen, s)
		equal(w.t, "the name", s.name, "GET "+strings.Replace(path, "7", "{id}", 1))
		equal(w.t, "the parent", s.parent.TraceID().String()+" "+s.parent.TraceState().String(), traceID+" a=1,b=2")
		equal(w.t, "the kind", s.config.SpanKind(), trace.SpanKindServer)
	})
}

func TestTheAttributes(t *testing.T) {
	simulate(t, func(w world) {
		w.DialFrom("192.0.2.1:4000", w.Server.WebAddr()).Send("GET /typed/a%20b?key=secret HTTP/1.1\r\nHost: [::1]:8080\r\nUser-Agent: caf\xe9\r\n\r\n")
		var got []string
		for _, a := range w.spans.only(w.t).attrs {
			got = append(got, fmt.Sprint(a.Key, "=", a.Value.AsInterface()))
		}
		equal(w.t, "the attributes", strings.Join(got, " "), "http.request.method=GET http.route=/typed/{id} url.scheme=http url.path=/typed/a%20b "+
			"network.protocol.version=1.1 server.address=::1 server.port=8080 client.address=192.0.2.1 network.peer.address=192.0.2.1 "+
			"network.peer.port=4000 user_agent.original=caf\uFFFD http.response.status_code=200")
	})
}

func TestAClientCannotNameASpan(t *testing.T) {
	each(t, map[string][2]string{"a path": {"GET /none", "GET"}, "a method": {"BREW /conn", "HTTP /conn"}}, func(w world, c [2]string) {
		w.web().ask(c[0], "traceparent: nonsense")
		s := w.spans.only(w.t)
		equal(w.t, "the name", s.name, c[1])
		equal(w.t, "whether it has a parent or an error", s.parent.IsValid() || s.value("error.type").AsString() != "", false)
	})
}

func TestIgnoreIncomingLeavesALink(t *testing.T) {
	simulate(t, func(w world) {
		w.open().ask("GET /", traceparent)
		s := w.spans.only(w.t) // though the stage is listed twice
		equal(w.t, "whether it is a root", s.config.NewRoot() && !s.parent.IsValid(), true)
		equal(w.t, "the link", s.config.Links()[0].SpanContext.TraceID().String(), traceID)
	})
}

func TestHowASpanEnds(t *testing.T) {
	waits := func(w world) {
		w.Answer = func(ctx context.Context) (http1.Response, error) { <-ctx.Done(); return http1.Response{}, ctx.Err() }
	}
	type ending struct {
		path    string
		prepare func(world)
		leave   func(client)
		want    string
	}
	each(t, map[string]ending{
		"an error": {"/conn", func(w world) {
			w.Route = func(fixture.Conn, http1.Request) error { return errors.New("no luck") }
		}, nil, "500 500 no luck"},
		"cut short":     {"/conn", func(w world) { w.writes(part(http1.First, "a"), part(http1.Last, "", "bad name: x")) }, nil, `200 _OTHER http1: "bad name" cannot be the name of a field`},
		"a close":       {"/blocking", waits, client.Close, "503  "},
		"a reset":       {"/blocking", waits, client.Reset, "0  "},
		"in mid-stream": {"/conn", func(w world) { w.writes(part(http1.First, "a")) }, client.Reset, "200  "},
	}, func(w world, e ending) {
		e.prepare(w)
		c := w.web()
		c.Send(request("GET " + e.path))
		if e.leave != nil {
			equal(w.t, "the ends so far", w.spans.all()[0].ends, 0)
			e.leave(c)
		}
		s := w.spans.only(w.t)
		equal(w.t, "the span", fmt.Sprint(s.status(), " ", s.value("error.type").AsString(), " ", s.failure), e.want)
	})
}

func TestAnUpgradeEndsTheSpan(t *testing.T) {
	simulate(t, func(w world) {
		w.Std = func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusSwitchingProtocols)
			if c, _, err := w.(http.Hijacker).Hijack(); err == nil {
				_, _ = io.Copy(c, c)
				_ = c.Close()
			}
		}
		c := w.web()
		c.ask("GET /std", gzipped, "X-Request-Id: r1").is(101, plain, "X-Request-Id: r1")
		equal(w.t, "the status", w.spans.only(w.t).status(), 101)
		c.Send("echo")
		c.Expect("echo")
		c.Close()
		w.spans.only(w.t)
	})
}
