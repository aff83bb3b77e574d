// Package stock counts what a warehouse has.
package stock

import (
	"context"
	"errors"
	"io"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/examples/grpc/auth"
	stockv1 "github.com/loopgen/loopgen/examples/grpc/proto/stock/v1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Service is written as for grpc-go. The server has one, and its methods run off the loops.
type Service struct {
	stockv1.UnimplementedStockServer

	mu    sync.Mutex
	items map[string]version
}

// A version is an item as it was at one time. A change replaces it, and closes outdated.
type version struct {
	item     *stockv1.Item
	outdated chan struct{}
}

// NewService returns one with no items.
func NewService() *Service { return &Service{items: map[string]version{}} }

// Get is a unary call.
func (s *Service) Get(_ context.Context, r *stockv1.GetRequest) (*stockv1.Item, error) {
	v, err := s.latest(r.GetSku())
	return v.item, err
}

// Take is one that can be refused.
func (s *Service) Take(ctx context.Context, c *stockv1.Change) (*stockv1.Item, error) {
	return s.add(ctx, c.GetSku(), -int64(c.GetCount()))
}

// Receive reads a client's stream.
func (s *Service) Receive(stream grpc.ClientStreamingServer[stockv1.Change, stockv1.Receipt]) error {
	var total int64
	for {
		c, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return stream.SendAndClose(&stockv1.Receipt{Total: total})
		} else if err != nil {
			return err
		}
		if _, err := s.add(stream.Context(), c.GetSku(), int64(c.GetCount())); err != nil {
			return err
		}
		total += int64(c.GetCount())
	}
}

// Watch writes a stream. A slow client skips versions, so nothing piles up for it.
func (s *Service) Watch(r *stockv1.GetRequest, stream grpc.ServerStreamingServer[stockv1.Item]) error {
	for ctx := stream.Context(); ; {
		v, err := s.latest(r.GetSku())
		if err != nil {
			return err
		}
		if err := stream.Send(v.item); err != nil {
			return err
		}
		select {
		case <-v.outdated:
		case <-ctx.Done():
			return ctx.Err()
		case <-loop.Stopping(ctx): // or a shutdown would wait for this call until its timeout
			return status.Error(codes.Unavailable, "the server is stopping")
		}
	}
}

func (s *Service) latest(sku string) (version, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v, ok := s.items[sku]
	if !ok {
		return v, status.Errorf(codes.NotFound, "there is no item %q", sku)
	}
	return v, nil
}

func (s *Service) add(ctx context.Context, sku string, n int64) (*stockv1.Item, error) {
	if sku == "" || n == 0 {
		return nil, status.Error(codes.InvalidArgument, "a change needs a sku and a count")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	old, known := s.items[sku]
	if old.item.GetCount()+n < 0 {
		return nil, status.Errorf(codes.FailedPrecondition, "there are only %d of %q", old.item.GetCount(), sku)
	}
	item := &stockv1.Item{Sku: sku, Count: old.item.GetCount() + n, ChangedBy: auth.User(ctx)}
	s.items[sku] = version{item, make(chan struct{})}
	if known {
		close(old.outdated)
	}
	return item, nil
}
