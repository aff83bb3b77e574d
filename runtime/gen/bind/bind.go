// Package bind binds a listener to more addresses while its server runs, and closes
// them again. It is for generated code.
//
// Neither a Bind nor a Close waits for a loop: the caller may be one, or hold a lock
// that a handler wants. So the caller opens and frees the address itself, and tells
// the socket's loop afterwards. A shutdown finds such sockets on their loops, as it
// does any other.
//
// Close accepts what is in the backlog, and puts a blank socket on the descriptor's
// number. The address is then free at once, and the number stays reserved until the
// loop has taken it out of its poller. A closed UDP socket still needs its address for
// its last answers, so a Bind of that address shares the socket and takes over the
// reading.
package bind

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/loop"
)

// maxAddresses is the most that Bind may have open for one listener.
const maxAddresses = 1 << 16

var (
	errNotStarted = fmt.Errorf("the server has not started: %w", loop.ErrClosed)
	errStopping   = fmt.Errorf("the server has been asked to stop: %w", loop.ErrClosed)
	errTooMany    = fmt.Errorf("it has %d addresses already: %w", maxAddresses, loop.ErrFull)
)

// A Lease is one socket of an address that can be closed while the server runs.
type Lease interface {
	// Serve runs on the socket's loop, which then owns it come what may.
	Serve() error
	// Discard closes a socket that is not to be served.
	Discard()
	// Free makes the address available, once, from any goroutine.
	Free()
	// Retire follows Free on the loop, and closes the socket once its clients are seen to.
	Retire()
}

// A lessor is the part of a listener whose sockets are not streams.
type lessor interface {
	Lease(b server.Binding, key string, closed func()) Lease
}

type binder struct {
	started  atomic.Bool // the next three are set
	listener *server.Listener
	kernel   sys.Kernel
	running  context.Context

	mu    sync.Mutex
	count int             // of the bindings that are opening, open or closing
	turn  int             // spreads the sockets over the loops
	held  map[string]bool // by Key
}

// New returns the Binder of the ith listener, which need not have been added yet.
func New(s *server.Server, i int) loop.Binder {
	b := &binder{turn: i, held: map[string]bool{}}
	var own int32 // the addresses from the start
	s.On(server.Bound, func(running context.Context) {
		ln, first := s.Listener(i)
		b.listener, b.running = ln, running
		for l := range ln.Places {
			b.kernel = l.Kernel // they all have the same
		}
		if first != nil {
			network, _, _ := ln.SplitAddress(ln.Config.Address) // empty for a descriptor
			b.held[Key(network, first.String())] = true
		}
		own = ln.Addresses.Load()
		b.started.Store(true)
	})
	s.On(server.Closed, func(context.Context) {
		if own > 0 {
			b.listener.Addresses.Add(-own)
		}
	})
	return b
}

// Bind implements loop.Binder.
func (b *binder) Bind(addr string) (loop.Binding, error) {
	if !b.started.Load() {
		return nil, fmt.Errorf("cannot bind %q: %w", addr, errNotStarted)
	}
	bound, err := b.bind(addr)
	if err != nil {
		return nil, fmt.Errorf("listener %s cannot bind %q: %w", b.listener.Config.Name, addr, err)
	}
	return bound, nil
}

func (b *binder) bind(addr string) (*binding, error) {
	network, address, err := b.listener.SplitAddress(addr)
	if err == nil && network != "unix" {
		address, err = hostPort(network, address)
	}
	if err != nil {
		return nil, err
	}
	turn, err := b.reserve(Key(network, address))
	if err != nil {
		return nil, err
	}
	sockets, err := b.open(network, address, turn)
	if err != nil {
		for _, s := range sockets {
			s.Close()
		}
		b.release()
		return nil, err
	}
	return b.serve(network, sockets), nil
}

// reserve counts a binding in, and returns its turn.
func (b *binder) reserve(key string) (turn int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.running.Err() != nil:
		return 0, errStopping
	case b.count >= maxAddresses:
		return 0, errTooMany
	case b.listener.Config.ReusePort && b.held[key]: // which the system would allow
		return 0, syscall.EADDRINUSE
	}
	b.count++
	b.turn++
	return b.turn, nil
}

func (b *binder) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.count--
}

// open returns the sockets that it has even if it fails.
func (b *binder) open(network, address string, turn int) ([]server.Binding, error) {
	sockets, err := b.listener.OpenSockets(b.kernel, network, address, turn)
	if err != nil {
		return sockets, err
	}
	key := Key(network, sockets[0].Local.String())
	if !b.hold(key) { // another Bind has overtaken this one, or a name has hidden the address from reserve
		return sockets, syscall.EADDRINUSE
	}
	if b.listener.Bound != nil {
		err = b.listener.Bound(sockets[0].Local)
	}
	if b.running.Err() != nil { // a lookup or an OnListen can take long
		err = errStopping
	}
	if err != nil {
		b.letGo(key)
	}
	return sockets, err
}

// hold reports whether the caller may have an address that the system has given it.
func (b *binder) hold(key string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.listener.Config.ReusePort && b.held[key]
	b.held[key] = true
	return !taken
}

func (b *binder) letGo(key string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.held, key)
}
