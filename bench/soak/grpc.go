package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	stockv1 "github.com/loopgen/loopgen/examples/grpc/proto/stock/v1"
)

// stock is gRPC, for the services of examples/grpc.
var stock = protocol{largest: 1_000_000, open: func(socket net.Conn, window int) (session, error) {
	var used atomic.Bool
	c, err := grpc.NewClient("passthrough:///soak",
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if used.Swap(true) {
				return nil, errors.New("the connection was lost")
			}
			return socket, nil
		}),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithIdleTimeout(0),
		grpc.WithStaticStreamWindowSize(int32(window)), grpc.WithStaticConnWindowSize(4*backlog))
	return &stockSession{c, stockv1.NewStockClient(c)}, err
}}

// maxMessage is that of the example's own service.
const maxMessage = 64 << 10

type stockSession struct {
	*grpc.ClientConn
	stock stockv1.StockClient
}

func authorized(ctx context.Context) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
}

func (s *stockSession) next(w *worker, size int) call {
	text := w.text(size)
	if size > maxMessage {
		if w.rand.IntN(4) == 0 {
			return s.refused(authorized, text, codes.ResourceExhausted, "")
		}
		return s.mirror(text, w.text(size/4), w.text(size/16))
	}
	sku := fmt.Sprint("sku", w.rand.IntN(100)) // the example keeps each for ever
	switch w.rand.IntN(7) {
	case 0:
		return s.health
	case 1:
		text = text[:min(size, 2000)]
		return s.refused(authorized, text, codes.NotFound, fmt.Sprintf("there is no item %q", text))
	case 2:
		return s.refused(func(ctx context.Context) context.Context { return ctx }, text, codes.Unauthenticated, "")
	case 3:
		return s.expire
	case 4:
		return s.mirror(text, w.text(size/2))
	default:
		return s.restock(sku, 1+w.rand.Uint32N(20))
	}
}

func (s *stockSession) health(ctx context.Context, midway func() error) error {
	r, err := healthpb.NewHealthClient(s).Check(ctx, new(healthpb.HealthCheckRequest))
	return errors.Join(err, same(r.GetStatus().String(), "SERVING"), midway())
}

// refused is a unary call that must fail, with that message unless it is empty.
func (s *stockSession) refused(prepare func(context.Context) context.Context, sku string, code codes.Code, message string) call {
	return func(ctx context.Context, midway func() error) error {
		_, err := s.stock.Get(prepare(ctx), &stockv1.GetRequest{Sku: sku})
		if got := status.Convert(err); got.Code() != code || message != "" && got.Message() != message {
			return fmt.Errorf("got %.100v, want %v %.60q", got, code, message)
		}
		return midway()
	}
}

// expire leaves a stream open until its deadline.
func (s *stockSession) expire(ctx context.Context, midway func() error) error {
	ctx, cancel := context.WithTimeout(authorized(ctx), 10*time.Millisecond)
	defer cancel()
	stream, err := s.stock.Receive(ctx)
	if err == nil {
		err = stream.RecvMsg(new(stockv1.Receipt))
	}
	return errors.Join(same(status.Code(err).String(), "DeadlineExceeded"), midway())
}

// restock sends a stream of n changes, takes them back while it watches, and cancels the watch.
func (s *stockSession) restock(sku string, n uint32) call {
	return func(ctx context.Context, midway func() error) error {
		ctx = authorized(ctx)
		changes, err := s.stock.Receive(ctx)
		if err != nil {
			return err
		}
		for i := range n {
			_ = changes.Send(&stockv1.Change{Sku: sku, Count: i + 1}) // CloseAndRecv has the status
		}
		total := n * (n + 1) / 2
		receipt, err := changes.CloseAndRecv()
		if err := errors.Join(err, same(fmt.Sprint(receipt.GetTotal()), fmt.Sprint(total))); err != nil {
			return fmt.Errorf("receive: %w", err)
		}

		watch, err := s.stock.Watch(ctx, &stockv1.GetRequest{Sku: sku})
		if err != nil {
			return err
		}
		isRight := func(item *stockv1.Item, err error) error {
			return errors.Join(err, same(item.GetSku()+" "+item.GetChangedBy(), sku+" demo"))
		}
		if err := errors.Join(isRight(watch.Recv()), midway()); err != nil {
			return fmt.Errorf("watch: %w", err)
		}
		if err := isRight(s.stock.Take(ctx, &stockv1.Change{Sku: sku, Count: total})); err != nil {
			return fmt.Errorf("take: %w", err)
		}
		return isRight(watch.Recv())
	}
}

// mirror streams both ways. Reflection returns each request with its answer, so the
// request's host serves as a payload.
func (s *stockSession) mirror(texts ...string) call {
	return func(ctx context.Context, midway func() error) error {
		stream, err := reflectionpb.NewServerReflectionClient(s).ServerReflectionInfo(ctx)
		if err != nil {
			return err
		}
		go func() {
			for _, text := range texts { // Recv has the status
				_ = stream.Send(&reflectionpb.ServerReflectionRequest{Host: text, MessageRequest: new(reflectionpb.ServerReflectionRequest_ListServices)})
			}
			_ = stream.CloseSend()
		}()
		if _, err := stream.Header(); err != nil {
			return err
		}
		if err := midway(); err != nil {
			return err
		}
		for _, text := range texts {
			r, err := stream.Recv()
			if err := errors.Join(err, same(r.GetOriginalRequest().GetHost(), text)); err != nil {
				return fmt.Errorf("reflection: %w", err)
			}
		}
		if _, err := stream.Recv(); !errors.Is(err, io.EOF) {
			return errors.Join(errors.New("reflection: want a clean end after the last reply"), err)
		}
		return nil
	}
}
