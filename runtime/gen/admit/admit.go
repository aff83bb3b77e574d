// Package admit applies a listener's max_connections and its acceptor. It is for
// generated code.
package admit

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/server"
)

var (
	errTooMany = errors.New("max_connections is reached")
	errOverlap = errors.New("it cannot be called inside another method of an acceptor; bind from a handler or a goroutine")
)

// Rules decide which connections a listener takes.
type Rules struct {
	MaxConnections int

	// The acceptor's methods. Their calls never overlap.
	OnListen func(local net.Addr) error
	OnAccept func(remote net.Addr) error
	OnClose  func(cause error)

	mu     sync.Mutex
	opened atomic.Bool // an address has been bound, so OnClose is owed
	ended  bool        // it is too late for an OnListen
}

// Attach implements server.Part.
func (r *Rules) Attach(s *server.Server, ln *server.Listener) error {
	ln.Admit = r.admit
	ln.Bound = func(local net.Addr) error {
		if err := r.listening(local); err != nil {
			return fmt.Errorf("listener %s on %s: OnListen: %w", ln.Config.Name, local, err)
		}
		return nil
	}
	s.On(server.Closed, func(context.Context) {
		if err := r.closed(s.Cause); err != nil {
			s.Fail("listener "+ln.Config.Name+": OnClose", err)
		}
	})
	return nil
}

// listening follows the binding of each address, on the goroutine that bound it.
func (r *Rules) listening(local net.Addr) error {
	switch {
	case r.OnListen == nil:
		r.opened.Store(true)
		return nil
	case executor.Inside((*Rules).decide), executor.Inside((*Rules).announce): // which hold a lock
		return errOverlap
	}
	return r.announce(local)
}

func (r *Rules) announce(local net.Addr) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return executor.ErrClosed
	}
	err := executor.Awaited(func() error { return r.OnListen(local) })
	if err == nil {
		r.opened.Store(true)
	}
	return err
}

func (r *Rules) admit(a *server.Acceptor, fd int, local net.Addr, peer netip.AddrPort) {
	a.Place.Enter()
	err := r.decide(a, peer)
	switch {
	case err == nil:
		a.HandOver(fd, local, peer)
	case executor.AsPanic(err) != nil:
		a.Fail(fd, err)
	default:
		a.Place.Loop.Kernel.Close(fd, a.Listener.Linger)
	}
}

// decide counts a connection in, or counts why not. The lock keeps the loops of a
// listener from passing its limit together.
func (r *Rules) decide(a *server.Acceptor, peer netip.AddrPort) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.MaxConnections > 0 && int(a.Listener.Open.Load()) >= r.MaxConnections {
		a.Place.Count(conn.RefusedLimit, 1)
		a.Complain("refusing connections", errTooMany)
		return errTooMany
	}
	if r.OnAccept != nil {
		err = executor.Try(func() error { return r.OnAccept(conn.PeerAddr(peer)) })
	}
	if err == nil {
		a.Listener.Open.Add(1)
	} else if executor.AsPanic(err) == nil {
		a.Place.Count(conn.RefusedAcceptor, 1)
	}
	return err
}

func (r *Rules) closed(cause error) error {
	if r.OnClose == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	if !r.opened.Load() {
		return nil
	}
	return executor.Awaited(func() error { r.OnClose(cause); return nil })
}
