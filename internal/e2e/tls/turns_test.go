package tls_test

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/tls/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func withProcessors(t *testing.T, n int) {
	before := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

// A work is a tls.Config's Rand, which stands for what a handshake computes.
type work func()

func (w work) Read(b []byte) (int, error) {
	w()
	return rand.Read(b)
}

// A gauge finds how many goroutines are in pass at once.
type gauge struct {
	sync.Mutex
	now, most int
}

func (g *gauge) add(n int) (most int) {
	g.Lock()
	defer g.Unlock()
	g.now += n
	g.most = max(g.most, g.now)
	return g.most
}

func (g *gauge) pass() {
	g.add(1)
	time.Sleep(time.Millisecond) // for others to come in, if they may
	g.add(-1)
}

func TestHandshakesLeaveAProcessor(t *testing.T) {
	for processors, limit := range map[int]int{1: 1, 2: 1, 4: 3} {
		t.Run(fmt.Sprint(processors), func(t *testing.T) {
			withProcessors(t, processors)
			var g gauge
			s := start(t, Hooks{}, func(c *fixture.Config) {
				c.GivenTLS = &tls.Config{Rand: work(g.pass), GetCertificate: certificateAfter(func() {})}
				c.UpstreamTLS = &tls.Config{Rand: work(g.pass)}
			})
			var calls []watcher
			for range 24 {
				calls = append(calls, s.call(s.GivenAddr().String(), Hooks{}, leave))
			}
			for _, w := range calls {
				w.conn()
				s.conn()
			}
			if most := g.add(0); most > limit {
				t.Errorf("%d handshakes computed at once, want at most %d", most, limit)
			}
		})
	}
}

// With one processor, handshakes that do not block never overlap, and yet a task
// must not wait for them all.
func TestABurstOfHandshakesLetsTheLoopRun(t *testing.T) {
	withProcessors(t, 1)
	const clients = 100 // macOS caps the backlog at 128
	var computed, seen atomic.Int32
	var s *server
	s = start(t, Hooks{}, func(c *fixture.Config) {
		c.GivenTLS = givenTLS.Clone()
		c.GivenTLS.KeyLogWriter = onSecret(func() {
			if computed.Add(1) == 1 {
				_ = s.WorkerGroup().Loop(0).Execute(func() { seen.Store(computed.Load()) }) // or else nothing is seen
			}
		})
	})
	hello, peers := clientHello(t), make([]*testkit.Client, clients)
	for i := range peers {
		peers[i] = testkit.Dial(t, s.GivenAddr())
	}
	testkit.Eventually(t, "the accepts", func() bool { return s.WorkerGroup().Loop(0).Connections() == clients })
	s.on(func() {
		for _, p := range peers {
			_, _ = io.WriteString(p, hello) // a failure leaves too few computed
		}
	})
	testkit.Eventually(t, "the handshakes", func() bool { return computed.Load() == clients && seen.Load() > 0 })
	if n := seen.Load(); n > clients/2 {
		t.Errorf("the task waited for %d handshakes", n)
	}
}

// onSecret is called once in each TLS 1.3 handshake.
type onSecret func()

func (f onSecret) Write(line []byte) (int, error) {
	if bytes.HasPrefix(line, []byte("SERVER_HANDSHAKE")) {
		f()
	}
	return len(line), nil
}

func certificateAfter(f func()) func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return func(*tls.ClientHelloInfo) (*tls.Certificate, error) { f(); return &givenTLS.Certificates[0], nil }
}

type remoteKey struct {
	crypto.Signer
	block func()
}

func (k remoteKey) Sign(rand io.Reader, digest []byte, opts crypto.SignerOpts) ([]byte, error) {
	k.block()
	return k.Signer.Sign(rand, digest, opts)
}

func withRemoteKey(block func()) *tls.Certificate {
	cert := givenTLS.Certificates[0]
	cert.PrivateKey = remoteKey{cert.PrivateKey.(crypto.Signer), block}
	return &cert
}

type remoteCache struct{ block func() }

func (c remoteCache) Get(string) (*tls.ClientSessionState, bool) { c.block(); return nil, false }
func (remoteCache) Put(string, *tls.ClientSessionState)          {}

func TestNoCallbackHoldsUpAnotherHandshake(t *testing.T) {
	withProcessors(t, 2)
	for name, edit := range map[string]func(server, client *tls.Config, block func()){
		"GetCertificate": func(c, _ *tls.Config, block func()) { c.Certificates, c.GetCertificate = nil, certificateAfter(block) },
		"GetConfigForClient": func(c, _ *tls.Config, block func()) {
			c.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) { block(); return nil, nil }
		},
		"a callback from GetConfigForClient": func(c, _ *tls.Config, block func()) {
			c.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
				return &tls.Config{GetCertificate: certificateAfter(block)}, nil
			}
		},
		"VerifyConnection": func(c, _ *tls.Config, block func()) {
			c.VerifyConnection = func(tls.ConnectionState) error { block(); return nil }
		},
		"WrapSession": func(c, client *tls.Config, block func()) {
			c.WrapSession = func(tls.ConnectionState, *tls.SessionState) ([]byte, error) { block(); return []byte("ticket"), nil }
			client.ClientSessionCache = tls.NewLRUClientSessionCache(1)
		},
		"a key": func(c, _ *tls.Config, block func()) { c.Certificates = []tls.Certificate{*withRemoteKey(block)} },
		"a key from GetCertificate": func(c, _ *tls.Config, block func()) {
			c.Certificates, c.GetCertificate = nil, func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return withRemoteKey(block), nil }
		},
		"a client's VerifyPeerCertificate": func(_, c *tls.Config, block func()) {
			c.VerifyPeerCertificate = func([][]byte, [][]*x509.Certificate) error { block(); return nil }
		},
		"a client's GetClientCertificate": func(server, c *tls.Config, block func()) {
			server.ClientAuth = tls.RequestClientCert
			c.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { block(); return new(tls.Certificate), nil }
		},
		"a client's cache": func(_, c *tls.Config, block func()) { c.ClientSessionCache = remoteCache{block} },
	} {
		t.Run(name, func(t *testing.T) {
			const clients = 4
			entered, released := make(chan bool, clients), make(chan bool)
			s := start(t, Hooks{}, func(c *fixture.Config) {
				c.GivenTLS, c.UpstreamTLS = givenTLS.Clone(), new(tls.Config)
				edit(c.GivenTLS, c.UpstreamTLS, func() { entered <- true; <-released })
			})
			release := sync.OnceFunc(func() { close(released) })
			defer release()
			for range clients {
				s.call(s.GivenAddr().String(), Hooks{}, leave)
				testkit.Receive(t, "the callback", entered)
			}
			dial(t, s.FilesAddr(), trusting(0)).ping()
			release()
			for range clients + 1 {
				s.conn()
			}
		})
	}
}

func TestSlowComputingIsNotTheClientsDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := overdue(t, func(c *fixture.Config) {
			c.GivenTLS = givenTLS.Clone()
			c.GivenTLS.Rand = work(sync.OnceFunc(func() { time.Sleep(time.Minute) }))
		})
		p.ping()
	})
}

func TestCallbacksEachHaveTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func() { time.Sleep(9 * time.Second) }
		p := overdue(t, func(c *fixture.Config) {
			c.GivenTLS = &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { slow(); return withRemoteKey(slow), nil }}
		})
		p.ping()
	})
}

// overdue returns a client that waits for as long as it takes.
func overdue(t *testing.T, edit func(*fixture.Config)) peer {
	s, n := simulate(t, Hooks{}, edit)
	p := over(t, n.DialTo(s.GivenAddr()).Conn(), trusting(0))
	testkit.Must(t, p.SetDeadline(time.Time{}))
	return p
}

func TestAStallIsNotTheClientsDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, n := simulate(t, Hooks{})
		silent, p := n.Dial(), over(t, n.Dial().Conn(), trusting(0))
		testkit.Must(t, p.SetDeadline(time.Time{}))
		testkit.Must(t, s.WorkerGroup().Loop(0).Execute(func() { time.Sleep(time.Minute) }))
		synctest.Wait()
		p.ping()
		equal(t, "the silent one is reset", silent.Aborted(), true)
	})
}

func TestAClientThatStopsHalfWayTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, n := simulate(t, Hooks{})
		p := n.Dial()
		n.Advance(9 * time.Second)
		p.Send(clientHello(t))
		n.Advance(10*time.Second - 1)
		equal(t, "closed early", p.Closed(), false)
		n.Advance(1)
		equal(t, "reset at the timeout", p.Aborted(), true)
		s.log.Await(t, loop.ErrHandshakeTimeout.Error())
	})
}
