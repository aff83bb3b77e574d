package loop

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// grace is how long a step of a shutdown gets once the time is up: enough for
// code that heeds its context, and no wait for code that never will.
const grace = time.Second

// Shutdown is for generated code.
func (s *Server) Shutdown(ctx context.Context) error {
	s.stopping.raise()
	if s.begin() {
		go s.stop(nil)
	}
	if calledFrom(loopFrame, poolFrame, errandFrame, stateFrame, hookFrame) {
		return nil // the shutdown waits for the caller
	}
	return s.wait(ctx)
}

var errStuck = fmt.Errorf("the stop is stuck in a call that does not return, such as a write to the log: %w", ErrShutdownTimeout)

// wait returns once the server has stopped, or should have long since. The end of
// ctx cuts the stop short.
func (s *Server) wait(ctx context.Context) error {
	<-s.stopping.c
	const year = 365 * 24 * time.Hour // so that the sum cannot overflow
	overdue := time.NewTimer(min(s.config.DrainDelay, year) + min(s.config.ShutdownTimeout, year) + 4*grace)
	defer overdue.Stop()
	select {
	case <-s.done:
		return s.err()
	case <-overdue.C:
		return errors.Join(s.err(), errStuck)
	case <-ctx.Done():
		s.hurried.raise()
		return ctx.Err()
	}
}

// delay goes on serving, while load balancers find out that the server is not ready.
func (s *Server) delay() {
	if s.config.DrainDelay == 0 || s.err() != nil {
		return
	}
	for _, l := range s.workers {
		l.tell(func() { l.phase = max(l.phase, delaying) })
	}
	s.log.Info("serving until the drain delay is over", "delay", s.config.DrainDelay)
	select {
	case <-time.After(s.config.DrainDelay):
	case <-s.hurried.c:
	case <-s.crippled.c:
	}
}

// stop shuts down from the outside in, so that each part can still use those
// that stop after it.
func (s *Server) stop(cause error) {
	defer close(s.done)
	defer s.stopMonitor()
	if cause != nil && !s.groups[0].loops[0].isOpen() {
		s.abandon(cause)
		return
	}
	deadline := time.Now().Add(s.config.ShutdownTimeout)
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	go func() {
		select {
		case <-s.hurried.c:
			cancel()
		case <-ctx.Done():
		}
	}()

	s.closeListeners(ctx, cause)
	if !s.drain(ctx, drainAccepted) || !s.drain(ctx, drainDialed) {
		s.abortConnections()
	}

	s.stopRunners()
	returned := make(chan struct{})
	go func() { s.running.Wait(); close(returned) }()
	if !withGrace(ctx, returned) {
		s.failed("the Run method of a state has not returned", ErrShutdownTimeout)
	}

	left := time.Until(deadline)
	if ctx.Err() != nil {
		left = 0
	}
	for _, g := range s.groups {
		g.Shutdown(s.config.QuietPeriod, left)
	}
	for _, g := range s.groups {
		if !withGrace(ctx, g.done) {
			s.failed("a loop of group "+g.Name()+" has not stopped", ErrShutdownTimeout)
		}
	}
}

// abortConnections ends a drain whose time is up.
func (s *Server) abortConnections() {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	closed := s.drain(ctx, abortAll)
	if s.aborted.connections.Load() > 0 {
		s.failed(s.aborted.String(), ErrShutdownTimeout)
	}
	if !closed {
		s.failed(fmt.Sprintf("the handlers of %d connections have not returned", s.connections(abortAll)), ErrShutdownTimeout)
	}
}

// abandon undoes a start that could not open even one poller. It sets no timer:
// Go would open its own poller for that, and crash if descriptors have run out.
func (s *Server) abandon(cause error) {
	s.closeListeners(context.Background(), cause)
	for _, g := range s.groups {
		g.Shutdown(0, 0)
		<-g.done
	}
}

// advance takes the loops to phase p, and returns a channel for each to say so.
func (s *Server) advance(p phase) (results []<-chan error) {
	for _, g := range s.groups {
		for l := range g.Loops() {
			if l.r.isOpen() {
				results = append(results, l.r.ask(func() error { l.r.advance(p); return nil }))
			}
		}
	}
	return results
}

func (s *Server) closeListeners(ctx context.Context, cause error) {
	for _, closed := range s.advance(stopAccepting) {
		select {
		case <-closed: //nolint:errcheck // only a loop that has stopped refuses
		case <-ctx.Done():
		}
	}
	for _, ln := range s.listeners {
		ln.awaitArrivals(ctx)
		if err := ln.closed(cause); err != nil {
			s.failed("listener "+ln.config.Name+": OnClose", err)
		}
	}
}

// drain begins phase p, and reports whether its connections closed in time.
func (s *Server) drain(ctx context.Context, p phase) bool {
	s.advance(p)
	for s.connections(p) > 0 {
		select {
		case <-s.emptied:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// noteEmptied wakes a shutdown that is waiting for connections to go.
func (s *Server) noteEmptied() {
	select {
	case s.emptied <- struct{}{}:
	default:
	}
}

// connections counts those that phase p closes.
func (s *Server) connections(p phase) (n int) {
	for _, t := range s.sites {
		if t.drainAt <= p {
			n += int(t.open.Load())
		}
	}
	return n
}

// withGrace reports whether done is closed by a grace after the end of ctx.
func withGrace(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-ctx.Done():
	}
	select {
	case <-done:
		return true
	case <-time.After(grace):
		return false
	}
}
