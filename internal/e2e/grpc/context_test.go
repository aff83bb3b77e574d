package grpc_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/internal/e2e/grpc/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

var authority = testcert.NewAuthority()

var serverTLS = sync.OnceValue(func() *tls.Config {
	return &tls.Config{Certificates: authority.Issue("localhost").Certificates(), ClientCAs: authority.Pool, ClientAuth: tls.RequireAndVerifyClientCert}
})

func TestPeerHasTheTLSState(t *testing.T) {
	s := start(t, fixture.Config{Hooks: &hooks{Unary: func(ctx context.Context, _ *request) (*response, error) {
		p, _ := peer.FromContext(ctx)
		info := p.AuthInfo.(credentials.TLSInfo)
		return &response{Username: fmt.Sprint(info.State.PeerCertificates[0].Subject.CommonName, " ", info.SecurityLevel, " ", p.LocalAddr)}, nil
	}}})
	secure := credentials.NewTLS(&tls.Config{RootCAs: authority.Pool, Certificates: authority.Issue("ann").Certificates()})
	r, err := dial(t, s.SecureAddr(), grpc.WithTransportCredentials(secure)).UnaryCall(t.Context(), new(request))
	testkit.Must(t, err)
	if want := "ann PrivacyAndIntegrity " + s.SecureAddr().String(); r.GetUsername() != want {
		t.Errorf("got %q, want %q", r.GetUsername(), want)
	}
}

func TestAContextThatIsKeptStaysRight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var kept []context.Context
		n := simulate(t, fixture.Config{Hooks: &hooks{Unary: func(ctx context.Context, r *request) (*response, error) {
			kept = append(kept, ctx)
			return echo(ctx, r)
		}}})
		deadline := time.Now().Add(time.Hour)
		ctx, cancel := context.WithDeadline(t.Context(), deadline)
		defer cancel()
		for i := range 10 {
			_, err := n.plain.UnaryCall(metadata.AppendToOutgoingContext(ctx, "n", fmt.Sprint(i)), &request{Payload: payload(100)})
			testkit.Must(t, err)
		}
		testkit.Must(t, n.plain.conn.Close())
		n.Advance(2 * time.Hour)
		for i, ctx := range kept {
			<-ctx.Done()
			at, _ := ctx.Deadline()
			p, _ := peer.FromContext(ctx)
			got := fmt.Sprint(metadata.ValueFromIncomingContext(ctx, "n"), ctx.Err(), at.Equal(deadline), p.LocalAddr, grpc.SendHeader(ctx, nil))
			if want := fmt.Sprintf("[%d] context canceled true %v rpc error: code = Canceled desc = context canceled", i, n.Server.PlainAddr()); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}

func TestStagesReachTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type key struct{}
		describe := func(ctx context.Context) error {
			at, _ := ctx.Deadline()
			_, hasPeer := peer.FromContext(ctx)
			return fmt.Errorf("%v, %v, %v %v %v", ctx.Value(key{}), ctx.Value(fixture.Added{}), http1.RequestID(ctx) != "", hasPeer, time.Until(at))
		}
		n := simulate(t, fixture.Config{Hooks: &hooks{
			Stage:  func(_ fixture.Conn, r http1.Request) error { r.SetValue(key{}, "by the stage"); return nil },
			Unary:  func(ctx context.Context, _ *request) (*response, error) { return nil, describe(ctx) },
			Duplex: func(s duplex) error { return describe(s.Context()) },
		}})
		_, err := drain(open(t, n.staged))
		expectStatus(t, err, codes.Unknown, "by the stage, by the message, true true 1m0s")
		for timeout, want := range map[time.Duration]string{time.Hour: "1m0s", time.Second: "1s"} {
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			_, err = n.staged.UnaryCall(ctx, new(request))
			cancel()
			expectStatus(t, err, codes.Unknown, "by the stage, by the message, true true "+want)
		}
	})
}

func TestCancellationEndsTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ends := make(chan error, 1)
		n := simulate(t, fixture.Config{Hooks: &hooks{
			Unary: func(ctx context.Context, r *request) (*response, error) {
				<-ctx.Done()
				ends <- grpc.SendHeader(ctx, nil)
				return echo(ctx, r)
			},
			Duplex: func(s duplex) error { _, err := s.Recv(); ends <- err; return err },
			Output: func(_ *ask, s output) (err error) {
				for err == nil {
					err = s.Send(&tell{Payload: payload(1000)})
				}
				ends <- err
				return err
			},
		}})
		for _, call := range []func(context.Context){
			func(ctx context.Context) { _, _ = n.plain.UnaryCall(ctx, new(request)) },
			func(ctx context.Context) { _, _ = n.plain.FullDuplexCall(ctx) },
			func(ctx context.Context) { _, _ = n.plain.StreamingOutputCall(ctx, new(ask)) },
		} {
			ctx, cancel := context.WithCancel(t.Context())
			go call(ctx)
			synctest.Wait()
			if len(ends) > 0 {
				t.Fatalf("the call has ended early: %v", <-ends)
			}
			cancel()
			expectStatus(t, <-ends, codes.Canceled, "context canceled")
		}
		synctest.Wait()
		if stats := n.Server.Stats(); stats.GRPC.Running != 0 || stats.Blocking.Running != 0 || stats.Memory.Used > 64<<10 {
			t.Errorf("left over: %+v, %+v, %+v", stats.GRPC, stats.Blocking, stats.Memory)
		}
	})
}

func TestARouteTimeoutEndsACallThatHasBegun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		n := simulate(t, fixture.Config{Hooks: &hooks{
			Unary:  func(ctx context.Context, r *request) (*response, error) { <-release; return echo(ctx, r) },
			Duplex: func(s duplex) error { err := s.Send(new(tell)); <-s.Context().Done(); return err },
		}})
		began := time.Now()
		_, err := n.staged.UnaryCall(t.Context(), new(request))
		expectStatus(t, err, codes.DeadlineExceeded, "context deadline exceeded")
		count, err := drain(open(t, n.staged))
		expectStatus(t, err, codes.DeadlineExceeded, "context deadline exceeded")
		if took := time.Since(began); count != 1 || took != 2*time.Minute {
			t.Errorf("got %d messages in %v", count, took)
		}
	})
}

func TestAHeaderIsSentBeforeTheServiceReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		n := simulate(t, fixture.Config{Hooks: &hooks{Unary: func(ctx context.Context, _ *request) (*response, error) {
			err := grpc.SendHeader(ctx, metadata.Pairs("early", "yes"))
			<-release
			return new(response), errors.Join(err, ctx.Err())
		}}})
		s, err := n.plain.conn.NewStream(t.Context(), new(grpc.StreamDesc), unaryMethod)
		testkit.Must(t, err)
		testkit.Must(t, s.SendMsg(new(request)))
		if header, err := s.Header(); len(header["early"]) != 1 {
			t.Errorf("got %v, %v", header, err)
		}
		close(release)
		testkit.Must(t, s.RecvMsg(new(response)))
	})
}

func TestADrainFinishesTheCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := simulate(t, fixture.Config{Hooks: &hooks{
			Unary: func(ctx context.Context, r *request) (*response, error) { <-loop.Stopping(ctx); return echo(ctx, r) },
			Duplex: func(s duplex) error {
				<-loop.Stopping(s.Context())
				return errors.Join(s.Send(&tell{Payload: payload(300_000)}), s.Send(new(tell)))
			},
		}})
		unary := make(chan error)
		go func() { _, err := n.plain.UnaryCall(t.Context(), new(request)); unary <- err }()
		s := open(t, n.plain)
		n.Shutdown()
		testkit.Must(t, <-unary)
		n.Advance(5 * time.Second)
		if count, err := drain(s); count != 2 || err != nil {
			t.Errorf("got %d messages and %v", count, err)
		}
		testkit.Must(t, n.Wait())
	})
}

// A foreign parent would cost each child a goroutine, and end it a moment late.
func TestDerivedContextsEndWithTheCallAndNeedNoGoroutine(t *testing.T) {
	const children = 1000
	for _, want := range []error{context.Canceled, context.DeadlineExceeded} {
		synctest.Test(t, func(t *testing.T) {
			derive := func(ctx context.Context) error {
				before, after := runtime.NumGoroutine(), make(chan struct{})
				context.AfterFunc(ctx, func() { close(after) })
				all := []context.Context{ctx}
				for range children {
					plain, cancel := context.WithCancel(metadata.AppendToOutgoingContext(ctx, "k", "v"))
					defer cancel()
					timed, cancel := context.WithTimeout(ctx, time.Hour)
					defer cancel()
					all = append(all, plain, timed)
				}
				if more := runtime.NumGoroutine() - before; more > children/2 || ctx.Err() != nil || context.Cause(ctx) != nil {
					t.Errorf("%d more goroutines, and %v", more, ctx.Err())
				}
				<-after
				for _, child := range all {
					if <-child.Done(); !errors.Is(child.Err(), want) || !errors.Is(context.Cause(child), want) {
						t.Errorf("got %v and %v, want %v", child.Err(), context.Cause(child), want)
						break
					}
				}
				return ctx.Err()
			}
			n := simulate(t, fixture.Config{Hooks: &hooks{
				Unary:  func(ctx context.Context, _ *request) (*response, error) { return nil, derive(ctx) },
				Duplex: func(s duplex) error { return derive(s.Context()) },
			}})
			for _, method := range []string{unaryMethod, duplexMethod} {
				ctx, cancel := context.WithCancel(t.Context())
				if errors.Is(want, context.Canceled) { // or else the route's timeout ends it
					time.AfterFunc(time.Second, cancel)
				}
				_ = n.staged.conn.Invoke(ctx, method, new(request), new(response))
				synctest.Wait()
				cancel()
			}
		})
	}
}

func TestAnOutgoingCallInheritsTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var n simulation
		left := make(chan time.Duration, 1)
		n = simulate(t, fixture.Config{Hooks: &hooks{
			Unary: func(ctx context.Context, r *request) (*response, error) {
				time.Sleep(time.Second)
				return nil, n.plain.conn.Invoke(ctx, duplexMethod, r, new(response))
			},
			Duplex: func(s duplex) error {
				at, _ := s.Context().Deadline()
				left <- time.Until(at)
				<-s.Context().Done()
				return nil
			},
		}})
		_, err := n.staged.UnaryCall(t.Context(), new(request))
		if got := <-left; status.Code(err) != codes.DeadlineExceeded || got != 59*time.Second {
			t.Errorf("got %v, with %v left", err, got)
		}
	})
}

func TestADrainUnderLoadLosesNoCall(t *testing.T) {
	var handled, answered atomic.Int64
	s := start(t, fixture.Config{Hooks: &hooks{
		Unary:  func(ctx context.Context, r *request) (*response, error) { handled.Add(1); return echo(ctx, r) },
		Duplex: func(s duplex) error { handled.Add(1); return echoEach(s) },
	}})
	var all sync.WaitGroup
	for range 4 {
		sockets := make(chan net.Conn, 1)
		sockets <- testkit.Dial(t, s.PlainAddr()).Conn
		close(sockets)
		c := dial(t, s.PlainAddr(), grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if socket, ok := <-sockets; ok {
				return socket, nil
			}
			return nil, errors.New("no second socket")
		}))
		for i := range 16 {
			all.Go(func() {
				call := func() error { _, err := c.UnaryCall(t.Context(), &request{Payload: payload(i * i * 500)}); return err }
				if i%4 == 0 {
					call = func() error { return c.conn.Invoke(t.Context(), duplexMethod, new(ask), new(tell)) }
				}
				err := call()
				for ; err == nil; err = call() {
					answered.Add(1)
				}
				if status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), "no second socket") {
					t.Error(err)
				}
			})
		}
	}
	testkit.Eventually(t, "load", func() bool { return answered.Load() > 500 })
	testkit.Must(t, s.Shutdown(t.Context()))
	if all.Wait(); handled.Load() != answered.Load() {
		t.Errorf("%d were handled, and %d answered", handled.Load(), answered.Load())
	}
}
