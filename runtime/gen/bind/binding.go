package bind

import (
	"log/slog"
	"net"
	"sync"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/server"
)

// A binding is one address, and its sockets: several with reuse_port.
type binding struct {
	binder  *binder
	network string
	key     string
	sockets []server.Binding
	leases  []Lease
	open    atomic.Int32 // of the sockets

	mu     sync.Mutex // so that each loop hears of its socket before it hears of the Close
	closed bool
}

func (b *binder) serve(network string, sockets []server.Binding) *binding {
	h := &binding{binder: b, network: network, key: Key(network, sockets[0].Local.String()), sockets: sockets}
	h.open.Store(int32(len(sockets)))
	b.listener.Addresses.Add(1)
	for _, s := range sockets {
		if part, ok := b.listener.Config.UDP.(lessor); ok {
			h.leases = append(h.leases, part.Lease(s, h.key, h.socketClosed))
		} else {
			h.leases = append(h.leases, newStream(s, h.socketClosed))
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, s := range sockets {
		told := s.Place.Loop.Tell(func() { h.serve(i) })
		if !told {
			h.leases[i].Discard()
		}
	}
	return h
}

// serve runs on the loop of the ith socket.
func (h *binding) serve(i int) {
	worker := h.sockets[i].Place.Worker
	if worker.Phase >= executor.StopAccepting { // the shutdown has been here, and will not be back
		h.leases[i].Discard()
		return
	}
	if i == 0 {
		h.log("listening")
	}
	if err := h.leases[i].Serve(); err != nil {
		worker.Report("cannot serve an address", err, h.attrs()...)
		h.Close()
	}
}

// Addr implements loop.Binding.
func (h *binding) Addr() net.Addr { return h.sockets[0].Local }

// Close implements loop.Binding.
func (h *binding) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return
	}
	h.closed = true
	for _, l := range h.leases {
		l.Free()
	}
	h.binder.letGo(h.key)
	for i, s := range h.sockets {
		s.Place.Loop.Tell(func() { h.retire(i) }) // a loop that has stopped has closed its sockets
	}
}

func (h *binding) retire(i int) {
	h.leases[i].Retire()
	if i == 0 && h.sockets[0].Place.Worker.Phase < executor.StopAccepting {
		h.log("stopped listening")
	}
}

func (h *binding) socketClosed() {
	left := h.open.Add(-1)
	if left == 0 {
		h.binder.listener.Addresses.Add(-1)
		h.binder.release()
	}
}

// log runs on the loop of the first socket.
func (h *binding) log(msg string) {
	h.sockets[0].Place.Worker.LogLimited(executor.Addresses, slog.LevelInfo, msg, h.attrs())
}

func (h *binding) attrs() []slog.Attr {
	return []slog.Attr{h.binder.listener.Label, slog.String("network", h.network), slog.String("address", h.Addr().String())}
}
