package udp

import (
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/loopgen/loopgen/runtime/gen/bind"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/dgram"
)

// A lease is a socket that was bound while the server ran. After its Close it still
// needs the address, to send the answers that it owes. So a Bind of that address
// shares the socket, and from then on is the only one to read it.
type lease struct {
	server.Binding
	at       address
	socket   *Socket // nil until it is served
	onClosed func()
	freed    bool        // under the lock of retiring
	closed   bool        // the descriptor; likewise
	deaf     atomic.Bool // it reads no more

	retired  bool
	backlog  int // datagrams that it may still take in after that
	deadline executor.Timer
}

// retiring has the leases between their Free and the close of their descriptor.
var retiring = struct {
	sync.Mutex
	at    map[address][]*lease // several with reuse_port, or after several Binds
	taken map[net.Addr]bool    // the sockets that a Bind reads, by the Local that their descriptors share
}{at: map[address][]*lease{}, taken: map[net.Addr]bool{}}

type address struct {
	server *conn.Resources
	key    string // see bind.Key
}

// Lease is for package bind.
func (Listener) Lease(b server.Binding, key string, closed func()) bind.Lease {
	b.Unlink = nil // see succeed; from now on Free or end gives the socket back
	return &lease{Binding: b, at: address{b.Listener.Resources, key}, onClosed: closed}
}

// listen opens a socket, or shares one that is retiring from that address. Only
// opening one says what the address resolves to.
func listen(r *conn.Resources, k sys.Kernel, network, addr string, l sys.ListenOptions, o *sys.Options) (sys.Endpoint, error) {
	kernel := dgram.Of(k)
	fresh, err := kernel.ListenPacket(network, addr, l, o)
	local := fresh.Local
	if failed, ok := errors.AsType[*net.OpError](err); ok && errors.Is(err, syscall.EADDRINUSE) {
		local = failed.Addr
	}
	if local == nil {
		return fresh, err
	}
	shared, found := succeed(address{r, bind.Key(network, local.String())}, kernel, o)
	switch {
	case found && err == nil: // with reuse_port, the old socket would go on getting its share
		k.Close(fresh.FD, nil)
		return shared, nil
	case found:
		return shared, nil
	case err != nil: // one may have finished retiring since
		return kernel.ListenPacket(network, addr, l, o)
	}
	return fresh, nil
}

// succeed takes over the reading of a retiring socket.
func succeed(at address, k dgram.Kernel, o *sys.Options) (e sys.Endpoint, found bool) {
	retiring.Lock()
	defer retiring.Unlock()
	leases := retiring.at[at]
	i := slices.IndexFunc(leases, func(l *lease) bool { return !retiring.taken[l.Local] })
	if i < 0 {
		return e, false
	}
	l := leases[i]
	e, err := k.Duplicate(l.FD, l.Local, o)
	if err != nil {
		return e, false
	}
	for _, other := range leases {
		if other.Local == l.Local {
			other.deaf.Store(true)
		}
	}
	retiring.taken[l.Local] = true
	e.Unlink = func() { // if the Bind fails
		retiring.Lock()
		defer retiring.Unlock()
		delete(retiring.taken, l.Local)
	}
	return e, true
}

// unlist has the lock of retiring.
func (l *lease) unlist() {
	at := l.at
	retiring.at[at] = slices.DeleteFunc(retiring.at[at], func(other *lease) bool { return other == l })
	if len(retiring.at[at]) == 0 {
		delete(retiring.at, at)
	}
}

func (l *lease) Serve() error { return serve(l.Binding, l) }

func (l *lease) Discard() { l.end(l.Close) }

func (l *lease) Free() {
	retiring.Lock()
	defer retiring.Unlock()
	if !l.closed {
		l.freed = true
		delete(retiring.taken, l.Local)
		retiring.at[l.at] = append(retiring.at[l.at], l)
	}
}

// Retire drains the socket as a shutdown would, and with as much time.
func (l *lease) Retire() {
	s := l.socket
	if s == nil || s.FD() < 0 {
		return
	}
	l.retired, l.backlog = true, maxDrained
	l.deadline.Fire = func() { s.Abort(conn.ErrCloseTimeout) }
	s.Loop.Timers.Arm(&l.deadline, executor.Later(s.Loop.Now, s.Site.ShutdownTimeout))
	s.Shutdown(executor.DrainAccepted)
	s.Wake()
}

// takeBacklog has a retired socket read until it first finds nothing, and then no more.
func (l *lease) takeBacklog() {
	s := l.socket
	if !l.retired || s.FD() < 0 || !s.wantsInput() {
		return
	}
	more := s.receive()
	l.backlog -= len(s.batch.Datagrams)
	if more && l.backlog > 0 {
		s.Wake()
	} else {
		l.deaf.Store(true)
	}
}

// end closes the descriptor, the first time, and under the lock so that no Bind is sharing it.
func (l *lease) end(closeDescriptor func()) {
	if l.retired {
		l.Place.Loop.Timers.Disarm(&l.deadline)
	}
	retiring.Lock()
	defer retiring.Unlock()
	if !l.closed {
		l.closed = true
		if l.freed {
			l.unlist()
		} else {
			delete(retiring.taken, l.Local)
		}
		closeDescriptor()
		l.onClosed()
	}
}
