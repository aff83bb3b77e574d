package tls_test

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/tls/fixture"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptls"
)

// recordStart is enough to begin a handshake, and leave it waiting.
const recordStart = "\x16\x03\x01"

func (s *server) state(c Conn) (state tls.ConnectionState, ok bool) {
	s.on(func() { state, ok = looptls.State(c) })
	return state, ok
}

func TestState(t *testing.T) {
	eachVersion(t, func(t *testing.T, config *tls.Config) {
		s := start(t, Hooks{})
		p := dial(t, s.FilesAddr(), config)
		p.ping()
		c := s.conn()
		s.on(func() { equal(t, "the remote address", c.RemoteAddr().String(), p.LocalAddr().String()) })
		testkit.Must(t, p.Close())
		is(t, "the cause", s.cause(), nil)
		state, ok := s.state(c)
		equal(t, "ok", ok, true)
		equal(t, "the version", state.Version, config.MaxVersion)
		equal(t, "SNI", state.ServerName, "localhost")

		testkit.Dial(t, s.PlainAddr())
		_, ok = s.state(s.conn())
		equal(t, "ok without TLS", ok, false)
	})
}

func TestResumption(t *testing.T) {
	eachVersion(t, func(t *testing.T, config *tls.Config) {
		s := start(t, Hooks{})
		config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
		for _, want := range []bool{false, true} {
			p := dial(t, s.FilesAddr(), config)
			p.ping()
			equal(t, "resumed", p.tls.ConnectionState().DidResume, want)
		}
	})
}

func TestALPNAndMinVersion(t *testing.T) {
	s, config := start(t, Hooks{}), trusting(0)
	config.NextProtos = []string{"one", "two"}
	dial(t, s.StrictAddr(), config).ping()
	state, _ := s.state(s.conn())
	equal(t, "the protocol", state.NegotiatedProtocol, "two")

	config.NextProtos = []string{"three"}
	says(t, dial(t, s.StrictAddr(), config).refusal(), "no application protocol")
	says(t, dial(t, s.StrictAddr(), trusting(tls.VersionTLS12)).refusal(), "protocol version not supported")
}

func TestClientCertificates(t *testing.T) {
	eachVersion(t, func(t *testing.T, anonymous *tls.Config) {
		s := start(t, Hooks{})
		known, unknown := anonymous.Clone(), anonymous.Clone()
		known.Certificates = clientPair.Certificates()
		unknown.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return &stranger.Issue("stranger").Certificates()[0], nil
		}
		for _, addr := range []net.Addr{s.MutualAddr(), s.OptionalAddr()} {
			dial(t, addr, known).ping()
			state, _ := s.state(s.conn())
			equal(t, "the client", state.VerifiedChains[0][0].Subject.CommonName, "client")
			says(t, dial(t, addr, unknown).refusal(), "remote error: tls: unknown certificate authority")
		}
		says(t, dial(t, s.MutualAddr(), anonymous).refusal(), "remote error")
		s.log.Await(t, "client didn't provide a certificate")
		equal(t, "the refused clients that a handler saw", len(s.opened), 0)
		dial(t, s.OptionalAddr(), anonymous).ping()
	})
}

func TestNoHandlerSeesAFailedHandshake(t *testing.T) {
	s := start(t, Hooks{New: func() error { t.Error("a handler was built"); return nil }})
	for _, input := range []string{"", recordStart, "GET / HTTP/1.1\r\n\r\n", recordStart + "\x00\x05hello", noise(1 << 10)} {
		c := testkit.Dial(t, s.FilesAddr())
		c.Send(input)
		c.CloseWrite()
		c.Rest()
		if input == "" {
			equal(t, "a health check is logged", strings.Contains(s.log.String(), "TLS"), false)
		}
	}
	s.log.Await(t, `msg="TLS handshake failed"`)
	s.log.Await(t, "first record does not look like a TLS handshake")
	testkit.Eventually(t, "the connections to go", func() bool { return s.WorkerGroup().Loop(0).Connections() == 0 })
}

func TestFailedConstructor(t *testing.T) {
	s := start(t, Hooks{New: func() error { return errTest }})
	_, err := io.ReadAll(dial(t, s.FilesAddr(), trusting(0)))
	is(t, "the end of the stream", err, syscall.ECONNRESET)
	s.log.Await(t, "constructor failed")
	equal(t, "the callbacks", len(s.opened)+len(s.closed), 0)
}

func TestHandshakeLimitAndTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, n := simulate(t, Hooks{})
		silent, first, second, third := n.DialTo(s.StrictAddr()), n.DialTo(s.StrictAddr()), n.DialTo(s.StrictAddr()), n.DialTo(s.StrictAddr())
		first.Send(recordStart)
		second.Send(recordStart)
		third.Send(recordStart)
		equal(t, "the one past the limit is reset", third.Aborted(), true)
		s.log.Await(t, "max_handshakes is reached")

		first.Reset()
		var established []net.Conn
		for range 3 { // each gives its place back
			c := tls.Client(n.DialTo(s.StrictAddr()).Conn(), trusting(0))
			testkit.Must(t, c.Handshake())
			established = append(established, c)
		}

		n.Advance(time.Hour - time.Second)
		second.Send("\x01") // progress does not move the deadline
		equal(t, "closed early", silent.Closed() || second.Closed(), false)
		n.Advance(time.Second)
		equal(t, "reset at the timeout", silent.Aborted() && second.Aborted(), true)
		s.log.Await(t, loop.ErrHandshakeTimeout.Error())
		peer{Client: testkit.NewClient(t, established[0])}.ping()
	})
}

func TestShutdownDoesNotWaitForAStalledHandshake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, n := simulate(t, Hooks{})
		silent, stalled := n.Dial(), n.Dial()
		stalled.Send(recordStart)
		established := over(t, n.Dial().Conn(), trusting(0))
		established.ping()
		n.Shutdown()
		equal(t, "stopped with the clock standing", n.Stopped(), true)
		silent.ExpectEOF()
		stalled.ExpectEOF()
		equal(t, "the rest", established.Rest(), "")
		is(t, "the cause", s.cause(), nil)
	})
}

// withCallback has the listener "given" run f in each handshake.
func withCallback(f func(*tls.ClientHelloInfo)) func(*fixture.Config) {
	return func(c *fixture.Config) {
		c.GivenTLS = &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			f(hello)
			return &givenTLS.Certificates[0], nil
		}}
	}
}

func TestASlowCallbackHoldsOnlyItsOwnHandshake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hellos := make(chan *tls.ClientHelloInfo, 1)
		s, n := simulate(t, Hooks{}, withCallback(func(hello *tls.ClientHelloInfo) { hellos <- hello; <-hello.Context().Done() }))
		p := n.DialFrom("203.0.113.7:4000", s.GivenAddr())
		p.Send(clientHello(t))
		hello := <-hellos
		equal(t, "the callback's remote address", hello.Conn.RemoteAddr().String(), "203.0.113.7:4000")
		equal(t, "the callback's local address", hello.Conn.LocalAddr().String(), s.GivenAddr().String())
		over(t, n.Dial().Conn(), trusting(0)).ping()

		is(t, "the callback's context", hello.Context().Err(), nil)
		n.Advance(10 * time.Second)
		equal(t, "reset at the timeout", p.Aborted(), true)
		is(t, "the callback's context", hello.Context().Err(), context.Canceled)
	})
}

func TestShutdownDuringAStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, n := simulate(t, Hooks{}, withCallback(func(*tls.ClientHelloInfo) { time.Sleep(time.Second) }))
		p := n.DialTo(s.GivenAddr())
		p.Send(clientHello(t))
		begin := time.Now()
		testkit.Must(t, n.Wait())
		equal(t, "the time to stop", time.Since(begin), time.Second)
		equal(t, "closed", p.Closed(), true)
	})
}

func clientHello(t *testing.T) (hello string) {
	conn := &tap{write: func(b []byte) (int, error) { hello = string(b); return 0, io.ErrClosedPipe }}
	is(t, "the handshake", tls.Client(conn, trusting(0)).Handshake(), io.ErrClosedPipe)
	return hello
}

func TestACallbackThatPanicsLosesOneConnection(t *testing.T) {
	for want, f := range map[string]func(){"handshake_test.go": func() { panic("boom") }, "ended its goroutine": runtime.Goexit} {
		t.Run(want, func(t *testing.T) {
			s := start(t, Hooks{}, withCallback(func(*tls.ClientHelloInfo) { f() }))
			is(t, "the handshake", dial(t, s.GivenAddr(), trusting(0)).refusal(), io.EOF)
			s.log.Await(t, want)
			dial(t, s.FilesAddr(), trusting(0)).ping()
		})
	}
}

func TestManyHandshakesAtOnce(t *testing.T) {
	const clients = 100 // macOS caps the backlog at 128
	s, results := start(t, Hooks{}), make(chan error, clients)
	for range clients {
		p := dial(t, s.FilesAddr(), trusting(0))
		go func() { results <- p.refusal() }()
	}
	for range clients {
		testkit.Must(t, testkit.Receive(t, "a client", results))
	}
}

func TestOnlyTLSLinksCryptoTLS(t *testing.T) {
	for pkg, want := range map[string]bool{"examples/echo": false, "examples/proxy": false, "internal/e2e/tls/fixture": true} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", gotype.Module+"/"+pkg).Output()
		testkit.Must(t, err)
		equal(t, pkg+" has crypto/tls", strings.Contains(string(out), "\ncrypto/tls\n"), want)
	}
}
