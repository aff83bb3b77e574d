package grpc_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/internal/e2e/grpc/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

// seen is all that a context says of its call.
func seen(ctx context.Context) string {
	from, _ := peer.FromContext(ctx)
	_, timed := ctx.Deadline()
	return fmt.Sprint(from.Addr, metadata.ValueFromIncomingContext(ctx, "mark"), timed)
}

// The pipeline of one call serves another, of any connection. Contexts are kept meanwhile, and used.
func TestNoCallSeesAnythingOfAnother(t *testing.T) {
	var keepers sync.WaitGroup
	defer keepers.Wait()
	s := start(t, fixture.Config{Hooks: &hooks{Unary: func(ctx context.Context, r *request) (*response, error) {
		then := seen(ctx)
		keepers.Go(func() {
			<-ctx.Done()
			if now := seen(ctx); now != then || grpc.SendHeader(ctx, metadata.Pairs("mark", "late")) == nil {
				t.Errorf("the context of %s has become that of %s, or can still send", then, now)
			}
		})
		switch r.GetResponseSize() {
		case 0:
			return nil, status.Error(codes.NotFound, then)
		case 1:
			_ = grpc.SetTrailer(ctx, metadata.Pairs("mark", then))
		}
		return &response{Username: then, Payload: r.GetPayload()}, nil
	}}})

	var callers sync.WaitGroup
	for connection := range uint64(4) {
		socket := testkit.Dial(t, s.PlainAddr()).Conn
		c := dial(t, s.PlainAddr(), grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) { return socket, nil }))
		for caller := range uint64(8) {
			callers.Go(func() {
				random := rand.New(rand.NewPCG(connection, caller))
				for range 150 {
					if err := callAtRandom(t.Context(), c, socket.LocalAddr(), random); err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
	}
	callers.Wait()
}

func callAtRandom(ctx context.Context, c client, from net.Addr, random *rand.Rand) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var marks []string
	if random.IntN(2) == 0 {
		marks = []string{fmt.Sprint(random.IntN(3))}
		ctx = metadata.AppendToOutgoingContext(ctx, "mark", marks[0])
	}
	timed, abandoned := random.IntN(2) == 0, random.IntN(10) == 0
	if timed {
		ctx, cancel = context.WithTimeout(ctx, time.Hour)
		defer cancel()
	}
	if abandoned {
		go cancel()
	}
	kind, size := random.Int32N(4), []int{0, 100, 100, 100, 40_000}[random.IntN(5)]
	var header, trailer metadata.MD
	r, err := c.UnaryCall(ctx, &request{ResponseSize: kind, Payload: payload(size)}, grpc.Header(&header), grpc.Trailer(&trailer))

	want, got := fmt.Sprint(from, marks, timed), r.GetUsername()
	switch code := status.Code(err); {
	case abandoned && code == codes.Canceled:
		return nil
	case kind == 0 && code == codes.NotFound:
		got = status.Convert(err).Message()
	case err != nil || len(r.GetPayload().GetBody()) != size:
		return fmt.Errorf("%s got %d bytes of %d: %w", want, len(r.GetPayload().GetBody()), size, err)
	}
	marked := strings.Join(append(header.Get("mark"), trailer.Get("mark")...), "")
	if got != want || kind == 1 && marked != want || kind != 1 && marked != "" {
		return fmt.Errorf("%s was seen as %s, and marked %q", want, got, marked)
	}
	return nil
}
