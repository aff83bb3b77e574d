package starttls_test

import (
	"crypto/tls"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/e2e/starttls/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

type (
	Conn    = fixture.Conn
	Script  = fixture.Script
	network = looptest.Network[*fixture.Server]
)

const (
	switched  = "plain: loop: switched to another pipeline"
	opened    = "open: tls=true"
	plainText = "the peer sent plain text where TLS was to begin"
	timedOut  = "close: loop: the TLS handshake timed out"
)

var (
	authority  = testcert.NewAuthority()
	serverPair = authority.Issue("from the files")
)

type server struct {
	*fixture.Server
	t      *testing.T
	script *Script
	log    *testkit.Log
}

// configure moves the test to a directory with the files that the spec names.
func configure(t *testing.T, script Script) (*server, fixture.Config) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "cert.pem", serverPair.Cert)
	testkit.WriteFile(t, "key.pem", serverPair.Key)
	testkit.WriteFile(t, "ca.pem", authority.PEM)
	script.Events = make(chan string, 256)
	s := &server{t: t, script: &script, log: testkit.NewLog(t)}
	return s, fixture.Config{Threads: 1, Logger: s.log.Logger(), Script: s.script}
}

// start runs the server on real sockets. It must leak nothing.
func start(t *testing.T, script Script) *server {
	s, config := configure(t, script)
	testkit.NoLeaks(t)
	var err error
	s.Server, err = fixture.New(config)
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}

// simulate runs a test of the server on looptest.
func simulate(t *testing.T, script Script, test func(*testing.T, *server, *network)) {
	synctest.Test(t, func(t *testing.T) {
		s, config := configure(t, script)
		n := looptest.Start(t, fixture.New, config)
		s.Server = n.Server
		test(t, s, n)
	})
}

// expect waits for the next events, each of which must hold its text.
func (s *server) expect(events ...string) {
	s.t.Helper()
	for _, want := range events {
		if got := testkit.Receive(s.t, want, s.script.Events); !strings.Contains(got, want) {
			s.t.Fatalf("got the event %q, want %q", got, want)
		}
	}
}

// quiet is for a simulated server.
func (s *server) quiet() {
	s.t.Helper()
	synctest.Wait()
	if len(s.script.Events) > 0 {
		s.t.Fatalf("got the event %q, want none", <-s.script.Events)
	}
}

func (s *server) on(f func(loop.Loop)) {
	s.t.Helper()
	l, done := s.WorkerGroup().Loop(0), make(chan struct{})
	testkit.Must(s.t, l.Execute(func() { defer close(done); f(l) }))
	testkit.Receive(s.t, "a task", done)
}

func (s *server) caller() *fixture.Caller {
	return &fixture.Caller{Plain: &fixture.Plain{Script: s.script, ToSecure: s.RelaySecureSwitcher()}, ToRaw: s.RelayRawSwitcher()}
}

func (s *server) dial(addr string) {
	s.on(func(l loop.Loop) { s.RelayDialer().Dial(l, addr, s.caller()) })
}

func trusting() *tls.Config { return &tls.Config{RootCAs: authority.Pool, ServerName: "localhost"} }

// secure shakes hands as a client, and takes the greeting.
func secure(t *testing.T, c net.Conn, config *tls.Config) *testkit.Client {
	t.Helper()
	client := testkit.NewClient(t, tls.Client(c, config))
	client.Expect("secret\n")
	return client
}

func ask(t *testing.T, addr net.Addr) *testkit.Client {
	t.Helper()
	c := testkit.Dial(t, addr)
	c.Send("STARTTLS\n")
	c.Expect("go ahead\n")
	return c
}

// A hasty client sends its request and its ClientHello in one write, and only then
// reads the plain answer.
type hasty struct {
	net.Conn
	t               *testing.T
	request, answer string
}

func (h *hasty) Write(b []byte) (int, error) {
	_, err := h.Conn.Write(append([]byte(h.request), b...))
	h.request = ""
	return len(b), err
}

func (h *hasty) Read(b []byte) (int, error) {
	got := make([]byte, len(h.answer))
	if _, err := io.ReadFull(h.Conn, got); err != nil || string(got) != h.answer {
		h.t.Errorf("the plain text is %.50q, with the error %v; want %.50q", got, err, h.answer)
	}
	h.answer = ""
	return h.Conn.Read(b)
}

// backlog is far more than the watermarks and the kernel's buffers.
var backlog = strings.Repeat("0123456789abcdef", 1<<19)

func writeBacklog(c Conn, upgrade func() error) error {
	if err := upgrade(); err != nil {
		return err
	}
	return c.Write([]byte(backlog))
}
