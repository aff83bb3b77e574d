package starttls_test

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/starttls/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func TestUpgrade(t *testing.T) {
	s := start(t, Script{})
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		config := trusting()
		config.MaxVersion, config.NextProtos = version, []string{"mail"}
		c := secure(t, ask(t, s.MailAddr()), config)
		s.expect(switched, "open: tls=true alpn=mail")

		c.Send("STARTTLS\n")
		c.Expect("loop: the upgrade has tls, and the connection has TLS already\n")
		c.Send("RAW\nstill secure")
		c.Expect("still secure")
		s.expect("message: STARTTLS", "message: RAW", "close: loop: switched")
	}
}

func TestHelloBehindTheRequest(t *testing.T) {
	for name, test := range map[string]struct {
		start  func(Conn, func() error) error
		answer string
	}{
		"no answer": {func(_ Conn, upgrade func() error) error { return upgrade() }, ""},
		"an answer": {nil, "go ahead\n"},
		"a backlog": {writeBacklog, backlog + "\n"},
		"an Await": {func(c Conn, upgrade func() error) error {
			then := func(c Conn, _ error) error { return c.Write([]byte("awaited")) }
			return errors.Join(upgrade(), c.Await(func(context.Context) error { return nil }, then))
		}, "awaited\n"},
		"a Pause": {func(c Conn, upgrade func() error) error { c.Pause(); return upgrade() }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, Script{Start: test.start})
			c := secure(t, &hasty{testkit.Dial(t, s.MailAddr()), t, "STARTTLS\n", test.answer}, trusting())
			c.Send("ping\n")
			c.Expect("ping\n")
			s.expect(switched, opened, "message: ping")
		})
	}
}

func TestInjection(t *testing.T) {
	for name, test := range map[string]struct{ read, unread, want string }{
		"in the buffer":         {"DELETE all\n", "", plainText},
		"in the kernel":         {"", "DELETE all\n", plainText},
		"in both":               {"DE", "LETE all\n", plainText},
		"more than a handshake": {strings.Repeat("DELETE all\n", 2000), "", "more than 16 KiB was sent behind the request"},
	} {
		t.Run(name, func(t *testing.T) {
			slowly := func(c Conn, upgrade func() error) error {
				c.Pause()
				c.After(time.Second, func(c Conn) error { return errors.Join(c.Write([]byte("go ahead")), upgrade()) })
				return nil
			}
			simulate(t, Script{Start: slowly}, func(t *testing.T, s *server, n *network) {
				c := n.Dial()
				c.Send("STARTTLS\n" + test.read)
				c.Send(test.unread)
				if c.Unread() != len(test.unread) {
					t.Fatalf("%d bytes are in the kernel", c.Unread())
				}
				n.Advance(time.Second)
				c.Expect("go ahead\n")
				c.ExpectEOF()
				s.expect(switched, test.want)
				s.log.Await(t, test.want)
				c.Close()
				if closed := s.Stats().Listeners["mail"].Closed; closed.Handshake != 1 {
					t.Errorf("the closes are %+v", closed)
				}
			})
		})
	}
}

// It is shorter than a record's header, so only the ClientHello shows it up.
func TestShortInjection(t *testing.T) {
	s := start(t, Script{})
	c := testkit.Dial(t, s.MailAddr())
	c.Send("STARTTLS\nX\n")
	c.Expect("go ahead\n")
	if tls.Client(c, trusting()).Handshake() == nil {
		t.Error("the handshake succeeded")
	}
	s.expect(switched, plainText)
}

func TestOwedAnswersArePlain(t *testing.T) {
	var owed loop.Reply[[]byte]
	simulate(t, Script{Reply: func(r loop.Reply[[]byte]) { owed = r }}, func(t *testing.T, s *server, n *network) {
		c := n.DialTo(s.LaterAddr())
		c.Send("slow\nSTARTTLS\n")
		c.Expect("")
		s.quiet()
		s.on(func(loop.Loop) { _ = owed.Send([]byte("late")) })
		c.Expect("late\ngo ahead\n")
		secure(t, c.Conn(), trusting())
		s.expect(switched, opened)
	})
}

func TestBacklogOutlivesTheHandshake(t *testing.T) {
	for name, test := range map[string]struct {
		end  func(*network, *looptest.Peer)
		want string
	}{
		"plain text": {func(_ *network, c *looptest.Peer) { c.Send("DELETE all\n") }, plainText},
		"a FIN":      {func(_ *network, c *looptest.Peer) { c.CloseWrite() }, "close: unexpected EOF"},
		"a shutdown": {func(n *network, _ *looptest.Peer) { n.Shutdown() }, "close: loop: the server is shutting down"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, Script{Start: writeBacklog}, func(t *testing.T, s *server, n *network) {
				c := n.Dial()
				c.Stall()
				c.Send("STARTTLS\n")
				test.end(n, c)
				c.Unstall()
				if got := c.Output(); got != backlog+"\n" {
					t.Errorf("got %d bytes of %d", len(got), len(backlog)+1)
				}
				c.ExpectEOF()
				s.expect(switched, test.want)
			})
		})
	}
}

func TestTimeout(t *testing.T) {
	simulate(t, Script{}, func(t *testing.T, s *server, n *network) {
		c := n.Dial()
		c.Send("STARTTLS\n")
		s.expect(switched)
		n.Advance(9 * time.Second) // past read_idle
		s.quiet()
		n.Advance(time.Second)
		s.expect(timedOut)
		if !c.Aborted() {
			t.Error("there was no reset")
		}
	})
}

func TestTimeoutWaitsOnlyForAReader(t *testing.T) {
	simulate(t, Script{Start: writeBacklog}, func(t *testing.T, s *server, n *network) {
		reader, stalled := n.Dial(), n.Dial()
		for _, c := range []*looptest.Peer{reader, stalled} {
			c.Stall()
			c.Send("STARTTLS\n")
			s.expect(switched)
		}
		n.Advance(9 * time.Second)
		reader.Unstall()
		reader.Output()
		n.Advance(9 * time.Second)
		s.expect(timedOut)
		secure(t, reader.Conn(), trusting())
		s.expect(opened)
	})
}

func TestIdleTimeStartsAtTheOpen(t *testing.T) {
	simulate(t, Script{}, func(t *testing.T, s *server, n *network) {
		c := n.Dial()
		c.Send("STARTTLS\n")
		c.Expect("go ahead\n")
		n.Advance(9 * time.Second)
		secure(t, c.Conn(), trusting())
		s.expect(switched, opened)
		n.Advance(3 * time.Second)
		s.quiet()
		n.Advance(time.Second)
		s.expect("close: loop: idle timeout")
	})
}

func TestEndsAroundTheSwitch(t *testing.T) {
	for name, test := range map[string]struct {
		start func(Conn, func() error) error
		want  []string
	}{
		"CloseWrite before": {
			func(c Conn, upgrade func() error) error { _ = c.CloseWrite(); return upgrade() },
			[]string{"plain: " + loop.ErrClosed.Error()},
		},
		"CloseWrite after": {
			func(c Conn, upgrade func() error) error { return errors.Join(upgrade(), c.CloseWrite()) },
			[]string{switched, "close: loop: TLS cannot begin after CloseWrite"},
		},
		"Close after": {
			func(c Conn, upgrade func() error) error { defer c.Close(io.ErrNoProgress); return upgrade() },
			[]string{"plain: " + io.ErrNoProgress.Error(), "close: " + io.ErrNoProgress.Error()},
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, Script{Start: test.start}, func(_ *testing.T, s *server, n *network) {
				n.Dial().Send("STARTTLS\n")
				s.expect(test.want...)
				s.quiet()
			})
		})
	}
}

func TestEndsBeforeTheHandOver(t *testing.T) {
	for name, test := range map[string]struct {
		end  func(*network, *looptest.Peer)
		want string
	}{
		"a FIN":      {func(_ *network, c *looptest.Peer) { c.CloseWrite() }, "close: unexpected EOF"},
		"a shutdown": {func(n *network, _ *looptest.Peer) { n.Shutdown() }, "close: loop: the server is shutting down"},
	} {
		t.Run(name, func(t *testing.T) {
			var owed loop.Reply[[]byte]
			simulate(t, Script{Reply: func(r loop.Reply[[]byte]) { owed = r }}, func(_ *testing.T, s *server, n *network) {
				c := n.DialTo(s.LaterAddr())
				c.Send("slow\nSTARTTLS\n")
				test.end(n, c)
				s.on(func(loop.Loop) { _ = owed.Send([]byte("late")) })
				c.Expect("late\ngo ahead\n")
				c.ExpectEOF()
				s.expect(switched, test.want)
			})
		})
	}
}

func TestBacklogCountsAgainstTheBudget(t *testing.T) {
	limited := func(c Conn, upgrade func() error) error {
		gen.ScopeOf(c).Transport().Site.Budget.Limit = 4 << 20 // max_buffered: 4MiB
		for range 48 {
			_ = c.Write(make([]byte, 64<<10))
		}
		return upgrade()
	}
	simulate(t, Script{Start: limited}, func(t *testing.T, s *server, n *network) {
		c := n.Dial()
		c.Stall()
		c.Send("STARTTLS\n")
		s.expect(switched)
		if used := s.Stats().Memory.Used; used < 3<<20 {
			t.Errorf("%d bytes are counted during the handshake", used)
		}
		c.Unstall()
		c.Output()
		secure(t, c.Conn(), trusting())
		s.expect(opened)
		if used := s.Stats().Memory.Used; used > 64<<10 {
			t.Errorf("%d bytes are counted after it", used)
		}
	})
}

func TestMaxHandshakes(t *testing.T) {
	simulate(t, Script{}, func(_ *testing.T, s *server, n *network) {
		for range 3 {
			n.Dial().Send("STARTTLS\n\x16")
			s.expect(switched)
		}
		s.expect("close: looptls: max_handshakes is reached")
		s.quiet()
	})
}

func TestClientCertificateBehindAProxy(t *testing.T) {
	s := start(t, Script{})
	connect := func() *hasty {
		return &hasty{testkit.Dial(t, s.MutualAddr()), t, "PROXY TCP4 192.0.2.7 192.0.2.1 4000 25\r\nSTARTTLS\n", "go ahead\n"}
	}
	config := trusting()
	if _, err := tls.Client(connect(), config).Read(make([]byte, 1)); err == nil {
		t.Error("a client with no certificate was greeted")
	}
	s.expect(switched, "close: tls: client didn't provide a certificate")

	config.Certificates = authority.Issue("client").Certificates()
	c := secure(t, connect(), config)
	s.expect(switched, "peers=1")
	c.Send("WHO\n")
	c.Expect("192.0.2.7:4000\n")
}

func nameOf(t *testing.T, c *looptest.Peer) string {
	t.Helper()
	c.Send("STARTTLS\n")
	c.Expect("go ahead\n")
	client := tls.Client(c.Conn(), trusting())
	testkit.Must(t, client.Handshake())
	return client.ConnectionState().PeerCertificates[0].Subject.CommonName
}

func TestReloadAndOverride(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, config := configure(t, Script{})
		config.LaterSecureTLS = &tls.Config{Certificates: authority.Issue("given").Certificates()}
		n := looptest.Start(t, fixture.New, config)
		renewed := authority.Issue("renewed")
		testkit.WriteFile(t, "cert.pem", renewed.Cert)
		testkit.WriteFile(t, "key.pem", renewed.Key)
		n.Advance(time.Second)
		if got := nameOf(t, n.Dial()) + " " + nameOf(t, n.DialTo(n.Server.LaterAddr())); got != "renewed given" {
			t.Errorf("the certificates are %q", got)
		}
		s.log.Await(t, "listener=mail upgrade=secure")
	})
}

func TestBadFilesStopTheStart(t *testing.T) {
	for file, want := range map[string]string{"key.pem": "listener mail: upgrade secure: tls: key.pem", "ca.pem": "client relay: upgrade secure: tls: ca.pem"} {
		_, config := configure(t, Script{})
		testkit.WriteFile(t, file, nil)
		s, err := fixture.New(config)
		testkit.Must(t, err)
		if err := s.Start(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}

func TestOnlyTLSLinksTLS(t *testing.T) {
	deps := testkit.Go(t, testkit.Root(t), "list", "-deps", "./runtime/gen/upgrade", "./runtime/gen/client")
	if strings.Contains(deps, "crypto/tls") || strings.Contains(deps, "internal/secure") {
		t.Error("an upgrade with no tls links it")
	}
}
