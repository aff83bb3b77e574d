package loopgrpc

import (
	"google.golang.org/grpc"
	"google.golang.org/grpc/stats"
)

// DefaultMaxStreams is what a MaxStreams of 0 stands for.
const DefaultMaxStreams = 100_000

// Options is the type of Config.GRPC. They apply to every service of the server.
type Options struct {
	// UnaryInterceptors run around each unary call, the first outermost, as with
	// grpc.ChainUnaryInterceptor.
	UnaryInterceptors []grpc.UnaryServerInterceptor
	// StreamInterceptors do the same for streaming calls.
	StreamInterceptors []grpc.StreamServerInterceptor
	// StatsHandlers are told of each call and its connection, as with grpc.StatsHandler.
	StatsHandlers []stats.Handler
	// MaxStreams is how many streaming calls the server runs at once, each on a goroutine.
	// One more fails with RESOURCE_EXHAUSTED. Unary calls count in the blocking pool instead.
	MaxStreams int
}
