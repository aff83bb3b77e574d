package listeners

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/listeners/handler"
	"github.com/loopgen/loopgen/internal/e2e/listeners/stream"
	"github.com/loopgen/loopgen/internal/e2e/listeners/tuned"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/kerneltest"
)

func TestAcceptorSeesTheListenersLife(t *testing.T) {
	events, verdicts := make(chan string, 8), make(chan func() error, 1)
	log := testkit.NewLog(t)
	s := start(t, stream.New, stream.Config{Logger: log.Logger(), Hooks: handler.Hooks{
		Listen: func(local net.Addr) error { events <- fmt.Sprint("listen ", local); return nil },
		Accept: func(remote net.Addr) error { events <- fmt.Sprint("accept ", remote); return (<-verdicts)() },
		Close:  func(cause error) { events <- fmt.Sprint("close ", cause) },
	}})
	next := func(want ...any) { equal(t, "event", testkit.Receive(t, "an event", events), fmt.Sprint(want...)) }
	connect := func(verdict func() error) *testkit.Client {
		verdicts <- verdict
		c := testkit.Dial(t, s.GatedAddr())
		next("accept ", c.LocalAddr())
		return c
	}
	next("listen ", s.GatedAddr())
	for range 3 { // as many as max_connections, which they must not use up
		equal(t, "refused", connect(func() error { return errors.New("no") }).Rest(), "")
		equal(t, "panicked", connect(func() error { panic("in the gate") }).Rest(), "")
	}
	log.Await(t, "in the gate")
	equal(t, "admitted", ask(connect(func() error { return nil }), "hello"), "hello")
	served(t, s.PlainAddr())
	testkit.Must(t, s.Shutdown(t.Context()))
	next("close <nil>")
	equal(t, "further events", len(events), 0)
}

func TestOnListenCanFailTheStart(t *testing.T) {
	testkit.NoLeaks(t)
	refusal := errors.New("not registered")
	s, err := stream.New(stream.Config{Logger: quiet(t), Hooks: handler.Hooks{
		Listen: func(net.Addr) error { return refusal },
		Close:  func(error) { t.Error("OnClose ran after a failed OnListen") },
	}})
	testkit.Must(t, err)
	equal(t, "Run returns the refusal", errors.Is(s.Run(t.Context()), refusal), true)
}

func TestAcceptorMayShutTheServerDown(t *testing.T) {
	testkit.NoLeaks(t)
	var s *stream.Server
	stop := func() error { return s.Shutdown(t.Context()) }
	s, err := stream.New(stream.Config{Logger: quiet(t), Hooks: handler.Hooks{
		Listen: func(net.Addr) error { return stop() },
		Close:  func(error) { _ = stop() },
	}})
	testkit.Must(t, err)
	result := make(chan error, 1)
	go func() { result <- s.Run(t.Context()) }()
	testkit.Must(t, testkit.Receive(t, "Run to return", result))
}

func TestMaxConnections(t *testing.T) {
	log := testkit.NewLog(t)
	s := start(t, stream.New, stream.Config{Logger: log.Logger()})
	first, _, _ := served(t, s.GatedAddr()), served(t, s.GatedAddr()), served(t, s.GatedAddr())
	for range 5 {
		equal(t, "past the limit", testkit.Dial(t, s.GatedAddr()).Rest(), "")
	}
	equal(t, "complaints", strings.Count(log.String(), "max_connections is reached"), 1)
	served(t, s.PlainAddr())

	testkit.Must(t, first.Close())
	workers := s.WorkerGroup()
	testkit.Eventually(t, "the close", func() bool { return workers.Loop(0).Connections()+workers.Loop(1).Connections() == 3 })
	on(t, workers.Loop(0), func() {}) // which ends the turn that counted it out
	served(t, s.GatedAddr())
	equal(t, "past the limit again", testkit.Dial(t, s.GatedAddr()).Rest(), "")
}

// A close that is not told blocks its loop until the peer acknowledges.
func TestRefusalDoesNotLingerOnTheLoop(t *testing.T) {
	testkit.NoLeaks(t)
	s, err := tuned.New(tuned.Config{Logger: quiet(t), Hooks: handler.Hooks{Accept: func(net.Addr) error { return errors.New("no") }}})
	testkit.Must(t, err)
	lingers := make(chan bool, 8)
	ctx, stop := context.WithCancel(kerneltest.WatchCloses(t.Context(), func(linger *time.Duration) { lingers <- linger != nil }))
	defer stop()
	go func() { _ = s.Run(ctx) }() // without an address, the wait below fails
	testkit.Eventually(t, "the start", func() bool { return s.StreamAddr() != nil })
	testkit.Dial(t, s.StreamAddr())
	equal(t, "told of the linger", testkit.Receive(t, "the close", lingers), true)
}
