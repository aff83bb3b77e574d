package tls_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/tls/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptls"
)

// call dials addr with the client upstream, and runs then before it connects.
func (s *server) call(addr string, hooks Hooks, then func(Conn)) watcher {
	w, watched := watch(s.t, hooks)
	s.on(func() { then(s.UpstreamDialer().Dial(s.WorkerGroup().Loop(0), addr, &fixture.Echo{Hooks: watched})) })
	return w
}

func leave(Conn) {}

// answer plays the server, with crypto/tls.
func answer(t *testing.T, conn net.Conn, version uint16) peer {
	c := tls.Server(conn, &tls.Config{
		Certificates: serverPair.Certificates(), MaxVersion: version, NextProtos: []string{"one"},
		ClientAuth: tls.VerifyClientCertIfGiven, ClientCAs: authority.Pool,
	})
	return peer{testkit.NewClient(t, c), c}
}

func TestClient(t *testing.T) {
	eachVersion(t, func(t *testing.T, config *tls.Config) {
		synctest.Test(t, func(t *testing.T) {
			s, n := simulate(t, Hooks{})
			w := s.call("localhost:443", Hooks{Open: func(c Conn) error { return c.Write([]byte("open")) }}, func(c Conn) {
				_, ok := looptls.State(c)
				equal(t, "ok before the handshake", ok, false)
				_ = c.Write([]byte("queued"))
			})
			raw := n.Accept("localhost:443")
			p := answer(t, &tap{raw.Conn(), func(b []byte) (int, error) { raw.Trickle(string(b)); return len(b), nil }}, config.MaxVersion)
			p.Expect("queuedopen")
			p.ping()
			seen := p.tls.ConnectionState()
			equal(t, "SNI", seen.ServerName, "localhost")
			equal(t, "the client", seen.PeerCertificates[0].Subject.CommonName, "client")
			state, _ := s.state(w.conn())
			equal(t, "the protocol", state.NegotiatedProtocol, "one")
			p.CloseWrite()
			equal(t, "the rest", p.Rest(), "")
			is(t, "the cause", w.cause(), nil)
		})
	})
}

func TestClientChecksTheName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, n := simulate(t, Hooks{})
		w := s.call("db.example:443", Hooks{}, func(c Conn) { _ = c.Write([]byte("secret")) })
		raw := n.Accept("db.example:443")
		says(t, answer(t, raw.Conn(), 0).refusal(), "bad certificate")
		_, wrongName := errors.AsType[x509.HostnameError](w.cause())
		equal(t, "the cause is a HostnameError", wrongName, true)
		equal(t, "the OnOpens", len(w.opened), 0)
		equal(t, "what follows the alert", raw.Output(), "")
		equal(t, "reset, since output was queued", raw.Aborted(), true)

		s.on(func() {
			s.NamedDialer().Dial(s.WorkerGroup().Loop(0), "db.example:443", &fixture.Named{Echo: fixture.Echo{Hooks: new(Hooks)}})
		})
		answer(t, n.Accept("db.example:443").Conn(), 0).ping()

		w = s.call("unix:///run/db.sock", Hooks{}, leave)
		n.Accept("/run/db.sock")
		says(t, w.cause(), "set server_name")
		says(t, s.call("udp://localhost:443", Hooks{}, leave).cause(), "TLS needs a stream")
	})
}

func TestClientChecksTheAuthority(t *testing.T) {
	s := start(t, Hooks{}, func(c *fixture.Config) { c.UpstreamTLS = &tls.Config{RootCAs: stranger.Pool} })
	says(t, s.call(s.FilesAddr().String(), Hooks{}, leave).cause(), "unknown authority")
}

func TestClientOfASilentOrRudeServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, n := simulate(t, Hooks{})
		w := s.call("localhost:443", Hooks{}, leave)
		n.Accept("localhost:443")
		n.Advance(10 * time.Second)
		is(t, "the cause", w.cause(), loop.ErrHandshakeTimeout)

		w = s.call("localhost:443", Hooks{}, leave)
		n.Accept("localhost:443").CloseWrite()
		is(t, "the cause", w.cause(), io.ErrUnexpectedEOF)
		s.log.Await(t, "unexpected EOF")

		w = s.call("localhost:443", Hooks{}, leave)
		n.Accept("localhost:443").Send("220 ready\r\n")
		says(t, w.cause(), "does not look like a TLS handshake")
	})
}

func TestClientWritesAndClosesBeforeItConnects(t *testing.T) {
	data, heard := noise(4<<20), new(strings.Builder)
	s := start(t, Hooks{Message: func(_ Conn, msg []byte) error { heard.Write(msg); return nil }})
	w := s.call(s.MutualAddr().String(), Hooks{}, func(c Conn) { _ = c.Write([]byte(data)); c.Close(nil) })
	is(t, "the client's cause", w.cause(), nil)
	is(t, "the server's cause", s.cause(), nil)
	equal(t, "what the server heard", heard.String(), data)
}

func TestClientHalfClosesBeforeItConnects(t *testing.T) {
	s, data, heard := start(t, Hooks{}), noise(4<<20), new(strings.Builder)
	w := s.call(s.FilesAddr().String(), Hooks{Message: func(_ Conn, msg []byte) error { heard.Write(msg); return nil }}, func(c Conn) {
		_ = c.Write([]byte(data))
		_ = c.CloseWrite()
	})
	is(t, "the cause", w.cause(), nil)
	equal(t, "the echo", heard.String(), data)
}

type panickyCache struct{ tls.ClientSessionCache }

func (panickyCache) Put(string, *tls.ClientSessionState) { panic("boom") }

// In TLS 1.3 the cache is called on the loop, when a ticket arrives.
func TestASessionCacheThatPanicsLosesOneConnection(t *testing.T) {
	s := start(t, Hooks{}, func(c *fixture.Config) {
		c.UpstreamTLS = &tls.Config{ClientSessionCache: panickyCache{tls.NewLRUClientSessionCache(1)}}
	})
	says(t, s.call(s.FilesAddr().String(), Hooks{}, leave).cause(), "panic: boom")
	s.log.Await(t, "client_test.go")
}
