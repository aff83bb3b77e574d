package replies

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"runtime"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

func serve(t *testing.T) (*Server, *Desk) {
	t.Helper()
	testkit.NoLeaks(t)
	desk := new(Desk)
	s, err := New(Config{Threads: 2, Logger: testkit.NewLog(t).Logger(), Desk: desk, SecureTLS: serverTLS})
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s, desk
}

func await[T any](t *testing.T, shelf *Shelf[T], name string) (item T) {
	t.Helper()
	testkit.Eventually(t, name+" reaches its handler", func() (ok bool) {
		item, ok = shelf.Get(name)
		return ok
	})
	return item
}

func TestADepartureIsSeenBehindUnreadInput(t *testing.T) {
	s, desk := serve(t)
	plain, err := net.Dial("tcp", s.WebAddr().String())
	testkit.Must(t, err)
	secure, err := tls.Dial("tcp", s.SecureAddr().String(), clientTLS)
	testkit.Must(t, err)
	for name, c := range map[string]*testkit.Client{"plain": testkit.NewClient(t, plain), "secure": testkit.NewClient(t, secure)} {
		c.Send(map[string]string{"plain": get("/block/plain"), "secure": "block secure\n"}[name])
		work := await(t, &desk.Work, name)
		c.Send("more")
		testkit.Must(t, c.Close())
		testkit.Receive(t, "the end of the context", work.Context.Done())
		equal(t, "its error", work.Context.Err(), context.Canceled)
		work.Result <- nil
	}
}

// The loop reads into one block, which the later messages would overwrite.
func TestOverlappingWorkKeepsItsMessage(t *testing.T) {
	s, desk := serve(t)
	for _, addr := range []net.Addr{s.NumberedAddr(), s.DatagramAddr()} {
		wire, err := net.Dial(addr.Network(), addr.String())
		testkit.Must(t, err)
		c := testkit.NewClient(t, wire)
		var works []Work
		for i := range 4 {
			name := fmt.Sprint(addr.Network(), i)
			c.Send("block " + name + "\n")
			works = append(works, await(t, &desk.Work, name))
		}
		for i, work := range works {
			work.Result <- nil
			if got, want := c.Line(), fmt.Sprint(addr.Network(), i); !strings.Contains(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestAllocations(t *testing.T) {
	s, _ := serve(t)
	const batch, batches = 200, 100
	for _, c := range []struct {
		addr net.Addr
		verb string
		most float64
	}{
		{s.SingleAddr(), "now", 0},
		{s.OrderedAddr(), "now", 0},
		{s.SingleAddr(), "quick", 4}, // the job, its method, its place in the queue and its task: no context
	} {
		client := testkit.Dial(t, c.addr)
		requests, answers := strings.Repeat(c.verb+" a\n", batch), strings.Repeat("a\n", batch)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range batches {
			client.Send(requests)
			client.Expect(answers)
		}
		runtime.ReadMemStats(&after)
		if n := float64(after.Mallocs-before.Mallocs) / (batch * batches); n > c.most+0.2 { // the client's own
			t.Errorf("%s: %.2f allocations for a request, want %v", c.verb, n, c.most)
		}
	}
}

func TestInputThatIsCutShortUnderTLSFailsInItsTurn(t *testing.T) {
	s, desk := serve(t)
	failed := make(chan struct{})
	desk.OnFailure = func(c conn, _ error) error {
		defer close(failed)
		return c.Write([]byte("undecodable"))
	}
	secure, err := tls.Dial("tcp", s.SecureAddr().String(), clientTLS)
	testkit.Must(t, err)
	c := testkit.NewClient(t, secure)
	c.Send("later a\nnow")
	r := await(t, &desk.Replies, "a")
	testkit.Must(t, secure.NetConn().(*net.TCPConn).CloseWrite()) // with no close_notify
	testkit.Receive(t, "the error", failed)
	testkit.Must(t, r.Ref().Send([]byte("a")))
	c.Expect("a\nundecodable\n")
}
