package together

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding/gzip"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/internal/e2e/together/fixture"
)

// The ways in which a call may fail. Any other error is a wrong answer.
var (
	ErrUpstream = errors.New("the pool failed")
	ErrRefused  = errors.New("refused for lack of room")
	ErrCut      = errors.New("cut off")
)

// Filler is text that gzip shortens by about half, so that it is large on either side.
var Filler = func() string {
	var text []byte
	for r := rand.New(rand.NewPCG(0, 0)); len(text) < 2<<20; {
		text = fmt.Appendf(text, "number %x ", r.Uint64())
	}
	return string(text)
}()

// A Way has a text echoed, and checks the answer. It calls midway, where its protocol
// allows, between the head of an answer and the rest.
type Way struct {
	Name string
	Echo func(ctx context.Context, text string, midway func()) error
}

// Callers are a client of each protocol, which any number of goroutines may share.
type Callers struct {
	Ways  []Way
	Dials atomic.Int64

	web   []*http.Transport
	rpc   *grpc.ClientConn
	relay *relay
}

// At its usual level, gzip would take most of the tests' time.
func init() { _ = gzip.SetLevel(1) }

// window is small, so that an answer which is not read stays with the server.
const window = 64 << 10

// NewCallers dials as it has to.
func NewCallers(webAddr, relayAddr string, roots *x509.CertPool) (c *Callers, err error) {
	c = new(Callers)
	secure := &tls.Config{RootCAs: roots, ServerName: "localhost", CurvePreferences: []tls.CurveID{tls.X25519}}
	dial := func(ctx context.Context, addr string) (net.Conn, error) {
		c.Dials.Add(1)
		return new(net.Dialer).DialContext(ctx, "tcp", addr)
	}
	for _, version := range []int{1, 2} {
		t := &http.Transport{
			DialContext:     func(ctx context.Context, _, addr string) (net.Conn, error) { return dial(ctx, addr) },
			TLSClientConfig: secure.Clone(), Protocols: new(http.Protocols), MaxIdleConnsPerHost: 16,
			HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: window},
		}
		t.Protocols.SetHTTP1(version == 1)
		t.Protocols.SetHTTP2(version == 2)
		c.web = append(c.web, t)
		for _, route := range []string{"/reply", "/blocking", "/std"} {
			c.Ways = append(c.Ways, Way{fmt.Sprint("http", version, route), poster{t, "https://" + webAddr + route}.echo})
		}
	}
	c.rpc, err = grpc.NewClient("passthrough:///"+webAddr, grpc.WithContextDialer(dial),
		grpc.WithTransportCredentials(credentials.NewTLS(secure)), grpc.WithStaticStreamWindowSize(window))
	for _, coding := range []string{"identity", "gzip"} {
		r := rpc{testpb.NewTestServiceClient(c.rpc), grpc.UseCompressor(coding)}
		c.Ways = append(c.Ways, Way{"grpc/unary/" + coding, r.unary}, Way{"grpc/stream/" + coding, r.stream})
	}
	c.relay = &relay{dial: func(ctx context.Context) (net.Conn, error) {
		conn, err := dial(ctx, relayAddr)
		return tls.Client(conn, secure), err
	}}
	c.Ways = append(c.Ways, Way{"resp/reply", c.relay.way("REPLY")}, Way{"resp/blocking", c.relay.way("BLOCKING")})
	return c, err
}

// Close comes after the last call.
func (c *Callers) Close() {
	for _, t := range c.web {
		t.CloseIdleConnections()
	}
	_ = c.rpc.Close() // it fails only the second time
	c.relay.close()
}

func because(kind error, cause any) error { return fmt.Errorf("%w: %.200v", kind, cause) }

func same(got, want string) error {
	if got != want {
		return fmt.Errorf("got %d bytes, %.60q, for %d, %.60q", len(got), got, len(want), want)
	}
	return nil
}

type poster struct {
	transport *http.Transport
	url       string
}

func (p poster) echo(ctx context.Context, text string, midway func()) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url, strings.NewReader(text))
	if err != nil {
		return err
	}
	r, err := p.transport.RoundTrip(request)
	if err != nil {
		return because(ErrCut, err)
	}
	defer func() { _ = r.Body.Close() }()
	if r.StatusCode == http.StatusOK {
		midway()
	}
	body, err := io.ReadAll(r.Body)
	switch got := string(body); {
	case r.StatusCode == http.StatusServiceUnavailable:
		return because(ErrRefused, got)
	case err != nil && r.StatusCode == http.StatusOK:
		return cmp.Or(same(got, text[:min(len(got), len(text))]), because(ErrCut, err))
	case r.StatusCode == http.StatusBadGateway:
		return because(ErrUpstream, got)
	case r.StatusCode != http.StatusOK:
		return fmt.Errorf("%s: %.200s", r.Status, got)
	case len(text) > 4<<10 && !r.Uncompressed:
		return errors.New("the answer was not compressed")
	default:
		return same(got, text)
	}
}

type rpc struct {
	client testpb.TestServiceClient
	coding grpc.CallOption
}

func (r rpc) unary(ctx context.Context, text string, _ func()) error {
	answer, err := r.client.UnaryCall(ctx, &testpb.SimpleRequest{Payload: &testpb.Payload{Body: []byte(text)}}, r.coding)
	return cmp.Or(kindOfStatus(err), same(string(answer.GetPayload().GetBody()), text))
}

func (r rpc) stream(ctx context.Context, text string, midway func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s, err := r.client.FullDuplexCall(ctx, r.coding)
	if err != nil {
		return kindOfStatus(err)
	}
	_ = s.Send(&testpb.StreamingOutputCallRequest{Payload: &testpb.Payload{Body: []byte(text)}}) // Recv has the status
	_, _ = s.Header()
	midway()
	answer, err := s.Recv()
	if err := cmp.Or(kindOfStatus(err), same(string(answer.GetPayload().GetBody()), text)); err != nil {
		return err
	}
	_ = s.CloseSend()
	if _, err := s.Recv(); !errors.Is(err, io.EOF) {
		return cmp.Or(kindOfStatus(err), errors.New("one message had two answers"))
	}
	return nil
}

func kindOfStatus(err error) error {
	switch s := status.Convert(err); {
	case s.Code() == codes.Aborted && strings.HasPrefix(s.Message(), fixture.Failed):
		return because(ErrUpstream, err)
	case s.Code() == codes.ResourceExhausted:
		return because(ErrRefused, err)
	case s.Code() == codes.Unavailable, s.Code() == codes.Canceled:
		return because(ErrCut, err)
	}
	return err
}
