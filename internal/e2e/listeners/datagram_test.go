package listeners

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/listeners/datagram"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/kerneltest"
)

func startDatagram(t *testing.T) (*datagram.Server, *testkit.Log) {
	log := testkit.NewLog(t)
	return start(t, datagram.New, datagram.Config{Logger: log.Logger()}), log
}

// expectDatagrams reads one datagram for each of want.
func expectDatagrams(t *testing.T, c *testkit.Client, want ...string) {
	t.Helper()
	space := make([]byte, 1<<16)
	for _, w := range want {
		n, err := c.Conn.Read(space)
		if err != nil || string(space[:n]) != w {
			t.Fatalf("got %.40q (%d bytes, error %v), want %.40q (%d bytes)", space[:n], n, err, w, len(w))
		}
	}
}

func TestDatagramHoldsManyMessages(t *testing.T) {
	s, _ := startDatagram(t)
	c := testkit.Dial(t, s.LinesAddr())
	c.Send("a\nb\n\nc\n")
	expectDatagrams(t, c, "a\n", "b\n", "\n", "c\n")
}

func TestErrorsNeverCloseTheSocket(t *testing.T) {
	for name, c := range map[string]struct {
		send, logged string
		replies      []string
	}{
		"handler error":   {"a\nfail\nb\n", "failed on request", []string{"a\n", "b\n"}},
		"oversized reply": {"a\nhuge\nb\n", "message too long", []string{"a\n", "b\n"}},
		"close":           {"a\nclose\nb\n", "", []string{"a\n", "b\n"}},
		"cut short":       {"a\nb", "unexpected EOF", []string{"a\n"}},
		// After these two, nobody knows where the next message begins.
		"decode error": {"a\n" + strings.Repeat("x", 101) + "\nb\n", "too long", []string{"a\n"}},
		"panic":        {"a\npanic\nb\n", "handler panicked", []string{"a\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, log := startDatagram(t)
			client := testkit.Dial(t, s.LinesAddr())
			client.Send(c.send)
			client.Send("next\n")
			expectDatagrams(t, client, append(c.replies, "next\n")...)
			log.Await(t, c.logged)
		})
	}
}

func TestLargeAndEmptyDatagrams(t *testing.T) {
	s, _ := startDatagram(t)
	c := testkit.Dial(t, s.RawAddr())
	conn := c.Conn.(*net.UDPConn)
	testkit.Must(t, errors.Join(conn.SetReadBuffer(1<<18), conn.SetWriteBuffer(1<<18)))
	for _, size := range []int{0, 60 << 10, 0, 1, 65507} {
		text := strings.Repeat("0123456789", 7000)[:size]
		c.Send(text)
		expectDatagrams(t, c, text)
	}
}

// sendBacklog queues datagrams from several senders while the loops are
// blocked, so that batches mix them, and checks the replies.
func sendBacklog(t *testing.T, s *datagram.Server, addr net.Addr, meanwhile func()) {
	var releases []func()
	for l := range s.WorkerGroup().Loops() {
		releases = append(releases, block(t, l))
	}
	senders := []*testkit.Client{testkit.Dial(t, addr), testkit.Dial(t, addr), testkit.Dial(t, addr)}
	const rounds = 25
	for i := range rounds {
		for n, c := range senders {
			c.Send(fmt.Sprintf("%d.%d a\n%[1]d.%[2]d b\n", n, i))
		}
	}
	meanwhile()
	for _, release := range releases {
		release()
	}
	for n, c := range senders {
		var want []string
		for i := range rounds {
			want = append(want, fmt.Sprintf("%d.%d a\n", n, i), fmt.Sprintf("%d.%d b\n", n, i))
		}
		if addr != s.SlowAddr() {
			expectDatagrams(t, c, want...)
			continue
		}
		for len(want) > 0 { // they are served side by side
			got := c.Line() + "\n"
			at := slices.Index(want, got)
			if at < 0 {
				t.Fatalf("got %q, want one of %q", got, want)
			}
			want = slices.Delete(want, at, at+1)
		}
	}
}

func TestRepliesReachTheirSenders(t *testing.T) {
	for name, addr := range map[string]func(*datagram.Server) net.Addr{
		"on the loop": (*datagram.Server).LinesAddr, "off the loop": (*datagram.Server).SlowAddr,
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := startDatagram(t)
			sendBacklog(t, s, addr(s), func() {})
		})
		t.Run(name+" during a shutdown", func(t *testing.T) {
			s, log := startDatagram(t)
			sendBacklog(t, s, addr(s), func() {
				go func() { _ = s.Shutdown(context.Background()) }() // the cleanup checks the result
				log.Await(t, "shutting down")
			})
		})
	}
}

func TestDatagramsSurviveARebuild(t *testing.T) {
	s, _ := startDatagram(t)
	c := served(t, s.LinesAddr())
	testkit.Must(t, s.WorkerGroup().RebuildPollers(t.Context()))
	equal(t, "echo", ask(c, "again"), "again")
}

func TestReusePortSpreadsDatagrams(t *testing.T) {
	s, _ := startDatagram(t)
	equal(t, "sockets", len(sockets(s.SpreadAddr(), nil)), 3)
	if used := distinct(placements(t, s.SpreadAddr(), 60)); kerneltest.ReusePortBalances {
		equal(t, "loops in use", used, 3)
	}
}

func TestUDPPortInUse(t *testing.T) {
	first, _ := startDatagram(t)
	second, err := datagram.New(datagram.Config{RawAddr: first.LinesAddr().String(), Logger: quiet(t)})
	testkit.Must(t, err)
	wantError(t, second.Start(), "listener raw", first.LinesAddr().String(), "address already in use")
}
