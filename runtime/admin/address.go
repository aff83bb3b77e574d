package admin

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
)

// off is the address that overrides a spec's with none.
const off = "off"

// splitAddress takes an address with no host to be on loopback. Profiles and
// metrics should reach the network only if someone has said so.
func splitAddress(text string) (network, address string, err error) {
	network, address, ok := strings.Cut(strings.TrimSpace(text), "://")
	if !ok {
		network, address = "tcp", network
	}
	if !ok && strings.EqualFold(address, off) {
		return "", "", nil
	}
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	network = strings.ToLower(network)
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	switch {
	case err != nil || !slices.Contains([]string{"tcp", "tcp4", "tcp6"}, network):
		return "", "", fmt.Errorf("address %q: want a port such as 9100, a TCP address such as 0.0.0.0:9100, or off", text)
	case host == "" && network == "tcp6":
		host = "::1"
	case host == "":
		host = "127.0.0.1"
	}
	return network, net.JoinHostPort(host, port), nil
}
