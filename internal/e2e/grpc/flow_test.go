package grpc_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	testpb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/loopgen/loopgen/internal/e2e/grpc/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

func TestAServiceThatDoesNotReceiveStopsItsClient(t *testing.T) {
	for _, size := range []int{100, 900_000} {
		synctest.Test(t, func(t *testing.T) {
			total := 9_000_000 / max(size, 1000)
			release := make(chan struct{})
			n := simulate(t, fixture.Config{Hooks: &hooks{Unary: echo, Duplex: func(s duplex) error {
				<-release
				for count := 0; ; count++ {
					if _, err := s.Recv(); err != nil {
						return fmt.Errorf("%d, then %w", count, err)
					}
				}
			}}})
			s := open(t, n.plain)
			var sent atomic.Int64
			go func() {
				for range total {
					_ = s.Send(&ask{Payload: payload(size)}) // whose failure is told by RecvMsg
					sent.Add(1)
				}
				_ = s.CloseSend()
			}()
			n.Advance(time.Hour)
			if used := n.Server.Stats().Memory.Used; sent.Load() > int64(total/2) || used > 600_000 {
				t.Errorf("%d of %d messages were sent, and %d bytes are held", sent.Load(), total, used)
			}
			_, err := n.plain.UnaryCall(t.Context(), new(request))
			testkit.Must(t, err)
			close(release)
			_, err = drain(s)
			expectStatus(t, err, codes.Unknown, fmt.Sprint(total, ", then EOF"))
		})
	}
}

func TestAClientThatDoesNotReadStopsItsService(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const total = 5000
		var sent atomic.Int64
		n := simulate(t, fixture.Config{Hooks: &hooks{Output: func(_ *ask, s output) (err error) {
			for ; err == nil && sent.Load() < total; sent.Add(1) {
				err = s.Send(&tell{Payload: payload(1000)})
			}
			return err
		}}})
		s, err := n.plain.StreamingOutputCall(t.Context(), new(ask))
		testkit.Must(t, err)
		n.Advance(time.Hour)
		if used := n.Server.Stats().Memory.Used; sent.Load() > 300 || used == 0 {
			t.Errorf("%d messages were sent, and %d bytes are counted", sent.Load(), used)
		}
		if count, err := drain(s); count != total || err != nil {
			t.Errorf("got %d messages and %v", count, err)
		}
	})
}

func TestMessagesAreHeldToTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const noMemory = "the server has no memory to spare for the call"
		release := make(chan struct{})
		n := simulate(t, fixture.Config{
			LookupEnv: variables("MAX_BUFFERED", "16MiB", "MAX_MESSAGE", "8MiB"),
			Hooks: &hooks{Unary: echo, Output: func(_ *ask, s output) error {
				<-release
				return s.Send(&tell{Payload: payload(4_000_000)})
			}},
		})
		var streams []grpc.ClientStream
		for range 12 {
			s, err := n.plain.StreamingOutputCall(t.Context(), new(ask))
			testkit.Must(t, err)
			streams = append(streams, s)
		}
		close(release)
		n.Advance(time.Second)
		if memory := n.Server.Stats().Memory; memory.Used > memory.Limit+5_000_000 {
			t.Errorf("the memory is %+v", memory)
		}
		refused := 0
		for _, s := range streams {
			if _, err := drain(s); status.Convert(err).Message() == noMemory && status.Code(err) == codes.ResourceExhausted {
				refused++
			}
		}
		if refused == 0 || refused == len(streams) {
			t.Errorf("%d calls were refused", refused)
		}
		_, err := n.plain.UnaryCall(t.Context(), &request{Payload: payload(3 << 20)}, grpc.UseCompressor("gzip"))
		testkit.Must(t, err)
		synctest.Wait()
		if used := n.Server.Stats().Memory.Used; used > 128<<10 {
			t.Errorf("%d bytes are still counted", used)
		}
	})
}

func TestUploadsPastTheBudgetWaitTheirTurn(t *testing.T) {
	config := func() fixture.Config {
		return fixture.Config{
			LookupEnv: variables("MAX_BUFFERED", "16MiB", "MAX_MESSAGE", "4MiB"),
			Hooks: &hooks{
				Unary:  func(context.Context, *request) (*response, error) { return new(response), nil },
				Duplex: func(s duplex) error { _, err := s.Recv(); return errors.Join(err, s.Send(new(tell))) },
			},
		}
	}
	large := &request{Payload: payload(3 << 20)}
	upload := func(t *testing.T, s *fixture.Server, streams bool, clients ...client) {
		var all sync.WaitGroup
		for i := range 20 {
			all.Go(func() {
				var err error
				if c := clients[i%len(clients)]; streams {
					err = c.conn.Invoke(t.Context(), duplexMethod, large, new(tell))
				} else {
					_, err = c.UnaryCall(t.Context(), large)
				}
				if err != nil {
					t.Errorf("streams %t: %v", streams, err)
				}
			})
		}
		all.Wait()
		testkit.Eventually(t, "all is let go", func() bool { return s.Stats().Memory.Used <= 128<<10 })
	}
	for _, streams := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			n := simulate(t, config())
			upload(t, n.Server, streams, n.plain)
		})
		s := start(t, config())
		upload(t, s, streams, dial(t, s.PlainAddr()), dial(t, s.PlainAddr()), dial(t, s.PlainAddr()))
	}
}

func TestMessagesMayBeLargerThanTheWriteBuffer(t *testing.T) {
	large := &tell{Payload: payload(33 << 20)}
	s := start(t, fixture.Config{Hooks: &hooks{Output: func(_ *ask, s output) error {
		return errors.Join(s.Send(&tell{Payload: payload(100_000)}), s.Send(large), s.Send(large))
	}}})
	stream, err := dial(t, s.PlainAddr()).StreamingOutputCall(t.Context(), new(ask), grpc.MaxCallRecvMsgSize(64<<20))
	testkit.Must(t, err)
	if count, err := drain(stream); count != 3 || err != nil {
		t.Errorf("got %d messages and %v", count, err)
	}
}

// relay receives on one goroutine and sends on another.
func relay(s duplex) error {
	received := make(chan *ask, 4)
	go func() {
		defer close(received)
		for r, err := s.Recv(); err == nil; r, err = s.Recv() {
			select {
			case received <- r:
			case <-s.Context().Done():
			}
		}
	}()
	for r := range received {
		if err := s.Send(&tell{Payload: r.GetPayload()}); err != nil {
			return err
		}
	}
	return nil
}

// Buffers pass between calls and goroutines, so each message is checked to be its own.
func TestManyCallsAtOnceKeepTheirBytes(t *testing.T) {
	s := start(t, fixture.Config{Hooks: &hooks{Unary: echo, Duplex: relay}})
	clients := []client{dial(t, s.PlainAddr()), dial(t, s.StagedAddr())}
	var all sync.WaitGroup
	for seed := range 16 {
		all.Go(func() {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			for range 10 {
				if err := converse(t.Context(), clients[seed%2], random); err != nil {
					t.Errorf("seed %d: %v", seed, err)
				}
			}
		})
	}
	all.Wait()
	testkit.Eventually(t, "all is let go", func() bool {
		stats := s.Stats()
		return stats.GRPC.Running == 0 && stats.Blocking.Running == 0 && stats.Memory.Used <= 128<<10
	})
}

func converse(ctx context.Context, c client, random *rand.Rand) error {
	ctx, cancel := context.WithTimeout(ctx, testkit.Patience)
	defer cancel()
	bodies := make([][]byte, 1+random.IntN(20))
	for i := range bodies {
		bodies[i] = bytes.Repeat([]byte{byte(random.Int())}, random.IntN(1<<random.IntN(19)))
	}
	option := grpc.UseCompressor([]string{"identity", "identity", "gzip"}[random.IntN(3)])
	r, err := c.UnaryCall(ctx, &request{Payload: &testpb.Payload{Body: bodies[0]}}, option)
	if err != nil || !bytes.Equal(r.GetPayload().GetBody(), bodies[0]) {
		return errors.Join(errors.New("the unary call went wrong"), err)
	}
	s, err := c.FullDuplexCall(ctx, option)
	if err != nil {
		return err
	}
	go func() {
		for _, body := range bodies {
			_ = s.Send(&ask{Payload: &testpb.Payload{Body: body}}) // whose failure is told by Recv
		}
		_ = s.CloseSend()
	}()
	for i, body := range bodies {
		if r, err := s.Recv(); err != nil || !bytes.Equal(r.GetPayload().GetBody(), body) {
			return errors.Join(fmt.Errorf("message %d went wrong", i), err)
		}
		if random.IntN(30) == 0 { // and so cancel
			return nil
		}
	}
	if _, err := s.Recv(); !errors.Is(err, io.EOF) {
		return errors.Join(errors.New("the stream did not end"), err)
	}
	return nil
}

func TestTheSummaryOfAShutdownHasWhatStreamsHadYetToSend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := simulate(t, fixture.Config{Hooks: &hooks{Output: func(_ *ask, s output) error {
			return s.Send(&tell{Payload: payload(1_000_000)})
		}}})
		for range 2 {
			_, err := n.plain.StreamingOutputCall(t.Context(), new(ask))
			testkit.Must(t, err)
		}
		want := 2 * (5 + proto.Size(&tell{Payload: payload(1_000_000)}) - 64<<10)
		if err := n.Wait(); !strings.Contains(fmt.Sprint(err), fmt.Sprint(want, " bytes of output unsent")) {
			t.Errorf("got %v, want %d bytes", err, want)
		}
	})
}
