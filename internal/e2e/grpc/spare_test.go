package grpc_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/loopgen/loopgen/internal/e2e/grpc/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/http1"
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

// Calls and plain requests share pipelines with built-in stages, while they are reset, time out, run short
// of memory, and at last meet a shutdown.
func TestNothingOfAStageReachesAnotherCall(t *testing.T) {
	var served atomic.Int64
	config := fixture.Config{LookupEnv: variables("MAX_BUFFERED", "2MiB"), Hooks: &hooks{Unary: func(ctx context.Context, r *request) (*response, error) {
		served.Add(1)
		go func() { _ = grpc.SendHeader(ctx, metadata.Pairs("late", http1.RequestID(ctx))) }()
		if r.GetFillUsername() {
			<-ctx.Done()
		}
		_, timed := ctx.Deadline()
		return &response{Username: fmt.Sprintln(1, http1.RequestID(ctx), timed)}, nil
	}}}
	log := complete(t, &config)
	s, err := fixture.New(config)
	testkit.Must(t, err)
	testkit.Start(t, s)

	ctx, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	for connection := range uint64(4) {
		c := dial(t, s.MixedAddr())
		for caller := range uint64(8) {
			callers.Go(func() {
				random := rand.New(rand.NewPCG(connection, caller))
				// Once it cannot connect again, calls fail without leaving the client.
				for i := 0; ctx.Err() == nil && c.conn.GetState() != connectivity.TransientFailure; i++ {
					if err := callThroughStages(ctx, c, fmt.Sprintf("%d.%d.%d", connection, caller, i), random); err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
	}
	testkit.Eventually(t, "load", func() bool { return served.Load() > 500 || t.Failed() })
	testkit.Must(t, s.Shutdown(t.Context()))
	stop()
	callers.Wait()

	logged := map[string]bool{}
	for line := range strings.Lines(log.String()) {
		if _, rest, ok := strings.Cut(line, " request_id="); ok && strings.Contains(line, "msg=request ") {
			id := strings.Fields(rest)[0]
			if logged[id] || strings.HasSuffix(id, "/rest") != strings.Contains(line, "path=/rest") {
				t.Errorf("the log has %s", line)
			}
			logged[id] = true
		}
	}
	if used := s.Stats().Memory.Used; len(logged) < 500 || used != 0 {
		t.Errorf("%d requests were logged, and %d bytes are counted", len(logged), used)
	}
}

func callThroughStages(ctx context.Context, c client, id string, random *rand.Rand) error {
	method, origin := unaryMethod, []string{"https://a.example", "https://b.example", ""}[random.IntN(3)]
	if random.IntN(8) == 0 {
		method, id = "/rest", id+"/rest"
	}
	ctx, cancel := context.WithCancel(metadata.AppendToOutgoingContext(ctx, "x-request-id", id, "origin", origin))
	defer cancel()
	r, timed := &request{Payload: payload([]int{0, 10, 10, 10, 10, 10, 30_000, 700_000}[random.IntN(8)])}, false
	switch random.IntN(12) {
	case 0:
		go cancel()
	case 1, 2:
		ctx, cancel = context.WithTimeout(ctx, time.Duration(random.IntN(5000))*time.Microsecond)
		r.FillUsername, timed = random.IntN(2) == 0, true
		defer cancel()
	}
	var header, trailer metadata.MD
	var answer response
	err := c.conn.Invoke(ctx, method, r, &answer, grpc.Header(&header), grpc.Trailer(&trailer))
	got := answer.GetUsername()
	switch status.Code(err) {
	case codes.Canceled, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Unavailable:
		return nil
	case codes.NotFound:
		got = status.Convert(err).Message() + "\n"
	}
	md := metadata.Join(header, trailer)
	one := func(name string) string { return strings.Join(md.Get(name), ",") }
	if got != fmt.Sprintln(1, id, timed) || one("x-request-id") != id || one("access-control-allow-origin") != origin || cmp.Or(one("late"), id) != id {
		return fmt.Errorf("%s from %q got %q and %v: %w", id, origin, got, md, err)
	}
	return nil
}
