package server

import (
	"fmt"
	"slices"
	"strings"
)

var networks = []string{"tcp", "tcp4", "tcp6", "udp", "udp4", "udp6", "unix"}

func isTCP(network string) bool { return strings.HasPrefix(network, "tcp") }

// IsUDP reports whether a network carries datagrams.
func IsUDP(network string) bool { return strings.HasPrefix(network, "udp") }

// SplitAddress reads an address as a spec gives it. One without a scheme is on
// the plain network.
func SplitAddress(text, plain string) (network, address string, err error) {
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

// SplitAddress reads an address, and refuses one whose network the pipeline cannot serve.
func (ln *Listener) SplitAddress(text string) (network, address string, err error) {
	plain := "tcp"
	if ln.Shared {
		plain = "udp"
	}
	network, address, err = SplitAddress(text, plain)
	if err == nil && IsUDP(network) != ln.Shared {
		err = fmt.Errorf("address %q: the server was generated for %s", text, plain)
	}
	return network, address, err
}
