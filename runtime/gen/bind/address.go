package bind

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/loop"
)

var (
	errPort   = errors.New("want a host and a port from 0 to 65535, as in 127.0.0.1:9000 or :0")
	errLookup = fmt.Errorf("a host name needs a lookup; give an IP address, or bind from blocking work: %w", loop.ErrOnLoop)
)

// hostPort returns the address to bind, and refuses one that would make a loop wait for a resolver.
func hostPort(network, address string) (string, error) {
	host, port, _ := net.SplitHostPort(address) // empty on an error
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", errPort
	}
	_, err := netip.ParseAddr(host)
	switch local := strings.EqualFold(host, "localhost"); {
	case local && strings.HasSuffix(network, "6"):
		host = "::1"
	case local:
		host = "127.0.0.1"
	case err != nil && host != "" && executor.OnLoop():
		return "", errLookup
	}
	return net.JoinHostPort(host, port), nil
}

// Key spells an address in one way, apart from one on every interface, where
// the network says which those are.
func Key(network, address string) string {
	a, err := netip.ParseAddrPort(address)
	switch {
	case strings.HasPrefix(address, ":"):
		return network + address
	case err != nil:
		return address
	case a.Addr().IsUnspecified():
		return network + ":" + strconv.Itoa(int(a.Port()))
	}
	return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()).String()
}
