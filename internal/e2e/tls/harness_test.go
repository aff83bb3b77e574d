package tls_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/tls/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/looptest"
)

type (
	Conn  = fixture.Conn
	Hooks = fixture.Hooks
)

var (
	errTest = errors.New("the test's error")

	authority, stranger = testcert.NewAuthority(), testcert.NewAuthority()
	serverPair          = authority.Issue("from the files")
	clientPair          = authority.Issue("client")
	givenTLS            = &tls.Config{Certificates: authority.Issue("from the Config").Certificates()}
)

// writeFiles moves the test to a directory with the files that the spec names.
func writeFiles(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "cert.pem", serverPair.Cert)
	write(t, "key.pem", serverPair.Key)
	write(t, "ca.pem", authority.PEM)
	write(t, "client.pem", clientPair.Key, clientPair.Cert)
}

func write(t *testing.T, path string, parts ...[]byte) {
	t.Helper()
	testkit.Must(t, os.WriteFile(path, slices.Concat(parts...), 0o600))
}

// A watcher reports the OnOpen and OnClose of the handlers that it has hooked.
type watcher struct {
	t      *testing.T
	opened chan Conn
	closed chan error
}

func watch(t *testing.T, hooks Hooks) (watcher, *Hooks) {
	w, open := watcher{t, make(chan Conn, 256), make(chan error, 256)}, hooks.Open
	hooks.Open = func(c Conn) error {
		if w.opened <- c; open != nil {
			return open(c)
		}
		return nil
	}
	hooks.Close = func(_ Conn, cause error) { w.closed <- cause }
	return w, &hooks
}

func (w watcher) conn() Conn {
	w.t.Helper()
	return testkit.Receive(w.t, "OnOpen", w.opened)
}

func (w watcher) cause() error {
	w.t.Helper()
	return testkit.Receive(w.t, "OnClose", w.closed)
}

type server struct {
	*fixture.Server
	watcher
	log *testkit.Log
}

func configure(t *testing.T, hooks Hooks, edits []func(*fixture.Config)) (*server, fixture.Config) {
	writeFiles(t)
	w, watched := watch(t, hooks)
	s := &server{watcher: w, log: testkit.NewLog(t)}
	config := fixture.Config{Threads: 1, Logger: s.log.Logger(), Hooks: watched, GivenTLS: givenTLS}
	for _, edit := range edits {
		edit(&config)
	}
	return s, config
}

// start runs the server on real sockets. It must leak nothing.
func start(t *testing.T, hooks Hooks, edits ...func(*fixture.Config)) *server {
	t.Helper()
	s, config := configure(t, hooks, edits)
	testkit.NoLeaks(t)
	var err error
	s.Server, err = fixture.New(config)
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}

// simulate runs it on looptest.
func simulate(t *testing.T, hooks Hooks, edits ...func(*fixture.Config)) (*server, *looptest.Network[*fixture.Server]) {
	t.Helper()
	s, config := configure(t, hooks, edits)
	n := looptest.Start(t, fixture.New, config)
	s.Server = n.Server
	return s, n
}

// on runs f on the server's loop, and waits for it.
func (s *server) on(f func()) {
	s.t.Helper()
	done := make(chan struct{})
	testkit.Must(s.t, s.WorkerGroup().Loop(0).Execute(func() { defer close(done); f() }))
	testkit.Receive(s.t, "a task", done)
}

// trusting returns a client's configuration. Version 0 is the newest.
func trusting(version uint16) *tls.Config {
	return &tls.Config{RootCAs: authority.Pool, ServerName: "localhost", MaxVersion: version}
}

func eachVersion(t *testing.T, test func(*testing.T, *tls.Config)) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		t.Run(tls.VersionName(version), func(t *testing.T) { test(t, trusting(version)) })
	}
}

// A peer is a client whose handshake happens on first use.
type peer struct {
	*testkit.Client
	tls *tls.Conn
}

func over(t *testing.T, conn net.Conn, config *tls.Config) peer {
	c := tls.Client(conn, config)
	return peer{testkit.NewClient(t, c), c}
}

func dial(t *testing.T, addr net.Addr, config *tls.Config) peer {
	t.Helper()
	return over(t, testkit.Dial(t, addr).Conn, config)
}

func (p peer) ping() {
	p.Send("ping")
	p.Expect("ping")
}

func (p peer) socket() *net.TCPConn { return p.tls.NetConn().(*net.TCPConn) }

// refusal returns why the server does not echo. In TLS 1.3 a client learns that
// only after its own side of the handshake has succeeded.
func (p peer) refusal() error {
	err := p.tls.Handshake()
	if err == nil {
		_, _ = p.Write([]byte("x")) // which may meet the close
		_, err = p.Read(make([]byte, 1))
	}
	return err
}

func (p peer) serverName() string {
	p.ping()
	return p.tls.ConnectionState().PeerCertificates[0].Subject.CommonName
}

// A tap changes how a client's bytes are written.
type tap struct {
	net.Conn
	write func([]byte) (int, error)
}

func (c *tap) Write(b []byte) (int, error) { return c.write(b) }

// SetWriteDeadline keeps a tls.Conn's CloseWrite from ending the writes below it.
func (*tap) SetWriteDeadline(time.Time) error { return nil }

func noise(size int) string {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b) // never fails
	return string(b)
}

func is(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		g, w := fmt.Sprint(got), fmt.Sprint(want)
		t.Errorf("%s: got %.100q (%d bytes), want %.100q (%d bytes)", what, g, len(g), w, len(w))
	}
}
