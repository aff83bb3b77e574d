package grpcgen

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	"github.com/loopgen/loopgen/runtime/internal/conn"
)

// The keys of grpc-go's values are private, so they are learned from what its functions ask for.
// That lets a call build each value only when it is wanted.
var (
	streamKey   = keyOf(func(ctx context.Context) { grpc.ServerTransportStreamFromContext(ctx) })
	metadataKey = keyOf(func(ctx context.Context) { metadata.FromIncomingContext(ctx) })
	peerKey     = keyOf(func(ctx context.Context) { peer.FromContext(ctx) })
)

type keyRecorder struct {
	context.Context
	key any
}

func (r *keyRecorder) Value(key any) any {
	r.key = key
	return nil
}

func keyOf(lookUp func(context.Context)) any {
	r := &keyRecorder{Context: context.Background()}
	lookUp(r)
	return r.key
}

func (c *call) lazy() conn.LazyContext { return conn.LazyContext{Of: c.request} }

// Deadline implements context.Context, as do Done, Err and Value.
func (c *call) Deadline() (time.Time, bool) { return c.lazy().Deadline() }
func (c *call) Done() <-chan struct{}       { return c.lazy().Done() }
func (c *call) Err() error                  { return c.lazy().Err() }

func (c *call) Value(key any) any {
	switch key {
	case streamKey:
		return grpc.NewContextWithServerTransportStream(context.Background(), c).Value(key)
	case metadataKey:
		return metadata.NewIncomingContext(context.Background(), c.incoming()).Value(key)
	case peerKey:
		return c.link.context().Value(key)
	}
	if value := c.lazy().Value(key); value != nil {
		return value
	}
	return c.link.context().Value(key)
}

// String keeps fmt from reading the fields, which other goroutines write.
func (c *call) String() string { return "loopgen.Call(" + c.method.name + ")" }

func (c *call) incoming() metadata.MD {
	c.mu.Lock()
	defer c.mu.Unlock()
	md := c.metadata()
	if md.incoming == nil {
		md.incoming = c.head.metadata()
	}
	return md.incoming
}
