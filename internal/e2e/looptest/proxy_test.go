package looptest_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/looptest/proxy"
	"github.com/loopgen/loopgen/runtime/looptest"
)

type proxyNetwork = *looptest.Network[*proxy.Server]

// withProxy runs test with a client of the stream, and then with one of the UDP listener.
func withProxy(t *testing.T, test func(t *testing.T, n proxyNetwork, c *looptest.Peer, ordered bool)) {
	for _, name := range []string{"stream", "datagrams"} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := looptest.Start(t, proxy.New, proxy.Config{})
				addr := n.Server.DatagramsAddr()
				if name == "stream" {
					addr = n.Server.StreamAddr()
				}
				test(t, n, n.DialTo(addr), name == "stream")
			})
		})
	}
}

func TestAScriptedUpstream(t *testing.T) {
	withProxy(t, func(_ *testing.T, n proxyNetwork, c *looptest.Peer, _ bool) {
		c.Send("ask a\nask b\n")
		db := n.Accept(proxy.Upstream)
		db.Expect("a\nb\n")
		db.Send("1\n")
		c.Expect("1\n")
		db.Trickle("2\n")
		c.Expect("2\n")

		c.Send("ask c\n")
		db.Expect("c\n")
		n.Advance(2*time.Second - 1)
		c.Expect("")
		n.Advance(1)
		c.Expect("timeout\n")

		n.Advance(2 * time.Minute)
		c.Send("ask d\n")
		n.Accept(proxy.Upstream).Reset()
		c.Expect("failed\n")

		n.Advance(2 * time.Minute)
		c.Send("ask e\n")
		n.Refuse(proxy.Upstream)
		c.Expect("failed\n")
	})
}

func TestAReplysMessageIsPoisoned(t *testing.T) {
	withProxy(t, func(_ *testing.T, n proxyNetwork, c *looptest.Peer, ordered bool) {
		c.Send("hold ab\nkept\n")
		n.Advance(5 * time.Second)
		if ordered {
			c.Expect("timeout\n\xdb\xdb\n")
		} else {
			c.Expect("\xdb\xdb\ntimeout\n")
		}
	})
}

func TestAPoolsReplyIsPoisoned(t *testing.T) {
	withProxy(t, func(_ *testing.T, n proxyNetwork, c *looptest.Peer, _ bool) {
		c.Send("keep a\n")
		n.Accept(proxy.Upstream).Send("xyz\n")
		c.Send("kept\n")
		c.Expect("xyz\n\xdb\xdb\xdb\n")
	})
}

func TestBlockingRoutesKeepTheirMemory(t *testing.T) {
	withProxy(t, func(_ *testing.T, n proxyNetwork, c *looptest.Peer, _ bool) {
		c.Send("slow a\n")
		n.Advance(time.Millisecond)
		c.Send("slow b\n")
		n.Advance(time.Millisecond)
		c.Send("do c\n")
		n.Accept(proxy.Upstream).Send("owned\n")
		n.Advance(time.Second)
		c.Expect("a\nb\nowned\n")
	})
}

func TestALateReplyReachesNobodyElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := looptest.Start(t, proxy.New, proxy.Config{})
		gone, next := n.Dial(), n.Dial()
		gone.Send("ask a\n")
		gone.Reset()
		next.Send("ask b\n")
		next.CloseWrite()
		n.Shutdown()
		n.Accept(proxy.Upstream).Send("1\n2\n")
		next.Expect("2\n")
		next.ExpectEOF()
	})
}
