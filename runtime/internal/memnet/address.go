package memnet

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

var (
	loopback = netip.MustParseAddr("127.0.0.1")
	// elsewhere is what every name but localhost resolves to. It is reserved for
	// documentation.
	elsewhere = netip.MustParseAddr("192.0.2.1")
)

// resolve reads an address without asking anyone. Port 0 becomes a fresh one.
func (n *Network) resolve(network, address string) (net.Addr, error) {
	if network == "unix" {
		return &net.UnixAddr{Net: network, Name: address}, nil
	}
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("address %s: the port must be a number up to 65535", address)
	}
	if port == 0 {
		port = uint64(n.unboundPort(network))
	}
	ip, err := netip.ParseAddr(host)
	switch {
	case err == nil:
	case host == "" && strings.HasSuffix(network, "4"):
		ip = netip.IPv4Unspecified()
	case host == "":
		ip = netip.IPv6Unspecified()
	case host == "localhost":
		ip = loopback
	default:
		ip = elsewhere
	}
	return onNetwork(network, netip.AddrPortFrom(ip, uint16(port))), nil
}

// freshPort goes round the upper half of the ports.
func (n *Network) freshPort() uint16 {
	n.lastPort++
	return n.lastPort | 1<<15
}

// unboundPort returns a fresh one that no listener has, if any is left.
func (n *Network) unboundPort(network string) (number uint16) {
	for range 1 << 15 {
		number = n.freshPort()
		if n.listeners[port{network: strings.TrimRight(network, "46"), number: number}] == nil {
			break
		}
	}
	return number
}

// A port is what the addresses that could clash have in common.
type port struct {
	network string
	number  uint16
	path    string // of a Unix socket
}

func portOf(a net.Addr) port {
	if a.Network() == "unix" {
		return port{network: "unix", path: a.String()}
	}
	return port{network: a.Network(), number: ipOf(a).Port()}
}

// source returns an address from which to connect to another.
func (n *Network) source(to net.Addr) net.Addr {
	if to.Network() == "unix" {
		return &net.UnixAddr{Net: "unix", Name: "@"}
	}
	return onNetwork(to.Network(), netip.AddrPortFrom(loopback, n.freshPort()))
}

// concrete replaces a wildcard with the address that a connection arrives at.
func concrete(a net.Addr) net.Addr {
	if ip := ipOf(a); ip.Addr().IsUnspecified() {
		return onNetwork(a.Network(), netip.AddrPortFrom(loopback, ip.Port()))
	}
	return a
}

func onNetwork(network string, a netip.AddrPort) net.Addr {
	if strings.HasPrefix(network, "udp") {
		return net.UDPAddrFromAddrPort(a)
	}
	return net.TCPAddrFromAddrPort(a)
}

// ipOf returns the zero value for a Unix socket.
func ipOf(a net.Addr) netip.AddrPort {
	if a, ok := a.(interface{ AddrPort() netip.AddrPort }); ok {
		return a.AddrPort()
	}
	return netip.AddrPort{}
}

// listenersAt returns the sockets that are bound to a: several with reuse_port.
func (n *Network) listenersAt(a net.Addr) (found []*socket) {
	for _, l := range n.listeners[portOf(a)] {
		if concrete(l.local).String() == concrete(a).String() {
			found = append(found, l)
		}
	}
	return found
}

// wildcardsAt returns the sockets that have a's port on every address.
func (n *Network) wildcardsAt(a net.Addr) (found []*socket) {
	for _, l := range n.listeners[portOf(a)] {
		if ipOf(l.local).Addr().IsUnspecified() {
			found = append(found, l)
		}
	}
	return found
}
