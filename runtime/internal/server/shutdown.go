package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// Grace is how long a step of a shutdown gets once the time is up: enough for
// code that heeds its context, and no wait for code that never will.
const Grace = time.Second

// Shutdown stops the server, and waits for that unless it would wait for the caller.
func (s *Server) Shutdown(ctx context.Context) error {
	s.askStop()
	begun := s.begun.Swap(true)
	if !begun {
		go s.stop()
	}
	if executor.HoldsUpShutdown() {
		return nil
	}
	return s.wait(ctx)
}

var errStuck = fmt.Errorf("the stop is stuck in a call that does not return, such as a write to the log: %w", executor.ErrShutdownTimeout)

// wait returns once the server has stopped, or should have long since. The end of
// ctx cuts the stop short.
func (s *Server) wait(ctx context.Context) error {
	<-s.stopping.Done()
	const year = 365 * 24 * time.Hour // so that the sum cannot overflow
	overdue := time.NewTimer(min(s.DrainDelay, year) + min(s.Config.ShutdownTimeout, year) + 4*Grace)
	defer overdue.Stop()
	select {
	case <-s.done:
		return s.err()
	case <-overdue.C:
		return errors.Join(s.err(), errStuck)
	case <-ctx.Done():
		s.hurry()
		return ctx.Err()
	}
}

// stop shuts down from the outside in, so that each part can still use those
// that stop after it.
func (s *Server) stop() {
	defer close(s.done)
	defer s.Resources.Pool.Dismiss(true)
	defer s.reach(s.hurried, Stopped)
	if s.Cause != nil && !s.isGuest() && !s.Groups[0].Loops()[0].IsOpen() {
		s.abandon()
		return
	}
	deadline := time.Now().Add(s.Config.ShutdownTimeout)
	ctx, cancel := context.WithDeadline(s.hurried, deadline)
	defer cancel()

	s.closeListeners(ctx)
	if !s.drain(ctx, executor.DrainAccepted) || !s.drain(ctx, executor.DrainDialed) {
		s.abortConnections()
	} else if s.Resources.Aborted.Connections.Load() > 0 { // by a group that stopped first
		s.Fail(s.Resources.Aborted.String(), executor.ErrShutdownTimeout)
	}
	s.reach(ctx, Drained)

	left := time.Until(deadline)
	if ctx.Err() != nil {
		left = 0
	}
	var stopped []<-chan struct{}
	for _, g := range s.Groups {
		stopped = append(stopped, s.stopGroup(g, s.Config.QuietPeriod, left))
	}
	for i, g := range s.Groups {
		if !WithGrace(ctx, stopped[i]) {
			s.Fail("a loop of group "+g.Label+" has not stopped", executor.ErrShutdownTimeout)
		}
	}
}

// abortConnections ends a drain whose time is up.
func (s *Server) abortConnections() {
	ctx, cancel := context.WithTimeout(context.Background(), Grace)
	defer cancel()
	closed := s.drain(ctx, executor.AbortAll)
	if s.Resources.Aborted.Connections.Load() > 0 {
		s.Fail(s.Resources.Aborted.String(), executor.ErrShutdownTimeout)
	}
	if !closed {
		s.Fail(fmt.Sprintf("the handlers of %d connections have not returned", s.connections(executor.AbortAll)), executor.ErrShutdownTimeout)
	}
}

// abandon undoes a start that could not open even one poller. It sets no timer:
// Go would open its own poller for that, and crash if descriptors have run out.
func (s *Server) abandon() {
	s.closeListeners(context.Background())
	for _, g := range s.Groups {
		g.Shutdown(0, 0)
		<-g.Done()
	}
}

// advance takes the loops to phase p, and returns a channel for each to say so.
func (s *Server) advance(p executor.Phase) (results []<-chan error) {
	for l, w := range s.Resources.All {
		if w.IsOpen() {
			results = append(results, l.Ask(func() error { w.Advance(p); return nil }))
		}
	}
	return results
}

func (s *Server) closeListeners(ctx context.Context) {
	for _, closed := range s.advance(executor.StopAccepting) {
		select {
		case <-closed: //nolint:errcheck // only a loop that has stopped refuses
		case <-ctx.Done():
		}
	}
	s.reach(ctx, Closed)
}

// drain begins phase p, and reports whether its connections closed in time.
func (s *Server) drain(ctx context.Context, p executor.Phase) bool {
	s.advance(p)
	for s.connections(p) > 0 {
		select {
		case <-s.Resources.Emptied:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// connections counts those that phase p closes.
func (s *Server) connections(p executor.Phase) (n int) {
	for _, t := range s.Sites {
		if t.DrainPhase() <= p {
			n += int(t.Open.Load())
		}
	}
	return n
}

// WithGrace reports whether done is closed by a grace after the end of ctx.
func WithGrace(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-ctx.Done():
	}
	select {
	case <-done:
		return true
	case <-time.After(Grace):
		return false
	}
}
