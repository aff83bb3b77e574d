package looptest_test

import (
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/looptest/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

type network = *looptest.Network[*fixture.Server]

func start(t testing.TB) network { return looptest.Start(t, fixture.New, fixture.Config{}) }

func withRelay(t *testing.T, test func(*testing.T, network)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, start(t)) })
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestStreams(t *testing.T) {
	withRelay(t, func(t *testing.T, n network) {
		for _, addr := range []net.Addr{n.Server.SharedAddr(), n.Server.SharedAddr(), n.Server.LocalAddr()} {
			c := n.DialTo(addr)
			c.Send("one\ntw")
			c.Expect("one\n")
			c.Trickle("o\nthree\n")
			equal(t, c.Closed(), false)
			c.CloseWrite()
			c.Expect("two\nthree\n")
			c.ExpectEOF()
			equal(t, c.Aborted(), false)
		}
		c := n.DialFrom("203.0.113.7:4000", n.Server.SharedAddr())
		c.Send("who\n")
		c.Expect("203.0.113.7:4000 to " + n.Server.SharedAddr().String() + "\n")
		c.Send("abort\n")
		c.Send("lost\n")
		c.Expect("")
		equal(t, c.Closed() && c.Aborted(), true)
	})
}

func TestDatagrams(t *testing.T) {
	withRelay(t, func(t *testing.T, n network) {
		a, b := n.DialTo(n.Server.DatagramsAddr()), n.DialFrom("192.0.2.9:9", n.Server.DatagramsAddr())
		a.Send("one\ntwo\n")
		b.Send("who\n")
		if got := a.Datagrams(); !slices.Equal(got, []string{"one\n", "two\n"}) {
			t.Errorf("got %q", got)
		}
		b.Expect("192.0.2.9:9 to 127.0.0.1:53\n")
		c := n.DialFrom("192.0.2.9:9", &net.UDPAddr{IP: net.IPv4(203, 0, 113, 5), Port: 53})
		c.Send("who\n")
		c.Expect("192.0.2.9:9 to 203.0.113.5:53\n")
		b.Expect("")
	})
}

func TestStalledPeerHoldsTheServerAndLosesNothing(t *testing.T) {
	withRelay(t, func(t *testing.T, n network) {
		c, lines := n.DialTo(n.Server.SharedAddr()), strings.Repeat("0123456789abcde\n", 1<<16)
		c.Stall()
		c.Send(lines)
		c.Expect("")
		equal(t, c.Unread(), len(lines)-128<<10) // the second read passes the high watermark
		c.Unstall()
		c.Expect(lines)
	})
}

func TestUpstream(t *testing.T) {
	withRelay(t, func(_ *testing.T, n network) {
		for _, addr := range []string{"db.internal:5432", "unix:///run/db.sock", "udp://10.0.0.1:8125"} {
			c := n.Dial()
			c.Send(addr + "\nearly\n")
			up := n.Accept(addr)
			up.Expect("early\n")
			up.Send("reply\n")
			c.Expect("reply\n")
		}
		c := n.Dial()
		c.Send(n.Server.SharedAddr().String() + "\nto itself\n")
		c.Expect("to itself\n")
	})
}

func TestUpstreamFails(t *testing.T) {
	withRelay(t, func(_ *testing.T, n network) {
		dial := func() *looptest.Peer {
			c := n.Dial()
			c.Send("10.0.0.1:1\n")
			return c
		}
		c := dial()
		n.Advance(3*time.Second - 1)
		c.Expect("")
		n.Advance(1)
		c.Expect("dial tcp 10.0.0.1:1: context deadline exceeded\n")

		c = dial()
		n.Refuse("10.0.0.1:1")
		c.Expect("dial tcp 10.0.0.1:1: connect: connection refused\n")

		c = dial()
		n.Accept("10.0.0.1:1").Reset()
		c.Expect("read: connection reset by peer\n")
		c.ExpectEOF()

		dial() // and one is left in progress
	})
}

func TestShutdown(t *testing.T) {
	withRelay(t, func(t *testing.T, n network) {
		polite, stubborn, began := n.DialTo(n.Server.SharedAddr()), n.Dial(), time.Now()
		n.Shutdown()
		polite.ExpectEOF()
		stubborn.Expect("staying\n")
		equal(t, n.Stopped(), false)
		equal(t, errors.Is(n.Wait(), loop.ErrShutdownTimeout), true)
		equal(t, time.Since(began), 15*time.Second)
		equal(t, stubborn.Aborted(), true)
	})
}

func TestPeerAsNetConn(t *testing.T) {
	withRelay(t, func(t *testing.T, n network) {
		conn := n.DialTo(n.Server.SharedAddr()).Conn()
		c := testkit.NewClient(t, conn)
		c.Send("one\n")
		equal(t, c.Line(), "one")

		testkit.Must(t, conn.SetReadDeadline(time.Now().Add(time.Second)))
		_, err := conn.Read(make([]byte, 1))
		equal(t, errors.Is(err, os.ErrDeadlineExceeded) && os.IsTimeout(err), true)
		testkit.Must(t, conn.SetDeadline(time.Time{}))

		c.Send("two\n")
		c.CloseWrite()
		equal(t, c.Rest(), "two\n")

		conn = n.Dial().Conn()
		time.AfterFunc(time.Second, func() { _ = conn.Close() })
		_, err = io.ReadAll(conn)
		equal(t, errors.Is(err, net.ErrClosed), true)
	})
}

// A later read must not land on the poison, where it could pass for what was kept.
func TestKeptMemoryFails(t *testing.T) {
	for name, send := range map[string]func(*looptest.Peer, string){"whole": (*looptest.Peer).Send, "split": (*looptest.Peer).Trickle} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				testkit.MustFail(t, `got: "\xdb\xdb\xdb\xdb\n"`+"\nwant: \"keep\\n\"\n0xDB is what borrowed memory", func(t testing.TB) {
					n := start(t)
					c := n.DialTo(n.Server.SharedAddr())
					send(c, "keep\n")
					c.Expect("keep\n")
					send(c, "kept\n")
					c.Expect("keep\n")
				})
			})
		})
	}
}

func TestMisuse(t *testing.T) {
	testkit.MustFail(t, "wrap the test in synctest.Test", func(t testing.TB) { start(t) })
	for want, test := range map[string]func(testing.TB){
		"cannot build the server: listener front": func(t testing.TB) { looptest.Start(t, fixture.New, fixture.Config{FrontAddr: "sctp://x"}) },
		"address already in use": func(t testing.TB) {
			looptest.Start(t, fixture.New, fixture.Config{FrontAddr: ":1", SharedAddr: ":2", LocalAddr: ":1"})
		},
		"nothing listens on tcp://:81": func(t testing.TB) { start(t).DialTo(&net.TCPAddr{Port: 81}) },
		"but the connection is open":   func(t testing.TB) { start(t).Dial().ExpectEOF() },
		`not dialing "b:1"; its unanswered dials are ["a:1"]`: func(t testing.TB) {
			n := start(t)
			n.Dial().Send("a:1\n")
			n.Accept("b:1")
		},
		"Send after the test's own Close": func(t testing.TB) {
			c := start(t).Dial()
			c.Close()
			c.Send("x")
		},
		`aX\n" (from byte 800 of 1002)`: func(t testing.TB) {
			n, long := start(t), strings.Repeat("a", 1000)
			c := n.DialTo(n.Server.SharedAddr())
			c.Send(long + "X\n")
			c.Expect(long + "Y\n")
		},
	} {
		synctest.Test(t, func(t *testing.T) { testkit.MustFail(t, want, test) })
	}
}
