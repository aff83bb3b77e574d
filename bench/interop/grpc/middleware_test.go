//go:build interop

package grpc_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/interop"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/bench/interop/grpc/server"
	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loopgrpc"
)

// A serve starts a server for a service, with those interceptors and stats handlers.
type serve func(*testing.T, testpb.TestServiceServer, loopgrpc.Options) net.Addr

func byLoopgen(t *testing.T, service testpb.TestServiceServer, o loopgrpc.Options) net.Addr {
	return start(t, false, server.Parts{Test: service}, o).addr
}

func byGrpcGo(t *testing.T, service testpb.TestServiceServer, o loopgrpc.Options) net.Addr {
	options := []grpc.ServerOption{grpc.ChainUnaryInterceptor(o.UnaryInterceptors...), grpc.ChainStreamInterceptor(o.StreamInterceptors...)}
	for _, h := range o.StatsHandlers {
		options = append(options, grpc.StatsHandler(h))
	}
	s := grpc.NewServer(options...)
	testpb.RegisterTestServiceServer(s, service)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	go func() { _ = s.Serve(listener) }() // a failure shows in the calls
	t.Cleanup(s.Stop)
	return listener.Addr()
}

// loopbackPort matches what differs between any two servers.
var loopbackPort = regexp.MustCompile(`(127\.0\.0\.1:|\.port=)\d+`)

// sameAsGrpcGo fails unless observe sees the same lines on both servers, and returns them.
func sameAsGrpcGo(t *testing.T, observe func(*testing.T, serve) []string) string {
	text := func(s serve) string {
		return loopbackPort.ReplaceAllString(strings.Join(slices.Sorted(slices.Values(observe(t, s))), "\n"), "${1}PORT")
	}
	got, want := text(byLoopgen), text(byGrpcGo)
	if got != want {
		t.Errorf("with loopgen:\n%s\n\nwith grpc-go:\n%s", got, want)
	}
	return got
}

// A script is one call, of any kind.
type script struct {
	method   string
	requests []any
	options  []grpc.CallOption
	cancels  bool // after the first response
}

var (
	askForTwo = &testpb.StreamingOutputCallRequest{ResponseParameters: []*testpb.ResponseParameters{{Size: 10}, {Size: 100_000}}}
	someInput = &testpb.StreamingInputCallRequest{Payload: &testpb.Payload{Body: make([]byte, 1000)}}

	scripts = []script{
		{method: "UnaryCall", requests: []any{&testpb.SimpleRequest{ResponseSize: 10}}},
		{method: "UnaryCall", requests: []any{&testpb.SimpleRequest{ResponseSize: 1000}}, options: []grpc.CallOption{grpc.UseCompressor("gzip")}},
		{method: "UnaryCall", requests: []any{&testpb.SimpleRequest{ResponseStatus: &testpb.EchoStatus{Code: int32(codes.NotFound), Message: "none"}}}},
		{method: "UnaryCall", requests: []any{&testpb.SimpleRequest{ResponseSize: -1}}}, // an error that is no status
		{method: "StreamingInputCall", requests: []any{someInput, someInput}},
		{method: "StreamingOutputCall", requests: []any{askForTwo}},
		{method: "FullDuplexCall", requests: []any{askForTwo, askForTwo}},
		{method: "FullDuplexCall", requests: []any{&testpb.StreamingOutputCallRequest{ResponseStatus: &testpb.EchoStatus{Code: int32(codes.DataLoss), Message: "lost"}}}},
		{method: "FullDuplexCall", requests: []any{&testpb.StreamingOutputCallRequest{ResponseParameters: askForTwo.ResponseParameters[:1]}}, cancels: true},
		{method: "UnimplementedCall", requests: []any{new(testpb.Empty)}},
	}
)

// play returns what the client has seen.
func (s script) play(ctx context.Context, c *grpc.ClientConn) string {
	ctx, cancel := context.WithTimeout(ctx, testkit.Patience)
	defer cancel()
	stream, err := c.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/grpc.testing.TestService/"+s.method, s.options...)
	if err != nil {
		return err.Error()
	}
	for _, request := range s.requests {
		_ = stream.SendMsg(request) // RecvMsg has the status
	}
	if !s.cancels {
		_ = stream.CloseSend()
	}
	for n := 0; ; n++ {
		if err := stream.RecvMsg(new(testpb.Empty)); errors.Is(err, io.EOF) {
			return fmt.Sprintf("%s: %d responses", s.method, n)
		} else if err != nil {
			return fmt.Sprintf("%s: %d responses and %v", s.method, n, err)
		}
		if s.cancels {
			cancel()
		}
	}
}

type userKey struct{}

func authenticate(ctx context.Context) (context.Context, error) {
	token, err := auth.AuthFromMD(ctx, "bearer")
	return logging.InjectFields(context.WithValue(ctx, userKey{}, token), logging.Fields{"user", token}), err
}

// fragile panics in two methods, with what authenticate has found.
type fragile struct{ testpb.TestServiceServer }

func (fragile) EmptyCall(ctx context.Context, _ *testpb.Empty) (*testpb.Empty, error) {
	panic(ctx.Value(userKey{}))
}

func (fragile) HalfDuplexCall(stream testpb.TestService_HalfDuplexCallServer) error {
	panic(stream.Context().Value(userKey{}))
}

// A journal is a logger that leaves out the values of times.
type journal struct {
	mu       sync.Mutex
	lines    []string
	finished int
}

func (j *journal) Log(_ context.Context, level logging.Level, message string, fields ...any) {
	line := fmt.Sprint(level, " ", message)
	for i := logging.Fields(fields).Iterator(); i.Next(); {
		name, value := i.At()
		if strings.Contains(name, "time") || strings.HasSuffix(name, "deadline") || strings.HasSuffix(name, "duration") {
			value = "TIME"
		}
		line += fmt.Sprintf(" %s=%.100s", name, fmt.Sprint(value))
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, line)
	if message == "finished call" {
		j.finished++
	}
}

func (j *journal) await(t *testing.T, calls int) []string {
	testkit.Eventually(t, "every call to be logged", func() bool {
		j.mu.Lock()
		defer j.mu.Unlock()
		return j.finished == calls
	})
	return j.lines
}

func TestMiddleware(t *testing.T) {
	calls := append(slices.Clone(scripts), script{method: "EmptyCall", requests: []any{new(testpb.Empty)}}, script{method: "HalfDuplexCall"})
	seen := sameAsGrpcGo(t, func(t *testing.T, serve serve) (lines []string) {
		log := new(journal)
		events := logging.WithLogOnEvents(logging.StartCall, logging.PayloadReceived, logging.PayloadSent, logging.FinishCall)
		recovered := recovery.WithRecoveryHandler(func(p any) error { return status.Errorf(codes.Internal, "recovered from %v", p) })
		c := dial(t, serve(t, fragile{interop.NewTestServer()}, loopgrpc.Options{
			UnaryInterceptors: []grpc.UnaryServerInterceptor{
				auth.UnaryServerInterceptor(authenticate), logging.UnaryServerInterceptor(log, events), recovery.UnaryServerInterceptor(recovered),
			},
			StreamInterceptors: []grpc.StreamServerInterceptor{
				auth.StreamServerInterceptor(authenticate), logging.StreamServerInterceptor(log, events), recovery.StreamServerInterceptor(recovered),
			},
		}))
		ann := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer ann")
		for _, call := range calls {
			lines = append(lines, "ann's "+call.play(ann, c), "a stranger's "+call.play(t.Context(), c))
		}
		return append(lines, log.await(t, len(calls))...)
	})
	rig.Contains(t, seen,
		"ann's FullDuplexCall: 4 responses",
		"ann's EmptyCall: 0 responses and rpc error: code = Internal desc = recovered from ann",
		"ann's HalfDuplexCall: 0 responses and rpc error: code = Internal desc = recovered from ann",
		"a stranger's UnaryCall: 0 responses and rpc error: code = Unauthenticated",
		"user=ann", "peer.address=127.0.0.1:PORT", "grpc.code=Canceled")
}
