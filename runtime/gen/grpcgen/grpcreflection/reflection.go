// Package grpcreflection is grpc-go's reflection service. It is for generated code.
package grpcreflection

import (
	"google.golang.org/grpc"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"

	"github.com/loopgen/loopgen/runtime/gen/grpcgen"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/loop"
)

// V1 returns the service that lists all those of l, whenever they are added.
func V1(l *grpcgen.Listener) grpcgen.Service {
	return grpcgen.Service{
		Desc: endingAtDrain(grpc_reflection_v1.ServerReflection_ServiceDesc),
		Impl: reflection.NewServerV1(reflection.ServerOptions{Services: l}),
	}
}

// V1Alpha is V1 for older clients.
func V1Alpha(l *grpcgen.Listener) grpcgen.Service {
	return grpcgen.Service{
		Desc: endingAtDrain(grpc_reflection_v1alpha.ServerReflection_ServiceDesc),
		Impl: reflection.NewServer(reflection.ServerOptions{Services: l}),
	}
}

// endingAtDrain keeps a tool that leaves its stream open from holding up a shutdown.
func endingAtDrain(desc grpc.ServiceDesc) *grpc.ServiceDesc {
	method := desc.Streams[0]
	serve := method.Handler
	method.Handler = func(service any, stream grpc.ServerStream) error {
		ended := make(chan error, 1)
		go func() { ended <- executor.Try(func() error { return serve(service, stream) }) }() // whose Recv fails once the call has ended
		select {
		case err := <-ended:
			return err
		case <-loop.Stopping(stream.Context()):
			return grpcgen.ErrStopping
		}
	}
	desc.Streams = []grpc.StreamDesc{method}
	return &desc
}
