package dgram

import (
	"fmt"
	"net"
	"net/netip"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// An in6_pktinfo is the same in both directions, and is how the BSDs report IPv4
// on a dual-stack socket.
func TestReplyAddr(t *testing.T) {
	for asked, want := range map[string]netip.Addr{
		"2001:db8::1":            netip.MustParseAddr("2001:db8::1"),
		"::ffff:203.0.113.7":     netip.MustParseAddr("203.0.113.7"),
		"ff02::fb":               {},
		"::ffff:224.0.0.251":     {},
		"::ffff:255.255.255.255": {},
	} {
		control := new(controlSpace).sendFrom(netip.MustParseAddr(asked))
		if got := replyAddr(control); got != want {
			t.Errorf("asked at %s: got %v, want %v", asked, got, want)
		}
		if got := replyAddr(control[:len(control)/2]); got.IsValid() {
			t.Errorf("half a message gives %v", got)
		}
	}
}

func TestLinkLocalReplyKeepsItsInterface(t *testing.T) {
	want := netip.MustParseAddr("fe80::1").WithZone(sys.ZoneName(1))
	if got := replyAddr(new(controlSpace).sendFrom(want)); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBroadcastsOf(t *testing.T) {
	var own []net.Addr
	for _, text := range []string{"10.1.2.3/23", "10.9.0.1/31", "10.9.0.255/32", "2001:db8::1/64"} {
		ip, subnet, err := net.ParseCIDR(text)
		testkit.Must(t, err)
		own = append(own, &net.IPNet{IP: ip, Mask: subnet.Mask})
	}
	if got := fmt.Sprint(broadcastsOf(own)); got != "[0.0.0.0 255.255.255.255 10.1.3.255]" {
		t.Errorf("got %s", got)
	}
}
