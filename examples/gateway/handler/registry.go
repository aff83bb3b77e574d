package handler

import (
	"errors"
	"sync"

	"github.com/loopgen/loopgen/runtime/loop"
)

// A Registry has the devices that are online. All loops share it, so it has a
// lock, and holds Refs and not Conns. A Ref never blocks or runs anything inline,
// so it can be used under the lock.
type Registry struct {
	mu      sync.Mutex
	devices map[ID]loop.Ref[Packet]
}

// NewRegistry runs once for the server.
func NewRegistry() *Registry { return &Registry{devices: map[ID]loop.Ref[Packet]{}} }

// add displaces the connection that had id. If that one's loop is too busy to be
// told, it fails with loop.ErrFull, so that no ID is left with two.
func (r *Registry) add(id ID, device loop.Ref[Packet]) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if old, ok := r.devices[id]; ok {
		err := old.Do(func(c conn) { _ = dismiss(c, "logged in elsewhere") }) // it closes either way
		if errors.Is(err, loop.ErrFull) {
			return err
		}
	}
	r.devices[id] = device
	return nil
}

// remove leaves id alone if another connection has it by now.
func (r *Registry) remove(id ID, device loop.Ref[Packet]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.devices[id] == device {
		delete(r.devices, id)
	}
}

// send queues a copy of p. It fails with loop.ErrClosed or loop.ErrFull.
func (r *Registry) send(id ID, p Packet) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	device, ok := r.devices[id]
	if !ok {
		return loop.ErrClosed
	}
	return device.Send(p)
}
