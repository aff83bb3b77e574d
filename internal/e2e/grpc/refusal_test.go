package grpc_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"go.opentelemetry.io/otel/attribute"
	otelcodes "go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/internal/e2e/grpc/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/admin"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/loopgrpc"
)

// concealed gives a status of HTTP to an error that is not for the client.
type concealed struct{ error }

func (concealed) HTTPStatus() int { return 403 }
func (c concealed) Unwrap() error { return c.error }

func TestAStagesRefusalIsAStatus(t *testing.T) {
	type stage = func(fixture.Conn) error
	returns := func(err error) stage { return func(fixture.Conn) error { return err } }
	writes := func(r http1.Response) stage {
		return func(c fixture.Conn) error { testkit.Must(t, c.Write(r)); return loop.Drop }
	}
	challenge := []http1.Field{{Name: "WWW-Authenticate", Value: "Bearer"}}
	for name, test := range map[string]struct {
		stage     stage
		code      codes.Code
		message   string
		challenge bool
	}{
		"an Error":       {returns(&http1.Error{Status: 401, Message: "who is it?", Header: challenge}), codes.Unauthenticated, "who is it?", true},
		"a bare Error":   {returns(&http1.Error{Status: 429}), codes.ResourceExhausted, "Too Many Requests", false},
		"a status":       {returns(status.Error(codes.OutOfRange, "too far")), codes.OutOfRange, "too far", false},
		"a secret":       {returns(errors.New("password")), codes.Internal, "Internal Server Error", false},
		"a hidden one":   {returns(concealed{status.Error(codes.NotFound, "password")}), codes.PermissionDenied, "Forbidden", false},
		"no route":       {returns(loop.ErrNoRoute), codes.Unimplemented, "Not Found", false},
		"a panic":        {func(fixture.Conn) error { panic(status.Error(codes.NotFound, "password")) }, codes.Internal, "Internal Server Error", false},
		"a response":     {writes(http1.Response{Status: 403, Header: challenge, Body: []byte("not you\n")}), codes.PermissionDenied, "not you", true},
		"a page":         {writes(http1.Response{Status: 503, ContentType: "text/html", Body: []byte("<p>")}), codes.Unavailable, "Service Unavailable", false},
		"a first part":   {writes(http1.Response{Status: 400, Part: http1.First}), codes.InvalidArgument, "Bad Request", false},
		"a false answer": {writes(http1.Response{Body: []byte("hello")}), codes.Unknown, "the answer was not gRPC, but HTTP's OK", false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := simulate(t, fixture.Config{Hooks: &hooks{Stage: func(c fixture.Conn, _ http1.Request) error { return test.stage(c) }}})
				var trailer metadata.MD
				_, err := n.staged.UnaryCall(t.Context(), new(request), grpc.Trailer(&trailer))
				expectStatus(t, err, test.code, test.message)
				if len(trailer["www-authenticate"]) > 0 != test.challenge || len(trailer["x-request-id"]) != 1 {
					t.Errorf("the trailer is %v", trailer)
				}
				_, err = drain(open(t, n.staged))
				expectStatus(t, err, test.code, test.message)
			})
		})
	}
}

func TestAStageMayAwaitAndCollect(t *testing.T) {
	for name, stage := range map[string]func(fixture.Conn, http1.Request) error{
		"await": func(c fixture.Conn, r http1.Request) error {
			type done struct{}
			if r.Values().Value(done{}) != nil {
				return nil
			}
			return c.Await(func(context.Context) error { return nil }, func(fixture.Conn, error) error { r.SetValue(done{}, true); return nil })
		},
		"collect": func(_ fixture.Conn, r http1.Request) error {
			if r.BodyPending() {
				return http1.NeedBody
			}
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, fixture.Config{Hooks: &hooks{Stage: stage, Unary: echo, Duplex: echoEach}})
			c := dial(t, s.StagedAddr())
			for _, size := range []int{1, 200_000} {
				r, err := c.UnaryCall(metadata.AppendToOutgoingContext(t.Context(), "accept-encoding", "gzip"), &request{Payload: payload(size)})
				if len(r.GetPayload().GetBody()) != size {
					t.Errorf("for %d bytes: %v", size, err)
				}
				stream := open(t, c)
				testkit.Must(t, errors.Join(stream.Send(&ask{Payload: payload(size)}), stream.Send(new(ask)), stream.CloseSend()))
				if count, err := drain(stream); count != 2 || err != nil {
					t.Errorf("for %d bytes: %d messages and %v", size, count, err)
				}
			}
		})
	}
}

func TestAPanicFailsOnlyItsCall(t *testing.T) {
	for name, crash := range map[string]func(){"panic": func() { panic("password") }, "Goexit": runtime.Goexit} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := simulate(t, fixture.Config{Hooks: &hooks{
					Duplex: echoEach,
					Unary:  func(context.Context, *request) (*response, error) { crash(); return new(response), nil },
					Output: func(_ *ask, s output) error {
						err := errors.Join(s.Send(&tell{Payload: payload(300_000)}), s.Send(new(tell)))
						crash()
						return err
					},
					OnError: func(fixture.Conn, error) error { return nil },
				}})
				for _, c := range []client{n.plain, n.staged} {
					bystander := open(t, c)
					_, err := c.UnaryCall(t.Context(), new(request))
					expectStatus(t, err, codes.Internal, "Internal Server Error")
					s, err := c.StreamingOutputCall(t.Context(), new(ask))
					testkit.Must(t, err)
					synctest.Wait()
					count, err := drain(s)
					if count != 2 || status.Code(err) != codes.Internal {
						t.Errorf("got %d messages and %v", count, err)
					}
					testkit.Must(t, errors.Join(bystander.Send(new(ask)), bystander.CloseSend()))
					if count, err := drain(bystander); count != 1 || err != nil {
						t.Errorf("another call got %d messages and %v", count, err)
					}
				}
				n.log.Await(t, "handler panicked")
			})
		})
	}
}

func TestMetadataThatCannotBeSentFailsTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bad := metadata.MD{"no\r\nname": {"x"}}
		n := simulate(t, fixture.Config{Hooks: &hooks{
			Unary: func(ctx context.Context, _ *request) (*response, error) {
				return new(response), grpc.SetHeader(ctx, bad)
			},
			Duplex:  func(s duplex) error { s.SetTrailer(bad); return s.Send(new(tell)) },
			OnError: func(fixture.Conn, error) error { return nil },
		}})
		for _, c := range []client{n.plain, n.staged} {
			_, err := c.UnaryCall(t.Context(), new(request))
			expectStatus(t, err, codes.Internal, "Internal Server Error")
			_, err = drain(open(t, c))
			expectStatus(t, err, codes.Internal, "Internal Server Error")
		}
		n.log.Await(t, "cannot be the name of a field")
	})
}

func TestStreamsAndThePoolAreLimitedApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const full = "the server has too many calls in progress"
		release := make(chan struct{})
		n := simulate(t, fixture.Config{
			LookupEnv: variables("WORKERS", "1", "QUEUE", "1"), GRPC: loopgrpc.Options{MaxStreams: 3},
			Hooks: &hooks{Duplex: echoEach, Unary: func(ctx context.Context, r *request) (*response, error) { <-release; return echo(ctx, r) }},
		})
		first, _, _ := open(t, n.plain), open(t, n.plain), open(t, n.plain)
		_, err := drain(open(t, n.plain))
		expectStatus(t, err, codes.ResourceExhausted, full)

		results := make(chan error)
		for range 2 {
			go func() { _, err := n.plain.UnaryCall(t.Context(), new(request)); results <- err }()
		}
		synctest.Wait()
		for _, size := range []int{1, 200_000} { // of which the second is still arriving when it is routed
			_, err = n.plain.UnaryCall(t.Context(), &request{Payload: payload(size)})
			expectStatus(t, err, codes.ResourceExhausted, full)
		}
		close(release)
		testkit.Must(t, errors.Join(<-results, <-results))

		testkit.Must(t, first.CloseSend())
		_, err = drain(first)
		testkit.Must(t, err)
		next := open(t, n.plain)
		testkit.Must(t, errors.Join(next.Send(new(ask)), next.RecvMsg(new(tell))))
		if got, want := n.Server.Stats().GRPC, (admin.PoolStats{Running: 3, Limit: 3, Rejected: 1}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestBadOptionsFailNew(t *testing.T) {
	for want, options := range map[string]loopgrpc.Options{
		"MaxStreams is -1":            {MaxStreams: -1},
		"UnaryInterceptors has a nil": {UnaryInterceptors: []grpc.UnaryServerInterceptor{nil}},
	} {
		config := fixture.Config{Hooks: new(hooks), GRPC: options}
		complete(t, &config)
		if _, err := fixture.New(config); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// spans is a provider that tells how each of its spans has ended.
type spans struct {
	noop.TracerProvider
	ended chan string
}

type tracer struct {
	noop.Tracer
	ended chan string
}

type span struct {
	noop.Span
	ended chan string
	text  string
}

func (p spans) Tracer(string, ...trace.TracerOption) trace.Tracer { return tracer{ended: p.ended} }

func (t tracer) Start(ctx context.Context, _ string, _ ...trace.SpanStartOption) (context.Context, trace.Span) {
	return ctx, &span{ended: t.ended}
}

func (*span) IsRecording() bool                         { return true }
func (s *span) SetStatus(code otelcodes.Code, _ string) { s.text += " " + code.String() }
func (s *span) End(...trace.SpanEndOption)              { s.ended <- s.text }

func (s *span) SetAttributes(attrs ...attribute.KeyValue) {
	for _, a := range attrs {
		if a.Key == "rpc.status_code" {
			s.text += a.Value.AsString()
		}
	}
}

func TestACallThatTheShutdownCutsShortIsUnavailable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := simulate(t, fixture.Config{Hooks: &hooks{Duplex: echoEach}})
		s := open(t, n.staged)
		if err := n.Wait(); !errors.Is(err, loop.ErrShutdownTimeout) {
			t.Errorf("the server stopped with %v", err)
		}
		if _, err := drain(s); status.Code(err) != codes.Unavailable {
			t.Errorf("got %v", err)
		}
		n.log.Await(t, "grpc_status=UNAVAILABLE")
	})
}

func TestOperatorsSeeTheStatus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		provider := spans{ended: make(chan string, 1)}
		n := simulate(t, fixture.Config{TracerProvider: provider, Hooks: &hooks{
			Unary: func(_ context.Context, r *request) (*response, error) {
				return new(response), status.Error(codes.Code(r.GetResponseSize()), "")
			},
			Duplex: echoEach,
		}})
		expect := func(want string) {
			t.Helper()
			if got := <-provider.ended; got != want {
				t.Errorf("the span has %q, want %q", got, want)
			}
			code, _, _ := strings.Cut(want, " ")
			n.log.Await(t, "grpc_status="+code)
		}
		for code, want := range map[codes.Code]string{codes.OK: "OK", codes.NotFound: "NOT_FOUND", codes.DataLoss: "DATA_LOSS Error"} {
			_, _ = n.staged.UnaryCall(t.Context(), &request{ResponseSize: int32(code)})
			expect(want)
		}
		_ = n.staged.conn.Invoke(t.Context(), "/no.Such/Thing", new(request), new(response))
		expect("UNIMPLEMENTED Error")
		s := open(t, n.staged)
		testkit.Must(t, errors.Join(s.Send(new(ask)), s.RecvMsg(new(tell)), n.staged.conn.Close()))
		expect("CANCELLED")

		synctest.Wait()
		stats := n.Server.Stats().Listeners["staged"]
		want := map[admin.GRPCResult]int64{
			{Method: unaryMethod, Code: "OK"}: 1, {Method: unaryMethod, Code: "NOT_FOUND"}: 1, {Method: unaryMethod, Code: "DATA_LOSS"}: 1,
			{Code: "UNIMPLEMENTED"}: 1, {Method: duplexMethod, Code: "CANCELLED"}: 1,
		}
		if !maps.Equal(stats.GRPC, want) || len(stats.Responses) > 0 {
			t.Errorf("got %v and %v", stats.GRPC, stats.Responses)
		}
	})
}

func TestAServiceThatDropsStillAnswers(t *testing.T) {
	for want, fail := range map[codes.Code]func() error{
		codes.Unknown:  func() error { return loop.Drop },
		codes.Internal: func() error { panic(loop.Drop) },
	} {
		synctest.Test(t, func(t *testing.T) {
			n := simulate(t, fixture.Config{Hooks: &hooks{
				Unary:  func(context.Context, *request) (*response, error) { return nil, fail() },
				Duplex: func(duplex) error { return fail() },
			}})
			_, unary := n.plain.UnaryCall(t.Context(), new(request))
			_, stream := drain(open(t, n.plain))
			if status.Code(unary) != want || status.Code(stream) != want {
				t.Errorf("got %v and %v, want %v", unary, stream, want)
			}
		})
	}
}
