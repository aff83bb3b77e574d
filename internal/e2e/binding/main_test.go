package binding

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/binding/handler"
	"github.com/loopgen/loopgen/internal/e2e/binding/ports"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/kerneltest"
	"github.com/loopgen/loopgen/runtime/loop"
)

const anyPort = "127.0.0.1:0"

// ownPort is anyPort for a test that frees thousands of ports and binds them again, of which
// another process would now and then take one. Only Linux has more than one loopback address.
func ownPort() string {
	if runtime.GOOS != "linux" {
		return anyPort
	}
	return fmt.Sprintf("127.77.%d.%d:0", os.Getpid()>>8&255, os.Getpid()&255)
}

func TestMain(m *testing.M) {
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("the tests have no DNS")
	}}
	os.Exit(kerneltest.RunOnEach(m.Run))
}

type server struct {
	*ports.Server
	log *testkit.Log
}

func configure(t *testing.T, hooks *handler.Hooks) (ports.Config, *testkit.Log) {
	log := testkit.NewLog(t)
	return ports.Config{Hooks: hooks, Logger: log.Logger(), SecuredTLS: serverTLS}, log
}

// start starts a server, which must leave nothing behind.
func start(t *testing.T, hooks *handler.Hooks) server {
	t.Helper()
	testkit.NoLeaks(t)
	config, log := configure(t, hooks)
	s, err := ports.New(config)
	testkit.Must(t, err)
	testkit.Start(t, s)
	return server{s, log}
}

func (s server) addresses(listener string) int { return s.Stats().Listeners[listener].Addresses }

func mustBind(t *testing.T, bind func(string) (loop.Binding, error), addr string) loop.Binding {
	t.Helper()
	b, err := bind(addr)
	testkit.Must(t, err)
	return b
}

func url(a net.Addr) string { return a.Network() + "://" + a.String() }

func socketPath(t *testing.T) string {
	dir, err := os.MkdirTemp("", "bind") //nolint:usetesting // a test's name makes the path too long
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

// ask checks that a client is served, and told the address that it came to.
func ask(c *testkit.Client, addr net.Addr) {
	c.Send("where\n")
	c.Expect(addr.String() + "\n")
}

// stall keeps the groups' loops in a task until resume.
func stall(t *testing.T, groups ...*loop.Group) (resume func()) {
	t.Helper()
	stalled, release := make(chan struct{}), make(chan struct{})
	resume = sync.OnceFunc(func() { close(release) })
	t.Cleanup(resume)
	for _, g := range groups {
		for i := range g.Len() {
			testkit.Must(t, g.Loop(i).Execute(func() { stalled <- struct{}{}; <-release }))
			testkit.Receive(t, "the loop", stalled)
		}
	}
	return resume
}

func onLoop(t *testing.T, g *loop.Group, f func() error) error {
	t.Helper()
	result := make(chan error, 1)
	testkit.Must(t, g.Loop(0).Execute(func() { result <- f() }))
	return testkit.Receive(t, "the task", result)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}
