package loop

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/runtime/internal/supervisor"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// An inherited socket is one that the process was given, to serve for a while.
// It outlives the server, so what waits in it at a stop is left for the next.

// locate reads the listener's address: one to bind, or a descriptor as in fd://3.
func (ln *listener) locate() (err error) {
	c, plain := &ln.config, "tcp"
	if c.UDP {
		plain = "udp"
	}
	if number, ok := strings.CutPrefix(strings.ToLower(c.Address), "fd://"); ok {
		fd, err := strconv.ParseUint(number, 10, 31)
		if err != nil {
			return fmt.Errorf("address %q: want the number of a descriptor, as in fd://3", c.Address)
		}
		ln.inherited = []int{int(fd)}
		return nil
	}
	ln.network, ln.address, err = splitAddress(c.Address, plain)
	if err == nil && isUDP(ln.network) != c.UDP {
		err = fmt.Errorf("address %q: the server was generated for %s", c.Address, plain)
	}
	return err
}

// assignSockets gives the listeners the sockets that the supervisor has for them.
func (s *Server) assignSockets(from supervisor.Supervisor) error {
	wanted := make([]*supervisor.Listener, len(s.listeners))
	for i, ln := range s.listeners {
		wanted[i] = &supervisor.Listener{Name: ln.config.Name, UDP: ln.config.UDP, Network: ln.network, Address: ln.address, FDs: ln.inherited}
	}
	err := from.Assign(wanted)
	for i, ln := range s.listeners {
		ln.inherited = wanted[i].FDs
	}
	return err
}

// inherit is like listen. Its sockets go to the loops in turn, from the nth.
func (ln *listener) inherit(kernel sys.Kernel, loops []*reactor, n int) (bindings []binding, err error) {
	if _, real := kernel.(sys.Host); !real {
		return nil, fmt.Errorf("listener %s on %s: %w", ln.config.Name, ln.config.Address, errNoDescriptors)
	}
	ln.config.ReusePort = false // there is no socket for each loop, so the chooser spreads the connections
	for i, fd := range ln.inherited {
		b := binding{listener: ln, loop: loops[(n+i)%len(loops)]}
		if err := b.inherit(fd); err != nil {
			return bindings, fmt.Errorf("listener %s: %w", ln.config.Name, err)
		}
		bindings = append(bindings, b)
		ln.server.log.Info("inherited a socket", ln.label, "fd", fd, "local", b.Local.String())
	}
	ln.bound = bindings[0].Local
	ln.network = ln.bound.Network()
	return bindings, nil
}

var errNoDescriptors = errors.New("a simulated network has no descriptors")

func (b *binding) inherit(fd int) error {
	c := &b.listener.config
	local, err := sys.Describe(fd)
	switch {
	case err != nil:
		return err
	case c.UDP && !isUDP(local.Network()):
		return fmt.Errorf("descriptor %d is a %s socket, on %s, but the listener needs udp", fd, local.Network(), local)
	case !c.UDP && isUDP(local.Network()):
		return fmt.Errorf("descriptor %d is a udp socket, on %s, but the listener needs tcp or unix", fd, local)
	}
	b.options = c.ChildOptions.forNetwork(local.Network())
	b.options.Inherited = true
	b.Endpoint, err = sys.Inherit(fd, local, b.options)
	return err
}
