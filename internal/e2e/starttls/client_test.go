package starttls_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/starttls/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func serveTLS(c net.Conn) *tls.Conn {
	return tls.Server(c, &tls.Config{Certificates: serverPair.Certificates()})
}

func (s *server) asked(n *network, addr string) *looptest.Peer {
	s.t.Helper()
	s.dial(addr)
	upstream := n.Accept(addr)
	upstream.Expect("STARTTLS\n")
	return upstream
}

func TestClientUpgrade(t *testing.T) {
	simulate(t, Script{}, func(t *testing.T, s *server, n *network) {
		upstream := s.asked(n, "localhost:25")
		upstream.Send("go ahead\n")
		s.expect(switched)
		s.quiet()
		c := testkit.NewClient(t, serveTLS(upstream.Conn()))
		c.Expect("secret\n")
		c.Send("STARTTLS\n")
		c.Expect("loop: the upgrade has tls, and the connection has TLS already\n")
		s.expect(opened)
	})
}

func TestClientUpgradeWithoutTLS(t *testing.T) {
	simulate(t, Script{}, func(_ *testing.T, s *server, n *network) {
		upstream := s.asked(n, "localhost:25")
		upstream.Send("RAW\nunread")
		upstream.Expect("unread")
	})
}

func TestClientVerifiesTheDialedName(t *testing.T) {
	simulate(t, Script{}, func(t *testing.T, s *server, n *network) {
		upstream := s.asked(n, "other.test:25")
		upstream.Send("go ahead\n")
		if serveTLS(upstream.Conn()).Handshake() == nil {
			t.Error("the handshake succeeded")
		}
		s.expect(switched, "not other.test")
	})
}

func TestInjectionAtAClient(t *testing.T) {
	for _, sends := range [][]string{{"go ahead\nwelcome\n"}, {"go ahead\n", "welcome\n"}} {
		simulate(t, Script{}, func(t *testing.T, s *server, n *network) {
			upstream := s.asked(n, "localhost:25")
			for _, text := range sends {
				upstream.Send(text)
			}
			s.expect(switched, plainText)
			s.log.Await(t, plainText)
			if strings.Contains(upstream.Output(), "secret") {
				t.Error("the new handlers wrote in plain text")
			}
		})
	}
}

func TestSwitchBeforeTheDialHasConnected(t *testing.T) {
	simulate(t, Script{}, func(t *testing.T, s *server, n *network) {
		dial := func(l loop.Loop) {
			h := s.caller()
			if err := h.Upgrade(s.RelayDialer().Dial(l, "localhost:25", h)); err != nil {
				t.Error(err)
			}
		}
		s.on(dial)
		s.quiet()
		n.Refuse("localhost:25")
		s.expect("refused", "refused")

		s.on(dial)
		upstream := testkit.NewClient(t, n.Accept("localhost:25").Conn())
		upstream.Expect("STARTTLS\n")
		testkit.NewClient(t, serveTLS(upstream)).Expect("secret\n")
		s.expect(switched, opened)
	})
}

func TestSwitchesThatCannotBe(t *testing.T) {
	var s *server
	wrongSide := func(c Conn, _ func() error) error { return c.Write(fmt.Append(nil, s.caller().Upgrade(c))) }
	simulate(t, Script{Start: wrongSide}, func(t *testing.T, started *server, n *network) {
		s = started
		c := n.Dial()
		c.Send("STARTTLS\n")
		c.Expect("loop: only a connection from Dial can switch to a client's upgrade\n")
		s.on(func(l loop.Loop) {
			h := s.caller()
			if err := h.Upgrade(s.RelayDialer().Dial(l, "udp://localhost:25", h)); err == nil || !strings.Contains(err.Error(), "UDP") {
				t.Errorf("a UDP socket's switch gave %v", err)
			}
		})
	})
}

func TestFailedHandshakesPaceTheDials(t *testing.T) {
	simulate(t, Script{}, func(t *testing.T, s *server, n *network) {
		addr, dials := s.MailAddr().String(), 0
		s.script.Start = func(c Conn, _ func() error) error {
			return errors.Join(c.Write([]byte("go ahead")), c.Write([]byte("not TLS")))
		}
		s.script.Closed = func(c Conn) {
			dials++
			if dials < 10 {
				s.RelayDialer().Dial(c.Loop(), addr, s.caller())
			}
		}
		s.dial(addr)
		n.Advance(150 * time.Millisecond)
		if dials != 4 {
			t.Errorf("%d dials have failed, want 3 at once and 1 after a pause", dials)
		}
	})
}

func TestADialInAServerThatNeverStartsIsClosed(t *testing.T) {
	s, config := configure(t, Script{})
	var err error
	s.Server, err = fixture.New(config)
	testkit.Must(t, err)
	l := s.WorkerGroup().Loop(0)
	testkit.Must(t, l.Execute(func() { s.RelayDialer().Dial(l, "127.0.0.1:1", s.caller()) }))
	testkit.Must(t, s.Shutdown(t.Context()))
	if len(s.script.Events) != 1 {
		t.Fatal("the handler got no OnClose")
	}
	s.expect("plain: loop: the server is shutting down")
}
