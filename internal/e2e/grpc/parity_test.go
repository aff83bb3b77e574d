package grpc_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/loopgen/loopgen/internal/e2e/grpc/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loopgrpc"
)

// A diary is all that the server's side has seen of a call. It is a stats handler too.
type diary struct {
	mu    sync.Mutex
	text  strings.Builder
	ended chan struct{}
}

func (d *diary) add(values ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	fmt.Fprintln(&d.text, values...)
}

type (
	connTag struct{}
	callTag struct{}
)

func (d *diary) TagConn(ctx context.Context, info *stats.ConnTagInfo) context.Context {
	d.add("TagConn", info.RemoteAddr != nil, info.LocalAddr != nil)
	return context.WithValue(ctx, connTag{}, "conn")
}

func (d *diary) HandleConn(ctx context.Context, event stats.ConnStats) {
	d.add(fmt.Sprintf("%T", event), ctx.Value(connTag{}))
}

func (d *diary) TagRPC(ctx context.Context, info *stats.RPCTagInfo) context.Context {
	d.add("TagRPC", info.FullMethodName, ctx.Value(connTag{}))
	return context.WithValue(ctx, callTag{}, "call")
}

func (d *diary) HandleRPC(ctx context.Context, event stats.RPCStats) {
	tag := ctx.Value(callTag{})
	switch e := event.(type) {
	case *stats.InHeader:
		d.add("InHeader", tag, e.FullMethod, e.Compression, e.Header)
	case *stats.Begin:
		d.add("Begin", tag, e.IsClientStream, e.IsServerStream)
	case *stats.InPayload:
		d.add("InPayload", tag, e.Length, e.CompressedLength, e.WireLength)
	case *stats.OutHeader:
		d.add("OutHeader", tag, e.Compression, e.Header)
	case *stats.OutPayload:
		d.add("OutPayload", tag, e.Length, e.CompressedLength, e.WireLength)
	case *stats.OutTrailer:
		d.add("OutTrailer", tag, e.Trailer)
	case *stats.End:
		d.add("End", tag, e.Error)
		close(d.ended)
	}
}

func (d *diary) options() loopgrpc.Options {
	o := loopgrpc.Options{StatsHandlers: []stats.Handler{d}}
	for _, name := range []string{"outer", "middle", "inner"} {
		o.UnaryInterceptors = append(o.UnaryInterceptors, func(ctx context.Context, r any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
			d.add(name, info.FullMethod, fmt.Sprintf("%T", info.Server), ctx.Value(callTag{}), ctx.Value(connTag{}))
			defer d.add("after", name)
			return next(ctx, r)
		})
		o.StreamInterceptors = append(o.StreamInterceptors, func(service any, s grpc.ServerStream, info *grpc.StreamServerInfo, next grpc.StreamHandler) error {
			d.add(name, *info, s.Context().Value(callTag{}))
			defer d.add("after", name)
			return next(service, s)
		})
	}
	return o
}

type jsonCodec struct{}

func (jsonCodec) Name() string                  { return "json" }
func (jsonCodec) Marshal(v any) ([]byte, error) { return protojson.Marshal(v.(proto.Message)) }
func (jsonCodec) Unmarshal(data []byte, v any) error {
	return protojson.Unmarshal(data, v.(proto.Message))
}

// A renamed is a codec of the second version.
type renamed struct{ encoding.CodecV2 }

func (renamed) Name() string { return "renamed" }

func init() {
	encoding.RegisterCodec(jsonCodec{})
	encoding.RegisterCodecV2(renamed{encoding.GetCodecV2("proto")})
}

// A script is one call, which the client makes as a stream whatever the method is.
type script struct {
	method   string
	hooks    func(*diary) hooks
	md       metadata.MD
	options  []grpc.CallOption
	messages []proto.Message
	unseen   bool // by the service
}

func (s script) play(t *testing.T, addr net.Addr, d *diary) string {
	var seen diary
	ctx, cancel := context.WithTimeout(metadata.NewOutgoingContext(t.Context(), s.md), testkit.Patience)
	defer cancel()
	stream, err := dial(t, addr).conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, s.method, s.options...)
	testkit.Must(t, err)
	for _, m := range s.messages {
		_ = stream.SendMsg(m) // whose failure is told by RecvMsg
	}
	testkit.Must(t, stream.CloseSend())
	for err == nil {
		var r response
		if err = stream.RecvMsg(&r); err == nil {
			seen.add("message", len(r.GetPayload().GetBody()))
		}
	}
	header, _ := stream.Header()
	trailer := stream.Trailer()
	delete(trailer, "grpc-status-details-bin") // whose bytes may differ
	seen.add(header, trailer, err, status.Convert(err).Details())
	if s.unseen {
		return seen.text.String()
	}
	testkit.Receive(t, "the end of the call", d.ended)
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.text.String() + seen.text.String()
}

func unary(f func(context.Context, *diary) error) func(*diary) hooks {
	return func(d *diary) hooks {
		return hooks{Unary: func(ctx context.Context, r *request) (*response, error) {
			if err := f(ctx, d); err != nil {
				return nil, err
			}
			return echo(ctx, r)
		}}
	}
}

func failing(err error) script {
	return script{method: unaryMethod, messages: sized(1), hooks: unary(func(context.Context, *diary) error { return err })}
}

func streaming(f func(duplex, *diary) error) func(*diary) hooks {
	return func(d *diary) hooks { return hooks{Duplex: func(s duplex) error { return f(s, d) }} }
}

// sized returns messages that are good for any method: the payloads of both types of request have number 3.
func sized(sizes ...int) (messages []proto.Message) {
	for _, size := range sizes {
		messages = append(messages, &request{Payload: payload(size)})
	}
	return messages
}

func ordinary(*diary) hooks {
	return hooks{
		Unary: echo, Duplex: echoEach,
		Output: func(r *ask, s output) error {
			return errors.Join(s.Send(&tell{Payload: r.GetPayload()}), s.Send(new(tell)))
		},
		Input: func(s input) error {
			for {
				if _, err := s.Recv(); errors.Is(err, io.EOF) {
					return s.SendAndClose(new(testpb.StreamingInputCallResponse))
				} else if err != nil {
					return err
				}
			}
		},
	}
}

func scripts(t *testing.T) map[string]script {
	gzip := []grpc.CallOption{grpc.UseCompressor("gzip")}
	detailed, err := status.New(codes.FailedPrecondition, "see the details").WithDetails(wrapperspb.String("one"), wrapperspb.Int32(2))
	testkit.Must(t, err)
	odd := metadata.Pairs("a", "1", "a", "2", "b-bin", "\x00\xff\n", "b-bin", "", "empty", "", "grpc-status", "5", "te", "no")
	return map[string]script{
		"unary":                   {method: unaryMethod, hooks: ordinary, messages: sized(10)},
		"unary, empty":            {method: unaryMethod, hooks: ordinary, messages: []proto.Message{new(request)}},
		"unary, large":            {method: unaryMethod, hooks: ordinary, messages: sized(maxMessage - 8)},
		"unary, too large":        {method: unaryMethod, hooks: ordinary, messages: sized(maxMessage - 7)},
		"unary, no message":       {method: unaryMethod, hooks: ordinary},
		"unary, two messages":     {method: unaryMethod, hooks: ordinary, messages: sized(1, 2)},
		"unary, malformed":        {method: unaryMethod, hooks: ordinary, messages: []proto.Message{&testpb.SimpleResponse{OauthScope: "z"}}},
		"gzip":                    {method: unaryMethod, hooks: ordinary, messages: sized(maxMessage - 8), options: gzip},
		"gzip, too large":         {method: unaryMethod, hooks: ordinary, messages: sized(maxMessage - 7), options: gzip},
		"gzip on a stream":        {method: duplexMethod, hooks: ordinary, messages: append(sized(100, 70_000), new(request)), options: gzip},
		"a codec":                 {method: unaryMethod, hooks: ordinary, messages: sized(3), options: []grpc.CallOption{grpc.CallContentSubtype("json")}},
		"a newer codec":           {method: unaryMethod, hooks: ordinary, messages: sized(3000), options: []grpc.CallOption{grpc.CallContentSubtype("renamed")}},
		"protobuf by name":        {method: unaryMethod, hooks: ordinary, messages: sized(3), options: []grpc.CallOption{grpc.CallContentSubtype("proto")}},
		"server stream":           {method: outputMethod, hooks: ordinary, messages: sized(10)},
		"server stream, none":     {method: outputMethod, hooks: ordinary},
		"server stream, two":      {method: outputMethod, hooks: ordinary, messages: sized(1, 2)},
		"client stream":           {method: testpb.TestService_StreamingInputCall_FullMethodName, hooks: ordinary, messages: sized(1, 200_000, 0)},
		"duplex":                  {method: duplexMethod, hooks: ordinary, messages: sized(1, 40_000, 2)},
		"duplex, none":            {method: duplexMethod, hooks: ordinary},
		"duplex, too large":       {method: duplexMethod, hooks: ordinary, messages: sized(1, maxMessage, 2)},
		"a method left out":       {method: testpb.TestService_EmptyCall_FullMethodName, hooks: ordinary, messages: sized(0)},
		"an unknown method":       {method: "/grpc.testing.TestService/Nothing", hooks: ordinary, unseen: true},
		"an unknown service":      {method: "/no.Such/Thing", hooks: ordinary, unseen: true},
		"a malformed name":        {method: "/nothing", hooks: ordinary, unseen: true},
		"a plain error":           failing(errors.New("as it is")),
		"a context's error":       failing(fmt.Errorf("in a query: %w", context.DeadlineExceeded)),
		"a wrapped status":        failing(fmt.Errorf("wrapped: %w", status.Error(codes.NotFound, "gone"))),
		"details":                 failing(detailed.Err()),
		"a code of one's own":     failing(status.Error(99, "")),
		"an awkward message":      failing(status.Error(codes.Aborted, " 100%41 \t\r\n☺ \xff ")),
		"a response that is none": {method: duplexMethod, hooks: streaming(func(s duplex, d *diary) error { d.add(s.SendMsg(7)); return nil })},

		"incoming metadata": {method: unaryMethod, messages: sized(1), md: odd, hooks: unary(func(ctx context.Context, d *diary) error {
			md, _ := metadata.FromIncomingContext(ctx)
			method, _ := grpc.Method(ctx)
			p, _ := peer.FromContext(ctx)
			_, timed := ctx.Deadline()
			d.add(md, metadata.ValueFromIncomingContext(ctx, "A"), method, fmt.Sprintf("%T %T %v", p.Addr, p.LocalAddr, p.AuthInfo), timed)
			return nil
		})},
		"outgoing metadata": {method: unaryMethod, messages: sized(1), hooks: unary(func(ctx context.Context, d *diary) error {
			d.add(grpc.SetHeader(ctx, odd), grpc.SetTrailer(ctx, odd), grpc.SendHeader(ctx, metadata.Pairs("a", "3")))
			d.add(grpc.SetHeader(ctx, odd), grpc.SendHeader(ctx, nil), grpc.SetTrailer(ctx, odd))
			return nil
		})},
		"a header and an error": {method: unaryMethod, messages: sized(1), hooks: unary(func(ctx context.Context, _ *diary) error {
			return errors.Join(grpc.SetHeader(ctx, odd), grpc.SetTrailer(ctx, odd), io.ErrClosedPipe)
		})},
		"a trailer and an error": {method: unaryMethod, messages: sized(1), hooks: unary(func(ctx context.Context, _ *diary) error {
			return errors.Join(grpc.SetTrailer(ctx, odd), io.ErrClosedPipe)
		})},
		"a stream's metadata": {method: duplexMethod, hooks: streaming(func(s duplex, d *diary) error {
			d.add(s.SetHeader(metadata.MD{"": nil}), s.SetHeader(metadata.MD{"Up": nil}), s.SendHeader(metadata.Pairs("a", "\n")))
			d.add(s.SetHeader(odd), s.Send(new(tell)), s.SetHeader(odd), s.SendHeader(nil))
			s.SetTrailer(odd)
			return detailed.Err()
		})},
		"after a failed Recv": {method: duplexMethod, messages: sized(maxMessage), hooks: streaming(func(s duplex, d *diary) error {
			_, err := s.Recv()
			d.add(err, s.Send(new(tell)), s.SendHeader(nil), s.Context().Err())
			return nil
		})},
	}
}

func TestParityWithGRPCGo(t *testing.T) {
	for name, s := range scripts(t) {
		t.Run(name, func(t *testing.T) {
			d := &diary{ended: make(chan struct{})}
			o := d.options()
			theirs := grpc.NewServer(grpc.StatsHandler(d), grpc.MaxRecvMsgSize(maxMessage),
				grpc.ChainUnaryInterceptor(o.UnaryInterceptors...), grpc.ChainStreamInterceptor(o.StreamInterceptors...))
			testpb.RegisterTestServiceServer(theirs, fixture.NewService(new(s.hooks(d))))
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			testkit.Must(t, err)
			go func() { _ = theirs.Serve(listener) }() // which ends with Stop
			defer theirs.Stop()
			want := s.play(t, listener.Addr(), d)

			d = &diary{ended: make(chan struct{})}
			ours := start(t, fixture.Config{Hooks: new(s.hooks(d)), GRPC: d.options()})
			if got := s.play(t, ours.PlainAddr(), d); got != want {
				t.Error(udiff.Unified("grpc-go", "loopgen", want, got))
			}
		})
	}
}

func TestStatsHandlersHearOfTheCloseBeforeTheStop(t *testing.T) {
	d := &diary{ended: make(chan struct{})}
	s := start(t, fixture.Config{Hooks: &hooks{Unary: echo}, GRPC: d.options()})
	_, err := dial(t, s.PlainAddr()).UnaryCall(t.Context(), new(request))
	testkit.Must(t, err)
	testkit.Must(t, s.Shutdown(t.Context()))
	if text := d.text.String(); !strings.HasSuffix(text, "*stats.ConnEnd conn\n") {
		t.Errorf("the events are\n%s", text)
	}
}
