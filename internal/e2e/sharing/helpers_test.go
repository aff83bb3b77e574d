// Package sharing_test runs several generated servers on one group, over real sockets.
package sharing_test

import (
	"context"
	"errors"
	"maps"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/sharing/full"
	"github.com/loopgen/loopgen/internal/e2e/sharing/handler"
	"github.com/loopgen/loopgen/internal/e2e/sharing/plain"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
)

func newGroup(t *testing.T, threads int) *loop.Group {
	t.Helper()
	g, err := loop.NewGroup(loop.GroupConfig{Name: "shared", Threads: threads, Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	t.Cleanup(func() {
		g.Shutdown(0, 0)
		testkit.Receive(t, "the group's end", g.Done())
	})
	return g
}

func newScript() *handler.Script { return &handler.Script{Events: make(chan string, 256)} }

func fullConfig(t *testing.T, g *loop.Group, script *handler.Script) full.Config {
	return full.Config{BossGroup: g, WorkerGroup: g, Script: script, Logger: testkit.NewLog(t).Logger()}
}

func plainConfig(t *testing.T, g *loop.Group, script *handler.Script) plain.Config {
	return plain.Config{WorkerGroup: g, SpreadGroup: g, Script: script, Logger: testkit.NewLog(t).Logger()}
}

func build[C, S any](t *testing.T, newServer func(C) (S, error), config C) S {
	t.Helper()
	s, err := newServer(config)
	testkit.Must(t, err)
	return s
}

func start[C any, S testkit.Server](t *testing.T, newServer func(C) (S, error), config C) S {
	t.Helper()
	s := build(t, newServer, config)
	testkit.Start(t, s)
	return s
}

// run returns the result of Run, once the server serves.
func run(ctx context.Context, t *testing.T, s *plain.Server) <-chan error {
	t.Helper()
	result := make(chan error, 1)
	go func() { result <- s.Run(ctx) }()
	testkit.Eventually(t, "the start", func() bool { return s.FrontAddr() != nil })
	return result
}

func ask(c *testkit.Client, command string) string {
	c.Send(command + "\n")
	return strings.TrimSpace(c.Line())
}

// turn returns when each loop has run what it had been given.
func turn(t *testing.T, g *loop.Group) {
	t.Helper()
	for range 2 { // the second follows the end of the first's turn
		for l := range g.Loops() {
			_, err := loop.Submit(l, func() (bool, error) { return true, nil }).Wait(t.Context())
			testkit.Must(t, err)
		}
	}
}

// blocker makes the command "block" hold its loop until release, or the end of the test.
func blocker(t *testing.T, script *handler.Script) (blocked <-chan struct{}, release func()) {
	entered, released := make(chan struct{}), make(chan struct{})
	script.Block = func() {
		close(entered)
		select {
		case <-released:
		case <-t.Context().Done():
		}
	}
	return entered, sync.OnceFunc(func() { close(released) })
}

func expectEvents(t *testing.T, script *handler.Script, want map[string]int) {
	t.Helper()
	got := map[string]int{}
	for _, n := range want {
		for range n {
			got[testkit.Receive(t, "an event", script.Events)]++
		}
	}
	if !maps.Equal(got, want) || len(script.Events) > 0 {
		t.Fatalf("got the events %v and %d more, want %v", got, len(script.Events), want)
	}
}

func expectError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %v with %q", err, kind, text)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// takenAddr returns an address that is in use.
func takenAddr(t *testing.T) string {
	t.Helper()
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = ln.Close() })
	return ln.Addr().String()
}
