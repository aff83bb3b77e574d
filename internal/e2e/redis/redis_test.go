package redis

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/runtime/looptest"
)

type network = *looptest.Network[*Server]

func simulate(t *testing.T, test func(t *testing.T, n network, c *looptest.Peer)) {
	synctest.Test(t, func(t *testing.T) {
		n := looptest.Start(t, New, Config{Threads: 1})
		test(t, n, n.Dial())
	})
}

// crlf lets a test write ; for a line ending.
var crlf = strings.NewReplacer(";", "\r\n").Replace

func TestAnAnswerIsInTheVersionOfItsCommand(t *testing.T) {
	const null2, null3 = "$-1;", "_;"
	for name, test := range map[string]struct{ commands, replies, want string }{
		"up":   {"A;NULL;HELLO 3;B;NULL;", null2 + null2, null2 + null2 + "%0;" + null3 + null3},
		"down": {"HELLO 3;A;HELLO 2;B;", "%0;%0;", "%0;%0;*0;*0;"},
		"back and forth": {
			"A;HELLO 3;B;HELLO 2;C;HELLO 3;D;", strings.Repeat("#t;", 4),
			":1;%0;#t;*0;:1;%0;#t;",
		},
		"to the same":             {"A;HELLO 3;B;HELLO 3;C;", strings.Repeat(null3, 3), null2 + "%0;" + null3 + "%0;" + null3},
		"by a late answer":        {"A;LATEHELLO 3;B;", strings.Repeat(null2, 3), null2 + "%0;" + null3},
		"late, and changed since": {"LATEHELLO 3;HELLO 2;A;", null3 + null3, "%0;*0;" + null2},
		"by a reply that fails":   {"A;HELLO 3;B;BADHELLO 2;C;", strings.Repeat(null2, 3), null2 + "%0;" + null3 + "-ERR;" + null3},
	} {
		for _, wait := range []time.Duration{0, 5 * time.Second} {
			t.Run(name+" after "+wait.String(), func(t *testing.T) {
				simulate(t, func(_ *testing.T, n network, c *looptest.Peer) {
					c.Send(crlf(test.commands))
					server := n.Accept(upstream)
					n.Advance(wait)
					server.Send(crlf(test.replies))
					c.Expect(crlf(test.want))
				})
			})
		}
	}
}

func TestTheLastVersionOutlastsWhatItOvertook(t *testing.T) {
	simulate(t, func(_ *testing.T, n network, c *looptest.Peer) {
		c.Send(crlf("A;HELLO 3;"))
		n.Accept(upstream).Send(crlf("_;"))
		c.Expect(crlf("$-1;%0;"))
		for range 3 {
			c.Send(crlf("NULL;"))
			c.Expect(crlf("_;"))
			n.Advance(time.Second)
		}
	})
}

func TestAPoolSkipsPushesAndRefusesSubscribe(t *testing.T) {
	simulate(t, func(t *testing.T, n network, c *looptest.Peer) {
		c.Send(crlf("A;subscribe x y;B;"))
		server := n.Accept(upstream)
		server.Expect(crlf("*1;$1;A;*1;$1;B;"))
		server.Trickle(crlf(">1;+push;:1;>1;+push;:2;>1;+push;"))
		got := strings.Split(c.Output(), "\r\n")
		if len(got) != 4 || got[0] != ":1" || !strings.Contains(got[1], "needs a connection of its own") || got[2] != ":2" {
			t.Errorf("got %q", got)
		}
		if server.Closed() {
			t.Error("a push with no call waiting closed the connection")
		}
	})
}

func TestAPlainClientSubscribes(t *testing.T) {
	simulate(t, func(_ *testing.T, n network, c *looptest.Peer) {
		c.Send(crlf("HELLO 3;DIAL SUBSCRIBE x;"))
		server := n.Accept(upstream)
		server.Expect(crlf("*2;$9;SUBSCRIBE;$1;x;"))
		server.Send(crlf(">1;+a;>1;+b;"))
		c.Expect(crlf("%0;>1;+a;>1;+b;"))
	})
}

func TestALargeDecodedReplyAsksTheBudget(t *testing.T) {
	simulate(t, func(t *testing.T, n network, c *looptest.Peer) {
		const twiceTheBudget = "BYTES 16777216\r\n"
		first := n.Dial()
		first.Stall()
		first.Send(twiceTheBudget)
		c.Send(twiceTheBudget)
		if got := c.Output(); !strings.HasPrefix(got, "-OOM ") || !c.Closed() {
			t.Errorf("got %.40q", got)
		}
		first.Reset()
	})
}
