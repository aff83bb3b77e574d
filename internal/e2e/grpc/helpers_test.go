package grpc_test

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/internal/e2e/grpc/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/looptest"
)

type (
	hooks    = fixture.Hooks
	request  = testpb.SimpleRequest
	response = testpb.SimpleResponse
	ask      = testpb.StreamingOutputCallRequest
	tell     = testpb.StreamingOutputCallResponse
	input    = testpb.TestService_StreamingInputCallServer
	output   = testpb.TestService_StreamingOutputCallServer
	duplex   = testpb.TestService_FullDuplexCallServer
)

const (
	unaryMethod  = testpb.TestService_UnaryCall_FullMethodName
	outputMethod = testpb.TestService_StreamingOutputCall_FullMethodName
	duplexMethod = testpb.TestService_FullDuplexCall_FullMethodName
	maxMessage   = 1 << 20
)

func payload(size int) *testpb.Payload { return &testpb.Payload{Body: make([]byte, size)} }

func echo(_ context.Context, r *request) (*response, error) {
	return &response{Payload: r.GetPayload()}, nil
}

func echoEach(s duplex) error {
	for {
		r, err := s.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = s.Send(&tell{Payload: r.GetPayload()})
		}
		if err != nil {
			return err
		}
	}
}

// variables takes names and values in turn.
func variables(pairs ...string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == name {
				return pairs[i+1], true
			}
		}
		return "", false
	}
}

type client struct {
	testpb.TestServiceClient
	conn *grpc.ClientConn
}

func dial(t testing.TB, addr net.Addr, options ...grpc.DialOption) client {
	t.Helper()
	options = append([]grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithAuthority("localhost"), grpc.WithNoProxy()}, options...)
	conn, err := grpc.NewClient("passthrough:///"+addr.String(), options...)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return client{testpb.NewTestServiceClient(conn), conn}
}

func complete(t testing.TB, config *fixture.Config) *testkit.Log {
	log := testkit.NewLog(t)
	config.Threads, config.Logger = 2, log.Logger()
	if config.SecureTLS == nil {
		config.SecureTLS = serverTLS()
	}
	if config.LookupEnv == nil {
		config.LookupEnv = variables()
	}
	return log
}

// start runs a server on real sockets.
func start(t testing.TB, config fixture.Config) *fixture.Server {
	t.Helper()
	complete(t, &config)
	s, err := fixture.New(config)
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}

// A simulation is a server on the fake clock, with a client of two of its listeners.
type simulation struct {
	*looptest.Network[*fixture.Server]
	plain, staged client
	log           *testkit.Log
}

// simulate gives its clients windows that do not grow, so that a test can fill them.
func simulate(t *testing.T, config fixture.Config) simulation {
	t.Helper()
	log := complete(t, &config)
	n := looptest.Start(t, fixture.New, config)
	window := grpc.WithStaticStreamWindowSize(64 << 10)
	return simulation{
		n,
		dial(t, n.Server.PlainAddr(), grpc.WithContextDialer(n.DialContext), window),
		dial(t, n.Server.StagedAddr(), grpc.WithContextDialer(n.Dialer(n.Server.StagedAddr())), window),
		log,
	}
}

func expectStatus(t testing.TB, err error, code codes.Code, message string) {
	t.Helper()
	if s := status.Convert(err); s.Code() != code || s.Message() != message {
		t.Errorf("got %v %q, want %v %q", s.Code(), s.Message(), code, message)
	}
}

// drain returns how many messages came, and the status.
func drain(s grpc.ClientStream) (n int, err error) {
	for ; ; n++ {
		if err := s.RecvMsg(new(tell)); errors.Is(err, io.EOF) {
			return n, nil
		} else if err != nil {
			return n, err
		}
	}
}

func open(t testing.TB, c client) testpb.TestService_FullDuplexCallClient {
	t.Helper()
	s, err := c.FullDuplexCall(t.Context())
	testkit.Must(t, err)
	return s
}
