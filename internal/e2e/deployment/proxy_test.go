package deployment

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/deployment/handler"
	"github.com/loopgen/loopgen/internal/e2e/deployment/proxied"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/admin"
	"github.com/loopgen/loopgen/runtime/looptest"
)

const (
	headerTimeout = time.Minute

	v1    = "PROXY TCP4 203.0.113.7 192.0.2.1 56324 443\r\n"
	magic = "\r\n\r\n\x00\r\nQUIT\n"
	ends  = "\xcb\x00\x71\x07\xc0\x00\x02\x01\xdc\x04\x01\xbb"
	v2    = magic + "\x21\x11\x00\x13" + ends + "\x02\x00\x04host"
	told  = "203.0.113.7:56324 to 192.0.2.1:443"
)

var (
	longest   = magic + "\x21\x11\xff\xff" + ends + strings.Repeat("\x00", 0xffff-len(ends))
	authority = testcert.NewAuthority()
	serverTLS = &tls.Config{Certificates: authority.Issue("server").Certificates()}
)

func startProxied(t *testing.T, config proxied.Config) (*proxied.Server, *testkit.Log) {
	testkit.NoLeaks(t)
	log := testkit.NewLog(t)
	config.Logger, config.SecuredTLS = log.Logger(), serverTLS
	return start(t, proxied.New, config), log
}

func simulate(t *testing.T, config proxied.Config) *looptest.Network[*proxied.Server] {
	config.SecuredTLS = serverTLS
	return looptest.Start(t, proxied.New, config)
}

func expectRefusal(t *testing.T, c *testkit.Client) {
	t.Helper()
	if got, err := io.ReadAll(c); len(got) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %q and %v, want the connection closed", got, err)
	}
}

func expectRefusals(t *testing.T, s *proxied.Server, n int64) {
	t.Helper()
	testkit.Eventually(t, "the refusals to be counted", func() bool { return s.Stats().Listeners["plain"].Refused.Proxy == n })
}

func TestHeaderAndDataTogether(t *testing.T) {
	for _, address := range []string{"", "unix://" + socketPath(t)} {
		t.Run(address, func(t *testing.T) {
			s, _ := startProxied(t, proxied.Config{PlainAddr: address})
			for _, header := range []string{v1, v2, longest} {
				c := testkit.Dial(t, s.PlainAddr())
				c.Send(header + "PROXY TCP4 9.9.9.9 9.9.9.9 9 9\r\nswitch\naddresses\n")
				c.CloseWrite()
				equal(t, "the replies", c.Rest(), told+"\nPROXY TCP4 9.9.9.9 9.9.9.9 9 9\n"+told+"\n")
			}
		})
	}
}

func TestEverySplitOfTheHeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := simulate(t, proxied.Config{})
		for _, header := range []string{v1, v2} {
			for i := range len(header) {
				c := n.Dial()
				c.Send(header[:i])
				c.Expect("")
				c.Send(header[i:] + "hello\n")
				c.Expect(told + "\nhello\n")
			}
			c := n.Dial()
			c.Trickle(header)
			c.Expect(told + "\n")
			n.Advance(2 * headerTimeout)
			equal(t, "closed", c.Closed(), false)
		}
	})
}

// waiting returns a connection that has given the start of a header, and is one
// of its loop's channels: a later one has been served.
func waiting(t *testing.T, addr net.Addr, start string) *testkit.Client {
	c, later := testkit.Dial(t, addr), testkit.Dial(t, addr)
	c.Send(start)
	later.Send(v1)
	equal(t, "a later client", later.Line(), told)
	testkit.Must(t, later.Close())
	return c
}

func TestLateHeader(t *testing.T) {
	s, log := startProxied(t, proxied.Config{})
	for _, header := range []string{v1, v2} {
		c := waiting(t, s.PlainAddr(), header[:9])
		c.Send(header[9:])
		equal(t, "addresses", c.Line(), told)
		for range 100 {
			equal(t, "echo", ask(c, "hello"), "hello")
		}
	}
	loops := s.Stats().Loops
	boss := loops[slices.IndexFunc(loops, func(l admin.LoopStats) bool { return l.Group == "boss" })]
	equal(t, "the boss is busy with connections that it has passed on", boss.Turns.Count > 50 || strings.Contains(log.String(), "WARN"), false)
}

func TestLocalAndUnknownKeepTheRealAddresses(t *testing.T) {
	s, _ := startProxied(t, proxied.Config{})
	for _, header := range []string{"PROXY UNKNOWN\r\n", magic + "\x20\x11\x00\x0c" + ends} {
		c := testkit.Dial(t, s.PlainAddr())
		c.Send(header)
		equal(t, "addresses", c.Line(), fmt.Sprint(c.LocalAddr(), " to ", c.RemoteAddr()))
	}
}

// prefixed sends a header in the same write as the first bytes.
type prefixed struct {
	net.Conn
	header string
}

func (p *prefixed) Write(b []byte) (int, error) {
	_, err := p.Conn.Write(append([]byte(p.header), b...))
	p.header = ""
	return len(b), err
}

func TestHeaderComesBeforeTLS(t *testing.T) {
	s, log := startProxied(t, proxied.Config{})
	config := &tls.Config{RootCAs: authority.Pool, ServerName: "localhost"}
	for _, header := range []string{v1, v2, longest} {
		c := testkit.NewClient(t, tls.Client(&prefixed{testkit.Dial(t, s.SecuredAddr()), header}, config))
		equal(t, "addresses", ask(c, "addresses"), told)
	}
	equal(t, "a handshake with no header fails", tls.Client(testkit.Dial(t, s.SecuredAddr()), config).Handshake() != nil, true)
	log.Await(t, "does not begin with a PROXY header")
}

func TestAcceptorAndChooserSeeTheClient(t *testing.T) {
	s, _ := startProxied(t, proxied.Config{Hooks: handler.Hooks{Accept: func(remote net.Addr) error {
		if remote.String() == "203.0.113.7:56324" {
			return errors.New("not this one")
		}
		return nil
	}}})
	c := testkit.Dial(t, s.PlainAddr())
	c.Send(v2)
	expectRefusal(t, c)

	used := map[string]bool{}
	for host := range 16 {
		var loops [2]string
		for port := range loops {
			c := testkit.Dial(t, s.PlainAddr())
			c.Send(fmt.Sprintf("PROXY TCP4 198.51.100.%d 192.0.2.1 %d 443\r\n", host, port))
			c.Line()
			loops[port] = ask(c, "loop")
		}
		equal(t, "the loop of one client", loops[0], loops[1])
		used[loops[0]] = true
	}
	equal(t, "loops used", len(used), 4)
}

func TestOnlyTrustedPeersAreServed(t *testing.T) {
	override := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("fe80::/10")}
	for _, c := range []struct {
		from    string
		trusted []netip.Prefix
		served  bool
	}{
		{"127.0.0.1:9", nil, true},
		{"[::ffff:127.0.0.1]:9", nil, true},
		{"127.0.0.2:9", nil, false},
		{"[::1]:9", nil, false},
		{"10.1.2.3:9", override, true},
		{"[fe80::1%eth0]:9", override, true},
		{"127.0.0.1:9", override, false},
		{"127.0.0.1:9", []netip.Prefix{}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			n := simulate(t, proxied.Config{PlainTrustedProxies: c.trusted})
			peer := n.DialFrom(c.from, n.Server.PlainAddr())
			if equal(t, c.from+" is served", !peer.Closed(), c.served); c.served {
				peer.Send(v1)
				peer.Expect(told + "\n")
			}
		})
	}
	_, err := proxied.New(proxied.Config{PlainTrustedProxies: make([]netip.Prefix, 1)})
	contains(t, fmt.Sprint(err), "listener plain: trusted proxies: no peer can match")
}

func TestUnixPeersAreNotTrustedUnlessListed(t *testing.T) {
	s, log := startProxied(t, proxied.Config{SecuredAddr: "unix://" + socketPath(t)})
	expectRefusal(t, testkit.Dial(t, s.SecuredAddr()))
	log.Await(t, "not a trusted proxy")
}

func TestBadHeadersAreLoggedAndHealthChecksAreNot(t *testing.T) {
	s, log := startProxied(t, proxied.Config{})
	check := testkit.Dial(t, s.PlainAddr())
	check.CloseWrite()
	expectRefusal(t, check)
	waiting(t, s.PlainAddr(), "").Reset()
	for sent, want := range map[string]string{
		"hello\n":            "does not begin with a PROXY header",
		"PROXY TCP4 x\r\n":   "malformed PROXY line",
		v2[:len(v2)-1]:       "hung up in the PROXY header",
		magic + "\x31\x11xx": "unknown PROXY version",
	} {
		c := testkit.Dial(t, s.PlainAddr())
		c.Send(sent)
		_ = c.Conn.(*net.TCPConn).CloseWrite() // it may be reset by now
		expectRefusal(t, c)
		log.Await(t, want)
	}
	expectRefusals(t, s, 4)
	equal(t, "warnings", strings.Count(log.String(), "WARN"), 4)
}

func TestProgressEarnsNoTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := testkit.NewLog(t)
		n := simulate(t, proxied.Config{Logger: log.Logger()})
		silent, slow := n.Dial(), n.Dial()
		n.Advance(headerTimeout - 1)
		slow.Send(v1[:10])
		equal(t, "closed early", silent.Closed() || slow.Closed(), false)
		n.Advance(1)
		equal(t, "closed", silent.Closed() && slow.Closed(), true)
		equal(t, "warnings", strings.Count(log.String(), "did not come in time"), 2)
	})
}

func TestShutdownInTheHeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls []string
		n := simulate(t, proxied.Config{Hooks: handler.Hooks{
			Accept: func(net.Addr) error { calls = append(calls, "accept"); return nil },
			Close:  func() { calls = append(calls, "close") },
		}})
		prompt, stuck := n.Dial(), n.Dial()
		prompt.Send(v1[:10])
		stuck.Send(v1[:10])
		n.Shutdown()
		prompt.Send(v1[10:] + "hello\n")
		prompt.Expect(told + "\nhello\n")
		n.Advance(time.Second)
		stuck.ExpectEOF()
		prompt.ExpectEOF()
		equal(t, "stopped", n.Stopped(), true)
		equal(t, "the acceptor's calls", fmt.Sprint(calls), "[accept close]")
	})
}

func TestLoopThatStopsInTheHeaderLeaksNothing(t *testing.T) {
	s, _ := startProxied(t, proxied.Config{})
	c := waiting(t, s.PlainAddr(), v2[:20])
	s.BossGroup().Shutdown(0, 0)
	expectRefusal(t, c)
}

func TestTooManyOweTheirHeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := simulate(t, proxied.Config{})
		dial := func() *looptest.Peer { return n.DialTo(n.Server.SecuredAddr()) }
		var last *looptest.Peer
		for range 8 { // its max_connections
			last = dial()
		}
		equal(t, "the last that fits is closed", last.Closed(), false)
		equal(t, "one too many is closed", dial().Closed(), true)
		last.Close()
		equal(t, "the next is closed", dial().Closed(), false)
	})
}
