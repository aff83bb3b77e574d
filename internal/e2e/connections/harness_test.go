package connections

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

var errTest = errors.New("the test's error")

var (
	authority = testcert.NewAuthority()
	serverTLS = &tls.Config{Certificates: authority.Issue("server").Certificates()}
	clientTLS = &tls.Config{RootCAs: authority.Pool, ServerName: "localhost"}
)

// A server is a running Server that reports what its last handlers see. At the
// end of the test it must have closed each connection once, and leaked nothing.
type server struct {
	*Server
	t      *testing.T
	log    *testkit.Log
	opened chan Conn
	closed chan error

	mu    sync.Mutex
	trace []string
}

const mostConnections = 4096

func start(t *testing.T, script Script) *server { return startOn(t, 1, script) }

func startOn(t *testing.T, loops int, script Script) *server {
	t.Helper()
	s := build(t, loops, script)
	testkit.Start(t, s)
	return s
}

func build(t *testing.T, loops int, script Script) *server {
	t.Helper()
	testkit.NoLeaks(t)
	s, config := configure(t, loops, script)
	var err error
	s.Server, err = New(config)
	testkit.Must(t, err)
	return s
}

// configure returns a server that lacks its Server, and the Config to build that from.
func configure(t *testing.T, loops int, script Script) (*server, Config) {
	s := &server{t: t, log: testkit.NewLog(t), opened: make(chan Conn, mostConnections), closed: make(chan error, mostConnections)}
	var closes sync.Map
	hooks := script.Hooks
	script.Open = func(c Conn) error {
		closes.Store(c, false)
		s.opened <- c
		return call(hooks.Open, c)
	}
	script.Close = func(c Conn, cause error) {
		if again, _ := closes.Swap(c, true); again == true {
			t.Error("OnClose ran twice")
		}
		defer func() { s.closed <- cause }()
		if hooks.Close != nil {
			hooks.Close(c, cause)
		}
	}
	script.Trace = s.note
	t.Cleanup(func() {
		for _, closed := range closes.Range {
			if closed == false {
				t.Error("a connection had no OnClose")
			}
		}
		if strings.Contains(s.log.String(), "rebuilding the poller") {
			t.Error("a loop was spinning")
		}
	})
	return s, Config{Threads: loops, Logger: s.log.Logger(), Script: &script, SecureTLS: serverTLS}
}

func (s *server) note(handler, event string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trace = append(s.trace, handler+":"+event)
}

// saw lists the handlers of the full pipeline that had event, in order.
func (s *server) saw(event string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var handlers []string
	for _, entry := range s.trace {
		if handler, ok := strings.CutSuffix(entry, ":"+event); ok {
			handlers = append(handlers, handler)
		}
	}
	return strings.Join(handlers, " ")
}

// A peer is a client, with the server's handle on the same connection.
type peer struct {
	*testkit.Client
	t *testing.T
	c Conn
}

func (s *server) connect(addr net.Addr) peer {
	s.t.Helper()
	client := testkit.Dial(s.t, addr)
	if addr == s.SecureAddr() {
		conn := tls.Client(client.Conn, clientTLS)
		testkit.Must(s.t, conn.Handshake())
		client = testkit.NewClient(s.t, conn)
	}
	return peer{client, s.t, testkit.Receive(s.t, "OnOpen", s.opened)}
}

// socket returns what lies under the peer's TLS, if it has any.
func (p peer) socket() *net.TCPConn {
	if conn, ok := p.Conn.(*tls.Conn); ok {
		return conn.NetConn().(*net.TCPConn)
	}
	return p.Conn.(*net.TCPConn)
}

// endOutput is CloseWrite for any goroutine. Its failure shows in what arrives.
func (p peer) endOutput() { _ = p.Conn.(interface{ CloseWrite() error }).CloseWrite() }

func (p peer) crash() {
	_ = p.socket().SetLinger(0)
	_ = p.socket().Close()
}

func (s *server) expectClose(want error) {
	s.t.Helper()
	is(s.t, "OnClose's cause", s.cause(), want)
}

func (s *server) cause() error {
	s.t.Helper()
	return testkit.Receive(s.t, "OnClose", s.closed)
}

func (s *server) expectOpen() {
	s.t.Helper()
	if len(s.closed) > 0 {
		s.t.Fatalf("closed early, with cause %v", <-s.closed)
	}
}

// on runs f on the connection's loop, even after the close, and waits for it.
func (p peer) on(f func(Conn)) {
	p.t.Helper()
	done := make(chan struct{})
	testkit.Must(p.t, p.c.Loop().Execute(func() { defer close(done); f(p.c) }))
	testkit.Receive(p.t, "a task", done)
}

// until waits for a condition that only the loop may look at.
func (p peer) until(what string, holds func(Conn) bool) {
	p.t.Helper()
	testkit.Eventually(p.t, what, func() (ok bool) {
		p.on(func(c Conn) { ok = holds(c) })
		return ok
	})
}

func (p peer) untilUnwritable() {
	p.t.Helper()
	p.until("the output to back up", func(c Conn) bool { return !c.Writable() })
}

// turn lets the loop deal with what it has been sent.
func (p peer) turn() {
	p.t.Helper()
	for range 4 {
		p.on(func(Conn) {})
	}
}

// block keeps the loop busy until release is called.
func (p peer) block() (release func()) {
	p.t.Helper()
	blocked, released := make(chan struct{}), make(chan struct{})
	testkit.Must(p.t, p.c.Loop().Execute(func() { close(blocked); <-released }))
	testkit.Receive(p.t, "the loop", blocked)
	release = sync.OnceFunc(func() { close(released) })
	p.t.Cleanup(release)
	return release
}

func (p peer) ping() {
	p.t.Helper()
	p.Send("ping\n")
	p.Expect("ping\n")
}

func (p peer) expectReset() {
	p.t.Helper()
	_, err := io.Copy(io.Discard, p)
	is(p.t, "the end of the stream", err, syscall.ECONNRESET)
}

// background runs f until it returns, which closing p must bring about.
func (p peer) background(f func()) {
	var running sync.WaitGroup
	running.Go(f)
	p.t.Cleanup(func() { _ = p.Close(); running.Wait() })
}

// pour sends text in the background, and then a FIN.
func (p peer) pour(text string) {
	p.background(func() {
		_, _ = io.WriteString(p.Conn, text) // a failure shows in what arrives
		p.endOutput()
	})
}

// flood sends lines until the connection ends.
func (p peer) flood() {
	p.background(func() {
		for chunk := []byte(lines(8192)); ; {
			if _, err := p.Write(chunk); err != nil {
				return
			}
		}
	})
}

// A gate holds up awaited work.
type gate struct{ entered, opened chan struct{} }

func newGate() gate { return gate{make(chan struct{}, 64), make(chan struct{})} }

func (g gate) work(ctx context.Context) error {
	select {
	case g.entered <- struct{}{}:
	default:
	}
	select {
	case <-g.opened:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) serve(ctx context.Context, msg []byte) ([]byte, error) { return msg, g.work(ctx) }

func (g gate) reached(t *testing.T) {
	t.Helper()
	testkit.Receive(t, "the work to begin", g.entered)
}

func (g gate) open() { close(g.opened) }

func noWork(context.Context) error { return nil }

// say returns a callback that writes text.
func say(text string) func(Conn) error {
	return func(c Conn) error { return c.Write([]byte(text)) }
}

// when returns a message hook that runs f for one word, and echoes the rest.
func when(word string, f func(Conn) error) func(Conn, []byte) error {
	return func(c Conn, msg []byte) error {
		if string(msg) == word {
			return f(c)
		}
		return c.Write(msg)
	}
}

// lines returns n numbered lines of 8 bytes.
func lines(n int) string {
	text := make([]byte, 0, 8*n)
	for i := range n {
		text = append(strconv.AppendInt(text, int64(1_000_000+i), 10), '\n')
	}
	return string(text)
}

// big is more than the sockets hold where send_buffer is set.
var big = lines(1 << 18)

func is(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func isA[E error](t *testing.T, got error) {
	t.Helper()
	if _, ok := errors.AsType[E](got); !ok {
		t.Errorf("got %v, want a %T", got, *new(E))
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		g, w := fmt.Sprint(got), fmt.Sprint(want)
		t.Errorf("%s: got %.200q (%d bytes), want %.200q (%d bytes)", what, g, len(g), w, len(w))
	}
}

// expectRest checks that the loops go to sleep. One that spins takes thousands
// of turns in the time that it is watched.
func expectRest(t *testing.T) {
	t.Helper()
	testkit.Eventually(t, "the loops to rest", func() bool {
		before := turns.Load()
		time.Sleep(30 * time.Millisecond)
		return turns.Load()-before < 5
	})
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
