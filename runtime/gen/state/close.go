package state

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Closers closes a server's state once, in reverse order of construction: when the
// server has stopped, or when New fails.
type Closers struct {
	server   *gen.Server
	states   []closing
	deadline time.Time // of the shutdown; zero if there was no drain
	kept     bool
}

// A closing is an entry of the spec's state, with the values that have been built.
type closing struct {
	name   string
	values []owned
}

type owned struct {
	io.Closer
	loop  *executor.Loop // nil for server scope
	given bool           // the loop is of a group that the server does not stop
}

// NewClosers returns empty Closers, which close what they have when s has stopped.
func NewClosers(s *gen.Server) *Closers {
	c := &Closers{server: s}
	s.On(server.Drained, func(ctx context.Context) { c.deadline, _ = ctx.Deadline() })
	s.On(server.Stopped, c.closeAll)
	return c
}

// NoError adapts a value whose Close has no result.
func NoError(value interface{ Close() }) io.Closer { return noError{value} }

type noError struct{ value interface{ Close() } }

func (n noError) Close() error {
	n.value.Close()
	return nil
}

// Add takes a value of server scope that has just been built.
func (c *Closers) Add(name string, value io.Closer) {
	c.states = append(c.states, closing{name, []owned{{Closer: value}}})
}

// AddLocal takes l's value of a state of loop scope. One state's come in a row.
func (c *Closers) AddLocal(name string, l loop.Loop, value io.Closer) {
	inner := opaque.Open(l)
	if inner == c.server.Resources.Workers[0].Loop {
		c.states = append(c.states, closing{name: name})
	}
	last := &c.states[len(c.states)-1]
	given := slices.ContainsFunc(c.server.Groups, func(g server.Group) bool { return g.Given && g.Group == inner.Group })
	last.values = append(last.values, owned{value, inner, given})
}

// Keep says that New has succeeded.
func (c *Closers) Keep() { c.kept = true }

// CloseUnlessKept is deferred by New, and so follows a constructor's panic too. New's
// own error is the one to return, so those of the Closes are logged.
func (c *Closers) CloseUnlessKept() {
	if c.kept {
		return
	}
	c.close(context.Background(), func(what string, err error) {
		c.server.Log.Error("cannot close state", "in", what, "error", err)
	})
}

func (c *Closers) closeAll(hurried context.Context) { c.close(hurried, c.server.Fail) }

// close waits for each state until the shutdown's time is up. From then on they share
// one grace. Each may take half of what is left of it, so that a Close that hangs
// leaves time for the rest.
func (c *Closers) close(hurried context.Context, fail func(what string, err error)) {
	ctx, cancel := context.WithDeadline(hurried, cmp.Or(c.deadline, time.Now().Add(c.server.Config.ShutdownTimeout)))
	defer cancel()
	grace := server.Grace
	for i, state := range slices.Backward(c.states) {
		share := grace / 2
		if i == 0 {
			share = grace
		}
		done, results := state.begin()
		select {
		case <-done:
		case <-ctx.Done():
			grace -= await(done, share)
		}
		for _, err := range failures(results) {
			fail(state.name+".Close", err)
		}
	}
}

// await waits for done, for at most limit, and returns how long that took.
func await(done <-chan struct{}, limit time.Duration) time.Duration {
	began := time.Now()
	select {
	case <-done:
	case <-time.After(limit):
	}
	return min(time.Since(began), limit)
}

// begin closes the values side by side. Its channel has room for the result of each.
func (c closing) begin() (done <-chan struct{}, results <-chan error) {
	all, errs := make(chan struct{}), make(chan error, len(c.values))
	var calls sync.WaitGroup
	for _, value := range c.values {
		calls.Go(func() { errs <- value.close() })
	}
	go func() {
		calls.Wait()
		close(all)
	}()
	return all, errs
}

var errNotReturned = fmt.Errorf("it has not returned: %w", executor.ErrShutdownTimeout)

// failures returns the errors that have come, and one more if a result has not.
func failures(results <-chan error) (errs []error) {
	come := len(results)
	for range come {
		if err := <-results; err != nil {
			errs = append(errs, err)
		}
	}
	if come < cap(results) {
		errs = append(errs, errNotReturned)
	}
	return errs
}

// close never runs beside the value's loop. That has stopped, or has never been opened,
// unless it is shared with another server or is stuck.
func (o owned) close() error {
	call := func() error { return executor.Awaited(o.Close) }
	l := o.loop
	if l == nil || l.State() == executor.Terminated || l.State() == executor.NotStarted && !l.IsOpen() {
		return call()
	}
	result := make(chan error, 1)
	if o.given && l.Tell(func() { result <- call() }) { // behind the task in which the server leaves it
		return <-result
	}
	<-l.Group.Done() // the loop has yet to close its last connections
	return call()
}
