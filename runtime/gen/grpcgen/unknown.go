package grpcgen

import (
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
)

// IsCall reports whether r is from a gRPC client, which no catch-all route is to be given.
func IsCall(r http1.Request) bool {
	x := exchange.Request(r).Exchange()
	return x != nil && x.Call() != exchange.NoCall
}
