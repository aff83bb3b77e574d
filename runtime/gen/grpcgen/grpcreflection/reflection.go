// Package grpcreflection is grpc-go's reflection service. It is for generated code.
package grpcreflection

import (
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"

	"github.com/loopgen/loopgen/runtime/gen/grpcgen"
)

// V1 returns the service that lists all those of l, whenever they are added.
func V1(l *grpcgen.Listener) grpcgen.Service {
	return grpcgen.Service{
		Desc: &grpc_reflection_v1.ServerReflection_ServiceDesc,
		Impl: reflection.NewServerV1(reflection.ServerOptions{Services: l}),
	}
}

// V1Alpha is V1 for older clients.
func V1Alpha(l *grpcgen.Listener) grpcgen.Service {
	return grpcgen.Service{
		Desc: &grpc_reflection_v1alpha.ServerReflection_ServiceDesc,
		Impl: reflection.NewServer(reflection.ServerOptions{Services: l}),
	}
}
