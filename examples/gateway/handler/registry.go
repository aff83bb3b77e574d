package handler

import (
	"errors"
	"sync"

	"github.com/loopgen/loopgen/examples/gateway/packet"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Registry has the devices that are online. All loops share it, so it has a
// lock, and holds Refs and not Conns. A Ref never blocks or runs anything inline,
// so it can be used under the lock.
type Registry struct {
	mu      sync.Mutex
	devices map[packet.ID]loop.Ref[packet.Reply]
}

// NewRegistry runs once for the server.
func NewRegistry() *Registry { return &Registry{devices: map[packet.ID]loop.Ref[packet.Reply]{}} }

// add displaces the connection that had id. If that one's loop is too busy to be
// told, it fails with loop.ErrFull, so that no ID is left with two.
func (r *Registry) add(id packet.ID, device loop.Ref[packet.Reply]) error {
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
func (r *Registry) remove(id packet.ID, device loop.Ref[packet.Reply]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.devices[id] == device {
		delete(r.devices, id)
	}
}

// send queues a copy of command. It fails with loop.ErrClosed or loop.ErrFull.
func (r *Registry) send(id packet.ID, command packet.Command) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	device, ok := r.devices[id]
	if !ok {
		return loop.ErrClosed
	}
	return device.Send(packet.Reply{Body: command.ReplyBody()})
}
