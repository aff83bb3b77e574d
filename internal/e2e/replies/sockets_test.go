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

func TestAPromptAnswerAllocatesNothing(t *testing.T) {
	s, _ := serve(t)
	const count = 20000
	for _, addr := range []net.Addr{s.SingleAddr(), s.OrderedAddr()} {
		c := testkit.Dial(t, addr)
		requests, answers := strings.Repeat("now a\n", count/100), strings.Repeat("a\n", count/100)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range 100 {
			c.Send(requests)
			c.Expect(answers)
		}
		runtime.ReadMemStats(&after)
		if n := after.Mallocs - before.Mallocs; n > count/10 { // the client's own, for each batch
			t.Errorf("%d allocations for %d requests", n, count)
		}
	}
}
