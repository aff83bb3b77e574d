package server

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// An inherited socket is one that the process was given, to serve for a while.
// It outlives the server, so what waits in it at a stop is left for the next.
//
// child_options apply to it, but backlog, reuse_address and reuse_port do not. Whoever
// holds it shares its blocking mode, which systemd and os/exec set as they start a
// process. So a loop polls it before each accept, and never waits for a datagram. The
// loop also removes it from its poller, which a close alone would not do.

// locate reads the listener's address: one to bind, or a descriptor as in fd://3.
func (ln *Listener) locate() (err error) {
	c := &ln.Config
	if number, ok := strings.CutPrefix(strings.ToLower(c.Address), "fd://"); ok {
		fd, err := strconv.ParseUint(number, 10, 31)
		if err != nil {
			return fmt.Errorf("address %q: want the number of a descriptor, as in fd://3", c.Address)
		}
		ln.socket.FDs = []int{int(fd)}
		return nil
	}
	ln.socket.Network, ln.socket.Address, err = ln.SplitAddress(c.Address)
	return err
}

// inherit is like OpenSockets. Its sockets go to the loops in turn, from the nth.
func (ln *Listener) inherit(kernel sys.Kernel, n int) (bindings []Binding, err error) {
	if _, real := kernel.(sys.Host); !real {
		return nil, fmt.Errorf("listener %s on %s: a simulated network has no descriptors", ln.Config.Name, ln.Config.Address)
	}
	loops := ln.loops()
	for i, fd := range ln.socket.FDs {
		b := Binding{Listener: ln, Kernel: kernel, Place: ln.Places[loops[(n+i)%len(loops)]]}
		if err := b.inherit(fd); err != nil {
			return bindings, fmt.Errorf("listener %s: %w", ln.Config.Name, err)
		}
		bindings = append(bindings, b)
		ln.log.Info("inherited a socket", ln.Label, "fd", fd, "local", b.Local.String())
	}
	ln.socket.Network = bindings[0].Local.Network()
	return bindings, nil
}

func (b *Binding) inherit(fd int) error {
	ln := b.Listener
	local, err := sys.Describe(fd)
	switch {
	case err != nil:
		return err
	case ln.Shared && !IsUDP(local.Network()):
		return fmt.Errorf("descriptor %d is a %s socket, on %s, but the listener needs udp", fd, local.Network(), local)
	case !ln.Shared && IsUDP(local.Network()):
		return fmt.Errorf("descriptor %d is a udp socket, on %s, but the listener needs tcp or unix", fd, local)
	}
	b.Options = SocketOptions(&ln.Options, local.Network())
	b.Options.Inherited = true
	b.Endpoint, err = ln.Inherit(fd, local, b.Options)
	return err
}
