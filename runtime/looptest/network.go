package looptest

import (
	"context"
	"log/slog"
	"net"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/memnet"
)

// A Server is a generated server.
type Server interface {
	Run(context.Context) error
}

// A Network is a running server and all that it can reach. It has no sockets,
// so tests that run in parallel can have the same addresses.
type Network[S Server] struct {
	// Server is the generated server, for its addresses, groups and dialers.
	Server S

	t        testing.TB
	kernel   *memnet.Network
	stop     context.CancelFunc
	stopped  chan struct{}
	err      error // of Run
	reported bool
}

// Start builds a server with the generated New, and runs it until the end of
// the test. If config has no Logger, the log goes to the test's output.
//
// At the end every peer is reset and the server is shut down. An error from
// that fails the test, unless [Network.Wait] has returned it.
func Start[C any, S Server](t testing.TB, newServer func(C) (S, error), config C) *Network[S] {
	t.Helper()
	if !inBubble() {
		t.Fatal("looptest: this must run on the fake clock: wrap the test in synctest.Test(t, func(t *testing.T) { ... }) from testing/synctest")
	}
	refuseGroups(t, reflect.ValueOf(config))
	logTo(t, reflect.ValueOf(&config).Elem())
	server, err := newServer(config) // in the bubble, so that it has the bubble's clock and channels
	if err != nil {
		t.Fatalf("looptest: cannot build the server: %v", err)
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	n := &Network[S]{Server: server, t: t, kernel: memnet.New(), stop: stop, stopped: make(chan struct{})}
	go func() {
		defer close(n.stopped)
		n.err = server.Run(simulate(ctx, n.kernel))
	}()
	t.Cleanup(n.cleanUp)
	if n.Stopped() && n.Wait() != nil {
		t.Fatalf("looptest: cannot start the server: %v", n.err)
	}
	return n
}

func inBubble() (in bool) {
	defer func() { in = recover() == nil }()
	synctest.Wait()
	return
}

func logTo(t testing.TB, config reflect.Value) {
	if config.Kind() != reflect.Struct {
		return
	}
	if f := config.FieldByName("Logger"); f.CanSet() && f.Type() == reflect.TypeFor[*slog.Logger]() && f.IsNil() {
		f.Set(reflect.ValueOf(slog.New(slog.NewTextHandler(t.Output(), nil))))
	}
}

func (n *Network[S]) cleanUp() {
	synctest.Wait()
	n.kernel.Unplug()
	reported := n.reported
	if err := n.Wait(); err != nil && !reported {
		n.t.Errorf("looptest: the server stopped with an error: %v", err)
	}
}

// Advance moves the clock on by d. Timers fire on the way, in order and each at
// its own time.
func (n *Network[S]) Advance(d time.Duration) {
	step(n.kernel.Wake) // the passing of time orders nothing for the race detector
	time.Sleep(d)
	synctest.Wait()
}

// step does f when the server is idle, and returns when it is idle again.
func step(f func()) {
	synctest.Wait()
	f()
	synctest.Wait()
}

// Dial connects a client to the spec's first listener.
func (n *Network[S]) Dial() *Peer {
	n.t.Helper()
	return n.DialFrom("", nil)
}

// DialTo connects a client to the listener at addr, which one of the server's
// Addr methods returns.
func (n *Network[S]) DialTo(addr net.Addr) *Peer {
	n.t.Helper()
	return n.DialFrom("", addr)
}

// DialFrom is DialTo for a client at from, such as "203.0.113.7:4000". A nil
// addr is the first listener.
func (n *Network[S]) DialFrom(from string, addr net.Addr) *Peer {
	n.t.Helper()
	return n.peer(func() (*memnet.Conn, error) { return n.kernel.Connect(from, addr) })
}

// DialContext connects a library's client, such as gRPC's with grpc.WithContextDialer, to the
// spec's first listener. The address is ignored. Unlike the other methods it is for any
// goroutine of the bubble, and does not wait for the server to be idle.
func (n *Network[S]) DialContext(ctx context.Context, address string) (net.Conn, error) {
	return n.Dialer(nil)(ctx, address)
}

// Dialer returns a DialContext for the listener at addr.
func (n *Network[S]) Dialer(addr net.Addr) func(context.Context, string) (net.Conn, error) {
	return func(context.Context, string) (net.Conn, error) {
		conn, err := n.kernel.Connect("", addr)
		if err != nil {
			return nil, err
		}
		return conn, nil
	}
}

// Accept completes the oldest dial that the server has made to addr, and returns
// the upstream's end. A dial that the test does not answer stays in progress
// until connect_timeout.
func (n *Network[S]) Accept(addr string) *Peer {
	n.t.Helper()
	return n.answer(addr, true)
}

// Refuse fails the oldest dial that the server has made to addr, with
// ECONNREFUSED.
func (n *Network[S]) Refuse(addr string) {
	n.t.Helper()
	n.answer(addr, false)
}

func (n *Network[S]) answer(addr string, accept bool) *Peer {
	n.t.Helper()
	if _, rest, ok := strings.Cut(addr, "://"); ok {
		addr = rest
	}
	return n.peer(func() (*memnet.Conn, error) { return n.kernel.Answer(addr, accept) })
}

func (n *Network[S]) peer(open func() (*memnet.Conn, error)) *Peer {
	n.t.Helper()
	var conn *memnet.Conn
	var err error
	if step(func() { conn, err = open() }); err != nil {
		n.t.Fatalf("looptest: %v", err)
	}
	return &Peer{link{n.t, conn}}
}

// Shutdown begins a graceful stop, and lets it go as far as it can without the
// clock moving.
func (n *Network[S]) Shutdown() { step(n.stop) }

// Stopped reports whether the server has stopped.
func (n *Network[S]) Stopped() bool {
	synctest.Wait()
	select {
	case <-n.stopped:
		return true
	default:
		return false
	}
}

// Wait shuts the server down if it is still running, lets the clock run until
// it has stopped, and returns the result of its Run.
func (n *Network[S]) Wait() error {
	n.Shutdown()
	<-n.stopped
	n.reported = true
	return n.err
}
