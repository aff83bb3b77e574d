package grpcgen

import (
	"context"

	"google.golang.org/grpc"
)

// chainUnary returns one interceptor that runs them all, the first outermost, or nil for none.
func chainUnary(all []grpc.UnaryServerInterceptor) grpc.UnaryServerInterceptor {
	if len(all) == 0 {
		return nil
	}
	outer, inner := all[0], chainUnary(all[1:])
	if inner == nil {
		return outer
	}
	return func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		return outer(ctx, request, info, func(ctx context.Context, request any) (any, error) { return inner(ctx, request, info, handler) })
	}
}

func chainStream(all []grpc.StreamServerInterceptor) grpc.StreamServerInterceptor {
	if len(all) == 0 {
		return nil
	}
	outer, inner := all[0], chainStream(all[1:])
	if inner == nil {
		return outer
	}
	return func(service any, ss grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
		return outer(service, ss, info, func(service any, ss grpc.ServerStream) error { return inner(service, ss, info, handler) })
	}
}
