package app

import (
	"context"
	"time"

	testpb "google.golang.org/grpc/interop/grpc_testing"

	"github.com/loopgen/loopgen/runtime/loop"
)

type Test struct {
	testpb.UnimplementedTestServiceServer
	listening loop.Conn[[]byte]
}

// A call may block, and may not use a Conn.
func (t *Test) EmptyCall(context.Context, *testpb.Empty) (*testpb.Empty, error) {
	time.Sleep(time.Second)
	return nil, t.listening.Write(nil) // want EmptyCall runs off the loop
}

// The health service asks this, although there is no admin.
func (t *Test) Ready(context.Context) error { return nil }
