package loop

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

var networks = []string{"tcp", "tcp4", "tcp6", "udp", "udp4", "udp6", "unix"}

func isTCP(network string) bool { return strings.HasPrefix(network, "tcp") }
func isUDP(network string) bool { return strings.HasPrefix(network, "udp") }

// splitAddress reads an address as a spec gives it. One without a scheme is on
// the plain network.
func splitAddress(text, plain string) (network, address string, err error) {
	network, address, ok := strings.Cut(text, "://")
	if !ok {
		network, address = plain, text
	}
	if network = strings.ToLower(network); !slices.Contains(networks, network) {
		return "", "", fmt.Errorf("address %q: the scheme must be one of %s", text, strings.Join(networks, ", "))
	}
	if address == "" {
		return "", "", fmt.Errorf("address %q is empty", text)
	}
	if network != "unix" && strings.Trim(address, "0123456789") == "" {
		address = ":" + address
	}
	return network, address, nil
}

// unmap turns an IPv4 address that came through a dual-stack socket into a plain one.
func unmap(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }

// RemoteAddr returns the peer's address. It is nil until a dial has connected.
func (c Conn[Out]) RemoteAddr() net.Addr { return c.s.remoteAddr(c.sender) }

// LocalAddr returns this end's address. It is nil until a dial has connected. On a
// UDP listener it is the address that the sender asked, from which replies leave.
func (c Conn[Out]) LocalAddr() net.Addr {
	if c.sender == (sender{}) || !c.sender.Value().Local.IsValid() {
		return c.s.local
	}
	port := c.s.local.(*net.UDPAddr).AddrPort().Port()
	return net.UDPAddrFromAddrPort(netip.AddrPortFrom(c.sender.Value().Local, port))
}

func (s *Socket) remoteAddr(from sender) net.Addr {
	switch {
	case from != sender{}:
		return net.UDPAddrFromAddrPort(from.Value().Remote)
	case s.rare != nil && s.rare.dialed != nil && s.rare.dialed.remote != nil:
		return s.rare.dialed.remote
	case s.local == nil || s.is(datagram):
		return nil
	}
	return peerAddr(s.remote)
}

// peerAddr returns the address of an accepted connection's peer.
func peerAddr(a netip.AddrPort) net.Addr {
	if !a.IsValid() {
		return &net.UnixAddr{Net: "unix", Name: "@"} // as net names a client that is not bound
	}
	return net.TCPAddrFromAddrPort(a)
}
