package deploy

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/spec"
)

// A socket is the unit of one listener. A unit has one FileDescriptorName, so
// listeners cannot share it.
type socket struct {
	spec.ListenOptions
	Unit, Service string
	Listener      string // empty for a lone one, which takes any socket
	Address       string
	Datagram      bool
	IPv6Only      bool
}

func socketsOf(s *spec.Spec, service string) (sockets []socket, err error) {
	for _, l := range s.Listeners {
		if l.Unbound() {
			continue
		}
		u := socket{ListenOptions: l.Options, Unit: service + ".socket", Service: service}
		u.Datagram, u.IPv6Only = strings.HasPrefix(l.Network, "udp"), strings.HasSuffix(l.Network, "6")
		if len(s.Listeners) > 1 {
			u.Listener = l.Name.Value
			stem := service + "-" + label(u.Listener, maxLabel)
			u.Unit = stem + ".socket"
			for n := 2; slices.ContainsFunc(sockets, func(other socket) bool { return other.Unit == u.Unit }); n++ {
				u.Unit = fmt.Sprintf("%s-%d.socket", stem, n)
			}
		}
		if u.Address, err = listenAddress(l); err != nil {
			return nil, fmt.Errorf("%s: %w", l.Address.Pos, err)
		}
		sockets = append(sockets, u)
	}
	return sockets, nil
}

// FreeBind reports whether the socket is on one IP address, and not on all.
func (s socket) FreeBind() bool {
	address, err := netip.ParseAddrPort(s.Address)
	return err == nil && !address.Addr().IsUnspecified()
}

// needsNetwork reports whether binding an address has to wait for an interface.
func needsNetwork(address string) bool {
	host, _ := splitAddress(address)
	if ip, err := netip.ParseAddr(host); err == nil {
		return !ip.IsUnspecified() && !ip.IsLoopback()
	}
	return host != "" && !strings.EqualFold(host, "localhost")
}

// unitPath leaves out what a unit would trim, or take as a line's continuation.
var unitPath = regexp.MustCompile(`^[/@][^\\\pC]*[^\\\pC ]$`)

func listenAddress(l spec.Listener) (string, error) {
	escape := strings.NewReplacer("%", "%%").Replace
	if l.Network == "unix" {
		if !unitPath.MatchString(l.Address.Value) {
			return "", fmt.Errorf("a socket unit cannot listen on %q; give an absolute path, as in unix:///run/app.sock", l.Address.Value)
		}
		return escape(l.Address.Value), nil
	}
	host, number := splitAddress(l.Address.Value)
	switch host = strings.ToLower(host); {
	case host == "" && strings.HasSuffix(l.Network, "4"):
		host = "0.0.0.0"
	case host == "":
		return strconv.Itoa(number), nil
	case host == "localhost" && strings.HasSuffix(l.Network, "6"):
		host = "::1"
	case host == "localhost":
		host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(host)
	if err != nil || ip.Zone() != "" {
		return "", fmt.Errorf("a socket unit cannot listen on %q; give an IP address with no zone, or no host for every interface", host)
	}
	return netip.AddrPortFrom(ip.Unmap(), uint16(number)).String(), nil
}
