// Package admit applies a listener's max_connections and its acceptor. It is for
// generated code.
package admit

import (
	"errors"
	"net"
	"net/netip"
	"sync"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/server"
)

var errTooMany = errors.New("max_connections is reached")

// Rules decide which connections a listener takes.
type Rules struct {
	MaxConnections int

	// The acceptor's methods. Their calls never overlap.
	OnListen func(local net.Addr) error
	OnAccept func(remote net.Addr) error
	OnClose  func(cause error)

	mu     sync.Mutex
	opened bool // OnListen has succeeded, so OnClose is owed
}

// Listening follows the bind.
func (r *Rules) Listening(local net.Addr) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.OnListen != nil {
		err = executor.Awaited(func() error { return r.OnListen(local) })
	}
	r.opened = err == nil
	return err
}

// Admit counts a connection in, or counts and reports why not.
func (r *Rules) Admit(a *server.Acceptor, peer netip.AddrPort) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.MaxConnections > 0 && int(a.Listener.Open.Load()) >= r.MaxConnections {
		a.Place.Count(conn.RefusedLimit, 1)
		a.Complain("refusing connections", errTooMany)
		return false
	}
	var err error
	if r.OnAccept != nil {
		err = executor.Try(func() error { return r.OnAccept(conn.PeerAddr(peer)) })
	}
	switch {
	case err == nil:
		a.Listener.Open.Add(1)
	case executor.AsPanic(err) != nil:
		a.Failed(err)
	default:
		a.Place.Count(conn.RefusedAcceptor, 1)
	}
	return err == nil
}

// Closed says that nothing more will be accepted.
func (r *Rules) Closed(cause error) error {
	if r.OnClose == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.opened {
		return nil
	}
	return executor.Awaited(func() error { r.OnClose(cause); return nil })
}
