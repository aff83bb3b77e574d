package supervisor

import (
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Listener is one of a server's, before it is bound.
type Listener struct {
	Name    string
	UDP     bool
	Network string // empty if its address is a descriptor
	Address string // without a scheme
	FDs     []int  // the sockets that it is to serve, instead of binding one
}

// None reports whether the listener has the address none, and so starts with no socket.
func (l *Listener) None() bool { return l.Address == "none" && l.Network != "unix" }

// A socket is one that the process was started with.
type socket struct {
	fd    int
	name  string
	local net.Addr
}

func (s socket) udp() bool { return s.local.Network() == "udp" }

func (s socket) String() string {
	text := fmt.Sprintf("descriptor %d (%s://%s", s.fd, s.local.Network(), s.local)
	if s.name != "" {
		text += ", named " + strconv.Quote(s.name)
	}
	return text + ")"
}

// Assign adds every socket to a listener's FDs, or fails. It does not guess, since a
// wrong guess could put a private listener on a public port.
func (d Systemd) Assign(listeners []*Listener) error {
	listeners = slices.DeleteFunc(slices.Clone(listeners), (*Listener).None)
	var streams, datagrams []socket
	for _, s := range d.sockets {
		if slices.ContainsFunc(listeners, func(l *Listener) bool { return slices.Contains(l.FDs, s.fd) }) {
			continue
		}
		if l := owner(s, listeners); l != nil {
			l.FDs = append(l.FDs, s.fd)
		} else if s.udp() {
			datagrams = append(datagrams, s)
		} else {
			streams = append(streams, s)
		}
	}
	var left, names []string
	for _, s := range slices.Concat(assignToLone(streams, listeners, false), assignToLone(datagrams, listeners, true)) {
		left = append(left, s.String())
	}
	if left == nil {
		return nil
	}
	for _, l := range listeners {
		kind := "tcp or unix"
		if l.UDP {
			kind = "udp"
		}
		names = append(names, fmt.Sprintf("%s (%s)", l.Name, kind))
	}
	return fmt.Errorf("no listener takes the inherited %s: name a socket after its listener with FileDescriptorName=, or pass -listen NAME=fd://N; the listeners are [%s]",
		strings.Join(left, " or "), strings.Join(names, ", "))
}

// owner returns the listener with the socket's name, or else the only one with
// its address. One whose address is a descriptor has all that it wants.
func owner(s socket, listeners []*Listener) *Listener {
	var exact, covering []*Listener
	for _, l := range listeners {
		switch {
		case l.Network == "":
		case l.Name == s.name:
			return l
		case l.UDP != s.udp():
		case sameAddress(s, l):
			exact = append(exact, l)
		case samePort(s, l) && hostOf(l).IsUnspecified():
			covering = append(covering, l)
		}
	}
	if exact == nil {
		exact = covering
	}
	if len(exact) != 1 {
		return nil
	}
	return exact[0]
}

// assignToLone gives a lone socket to the only listener of its kind, and otherwise
// returns the sockets. Among several listeners, any pairing would be a guess.
func assignToLone(sockets []socket, listeners []*Listener, udp bool) (left []socket) {
	ofKind := slices.DeleteFunc(slices.Clone(listeners), func(l *Listener) bool { return l.UDP != udp })
	if len(sockets) != 1 || len(ofKind) != 1 || ofKind[0].FDs != nil {
		return sockets
	}
	if sockets[0].name == "admin" { // meant for the admin endpoints, which bind for themselves
		return sockets
	}
	ofKind[0].FDs = []int{sockets[0].fd}
	return nil
}

// ipOf returns the zero value for a Unix socket.
func ipOf(s socket) netip.AddrPort {
	if a, ok := s.local.(interface{ AddrPort() netip.AddrPort }); ok {
		return a.AddrPort()
	}
	return netip.AddrPort{}
}

func samePort(s socket, l *Listener) bool {
	_, port, _ := net.SplitHostPort(l.Address) // empty on an error
	return l.Network != "unix" && ipOf(s).IsValid() && port == strconv.Itoa(int(ipOf(s).Port()))
}

// hostOf looks no name up, and returns the zero value for any but localhost.
func hostOf(l *Listener) netip.Addr {
	host, _, _ := net.SplitHostPort(l.Address)
	switch {
	case host == "" && strings.HasSuffix(l.Network, "4"):
		return netip.IPv4Unspecified()
	case host == "":
		return netip.IPv6Unspecified()
	case host == "localhost":
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	ip, _ := netip.ParseAddr(host)
	return ip.Unmap()
}

func sameAddress(s socket, l *Listener) bool {
	if l.Network != "unix" {
		return samePort(s, l) && hostOf(l) == ipOf(s).Addr().Unmap()
	}
	absolute, _ := filepath.Abs(l.Address) // empty on an error
	return s.local.Network() == "unix" && (s.local.String() == l.Address || s.local.String() == absolute)
}
