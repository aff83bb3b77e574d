package memory_test

import (
	"bufio"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
)

// expectLong is Client.Expect without quoting all of a mismatch.
func expectLong(t *testing.T, in io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(in, got); err != nil || string(got) != want {
		t.Fatalf("read %d of %d bytes, beginning %.40q: error %v", n, len(want), got, err)
	}
}

func TestOneMessageOfAnySizeReachesAPeerThatReads_Slow(t *testing.T) {
	s, _ := startRoomy(t, nil)
	for _, c := range []struct {
		name       string
		dial       func(*testing.T, net.Addr) *testkit.Client
		web, redis net.Addr
	}{
		{"plain", func(t *testing.T, a net.Addr) *testkit.Client { return testkit.Dial(t, a) }, s.WebAddr(), s.RedisAddr()},
		{"TLS", dialTLS, s.SecureWebAddr(), s.SecureRedisAddr()},
	} {
		t.Run(c.name+"/JSON", func(t *testing.T) {
			peer := c.dial(t, c.web)
			peer.Send(get("/text/40000000"))
			expectResponse(t, peer, 200, `"`+filler(40e6)+`"`)
		})
		t.Run(c.name+"/RESP", func(t *testing.T) {
			peer := c.dial(t, c.redis)
			peer.Send(command("ECHO", filler(40*mib)))
			expectLong(t, peer, bulk(filler(40*mib)))
		})
		t.Run(c.name+"/WebSocket", func(t *testing.T) {
			peer := c.dial(t, c.web)
			peer.Send(handshake)
			in := bufio.NewReader(peer)
			expectResponse(t, in, 101, "")
			peer.Send(clientFrame(textFrame, strconv.Itoa(40*mib)))
			expectLong(t, in, serverFrame(binaryFrame, zeros(40*mib)))
		})
		t.Run(c.name+"/pipeline", func(t *testing.T) {
			peer := c.dial(t, c.redis)
			peer.Send(strings.Repeat(command("ECHO", filler(1000)), 50_000))
			expectLong(t, peer, strings.Repeat(bulk(filler(1000)), 50_000))
		})
	}
}
