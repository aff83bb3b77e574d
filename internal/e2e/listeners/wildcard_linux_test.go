package listeners

import (
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/listeners/datagram"
	"github.com/loopgen/loopgen/internal/e2e/listeners/handler"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/kerneltest"
)

// Only Linux has all of 127/8 on its loopback. A connected client, like dig,
// takes a reply only from the address that it asked.

func atHost(addr net.Addr, last byte) *net.UDPAddr {
	return &net.UDPAddr{IP: net.IPv4(127, 0, 0, last), Port: addr.(*net.UDPAddr).Port}
}

func eachWildcard(t *testing.T, test func(t *testing.T, network string)) {
	t.Run("IPv4", func(t *testing.T) { test(t, "udp4") })
	t.Run("dual stack", func(t *testing.T) {
		needIPv6(t)
		test(t, "udp")
	})
}

func TestWildcardRepliesFromTheAddressAsked(t *testing.T) {
	eachWildcard(t, func(t *testing.T, network string) {
		all := network + "://:0"
		s := start(t, datagram.New, datagram.Config{SpreadAddr: all, RawAddr: all, SlowAddr: all, Logger: quiet(t)})
		for _, host := range []byte{2, 1, 3} {
			c := testkit.Dial(t, atHost(s.SpreadAddr(), host))
			equal(t, "addresses", ask(c, "addresses"), handler.Describe(c.RemoteAddr(), c.LocalAddr()))
			equal(t, "through a Ref", ask(c, "later"), "later")
			served(t, atHost(s.SlowAddr(), host))
			if kerneltest.BSD() && host != 1 { // there an empty reply leaves from the system's choice
				continue
			}
			raw := testkit.Dial(t, atHost(s.RawAddr(), host))
			raw.Send("")
			expectDatagrams(t, raw, "")
		}
	})
}

// inheritUDP returns a socket on a wildcard, as a service manager would keep it.
func inheritUDP(t *testing.T, network string) (url string, addr net.Addr) {
	conn, err := net.ListenUDP(network, nil)
	testkit.Must(t, err)
	file, err := conn.File()
	testkit.Must(t, err)
	testkit.Must(t, conn.Close())
	t.Cleanup(func() { _ = file.Close() })
	return fmt.Sprint("fd://", file.Fd()), conn.LocalAddr()
}

func TestInheritedWildcardRepliesFromTheAddressAsked(t *testing.T) {
	eachWildcard(t, func(t *testing.T, network string) {
		url, addr := inheritUDP(t, network)
		early := testkit.Dial(t, atHost(addr, 2))
		early.Send("early\n")
		start(t, datagram.New, datagram.Config{SpreadAddr: url, Logger: quiet(t)})
		equal(t, "what waited", early.Line(), "early")
		served(t, atHost(addr, 3))
	})
}

// Linux names no address to answer from for a datagram that came before the
// server did, so the early one takes the path that all take on the BSDs.
func TestBroadcastIsAnsweredFromAnOwnAddress(t *testing.T) {
	eachWildcard(t, func(t *testing.T, network string) {
		url, addr := inheritUDP(t, network)
		c, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		testkit.Must(t, err)
		defer func() { _ = c.Close() }()
		testkit.Must(t, c.SetDeadline(time.Now().Add(testkit.Patience)))
		broadcast := func() {
			_, err := c.WriteTo([]byte("anyone\n"), &net.UDPAddr{IP: net.IPv4(127, 255, 255, 255), Port: addr.(*net.UDPAddr).Port})
			testkit.Must(t, err)
		}
		broadcast()
		start(t, datagram.New, datagram.Config{SpreadAddr: url, Logger: quiet(t)})
		broadcast()
		for range 2 {
			_, from, err := c.ReadFrom(make([]byte, 16))
			testkit.Must(t, err)
			equal(t, "the source", from.String(), atHost(addr, 1).String())
		}
	})
}
