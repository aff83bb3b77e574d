// Package service is what every gRPC contestant serves. It is written for grpc-go.
package service

import (
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"
)

// Benchmark is grpc.testing.BenchmarkService.
type Benchmark struct {
	pb.UnimplementedBenchmarkServiceServer
}

// UnaryCall returns the payload.
func (*Benchmark) UnaryCall(_ context.Context, in *pb.SimpleRequest) (*pb.SimpleResponse, error) {
	return &pb.SimpleResponse{Payload: in.GetPayload()}, nil
}

// StreamingCall returns each payload.
func (*Benchmark) StreamingCall(stream grpc.BidiStreamingServer[pb.SimpleRequest, pb.SimpleResponse]) error {
	return Echo(stream.Recv, stream.Send)
}

// StreamingFromClient returns the number of messages, in decimal.
func (*Benchmark) StreamingFromClient(stream grpc.ClientStreamingServer[pb.SimpleRequest, pb.SimpleResponse]) error {
	for n := 0; ; n++ {
		if _, err := stream.Recv(); errors.Is(err, io.EOF) {
			return stream.SendAndClose(Count(n))
		} else if err != nil {
			return err
		}
	}
}

// StreamingFromServer repeats the payload until it has sent response_size bytes of it.
func (*Benchmark) StreamingFromServer(in *pb.SimpleRequest, stream grpc.ServerStreamingServer[pb.SimpleResponse]) error {
	return Repeat(in, stream.Send)
}

// Echo is StreamingCall for any kind of stream.
func Echo(receive func() (*pb.SimpleRequest, error), send func(*pb.SimpleResponse) error) error {
	for {
		in, err := receive()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := send(&pb.SimpleResponse{Payload: in.GetPayload()}); err != nil {
			return err
		}
	}
}

// Count is the reply of StreamingFromClient.
func Count(n int) *pb.SimpleResponse {
	return &pb.SimpleResponse{Payload: &pb.Payload{Body: []byte(strconv.Itoa(n))}}
}

// Repeat is StreamingFromServer for any kind of stream.
func Repeat(in *pb.SimpleRequest, send func(*pb.SimpleResponse) error) error {
	size := len(in.GetPayload().GetBody())
	if size == 0 {
		return status.Error(codes.InvalidArgument, "no payload to repeat")
	}
	for sent := 0; sent < int(in.GetResponseSize()); sent += size {
		if err := send(&pb.SimpleResponse{Payload: in.GetPayload()}); err != nil {
			return err
		}
	}
	return nil
}

// Wait is how long Slow takes.
const Wait = 5 * time.Millisecond

// Slow is grpc.testing.TestService, with one method.
type Slow struct {
	pb.UnimplementedTestServiceServer
}

// UnaryCall returns the payload after Wait. It watches its context meanwhile, as a query would.
func (*Slow) UnaryCall(ctx context.Context, in *pb.SimpleRequest) (*pb.SimpleResponse, error) {
	select {
	case <-time.After(Wait):
		return &pb.SimpleResponse{Payload: in.GetPayload()}, nil
	case <-ctx.Done():
		return nil, status.FromContextError(ctx.Err()).Err()
	}
}
