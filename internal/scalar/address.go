package scalar

import (
	"fmt"
	"net"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxUnixPath is what fits in Linux's sockaddr_un.
const maxUnixPath = 107

// Networks are the schemes of addresses.
var Networks = []string{"tcp", "tcp4", "tcp6", "udp", "udp4", "udp6", "unix"}

// Family returns tcp, udp or unix.
func Family(network string) string { return strings.TrimRight(network, "46") }

// Network returns the one that a scheme names, or "".
func Network(scheme string) string {
	if network := Fold(scheme); slices.Contains(Networks, network) {
		return network
	}
	return ""
}

// An Address is where a socket binds.
type Address struct {
	Network string
	Text    string   // without the scheme
	Claims  []string // two addresses that share one are the same socket
}

// ReadAddress reads one that is on the network plain, unless it has a scheme. After
// an error it returns as much as it has read.
func ReadAddress(text, plain string) (Address, error) {
	text, err := Line(text, "an address such as tcp://127.0.0.1:9000, :9000 or unix:///run/app.sock")
	if err != nil {
		return Address{}, err
	}
	a := Address{Network: plain, Text: text}
	if scheme, rest, ok := strings.Cut(text, "://"); ok {
		a.Network, a.Text = Network(scheme), rest
	}
	switch {
	case a.Network == "":
		err = fault(text, "has an unknown network; write tcp://, udp:// or unix://")
	case a.None():
	case a.Network == "unix":
		err = a.checkPath()
	default:
		err = a.checkHostPort()
	}
	return a, err
}

// None reports whether a is that of a listener which binds only while the server
// runs. After unix:// the word is a path.
func (a Address) None() bool { return a.Text == "none" && a.Network != "unix" }

// OnLoopback gives an IP address that has no host that of loopback.
func (a Address) OnLoopback() (Address, error) {
	if !strings.HasPrefix(a.Text, ":") {
		return a, nil
	}
	host := "127.0.0.1"
	if a.Network == "tcp6" {
		host = "[::1]"
	}
	return ReadAddress(host+a.Text, a.Network)
}

func (a *Address) checkPath() error {
	switch p := a.Text; {
	case p == "" || p == "@":
		return fault("unix://"+p, "needs a path or a name, as in unix:///run/app.sock or unix://@app")
	case len(p) > maxUnixPath:
		return &Error{
			message: fmt.Sprintf("the path has %d bytes, but a Unix socket's may have at most %d; shorten it", len(p), maxUnixPath),
			rule:    fmt.Sprintf("a Unix socket's path may have at most %d bytes", maxUnixPath),
		}
	case p[0] == '@':
		a.Claims = []string{"abstract " + p}
	default:
		a.Claims = []string{"file " + path.Clean(p)}
	}
	return nil
}

var (
	barePort = regexp.MustCompile(`^[-+]?\d+$`)
	// The last label has a letter, so that a mistyped IPv4 address is no name.
	hostName = regexp.MustCompile(`^([\w-]+\.)*[\w-]*[A-Za-z][\w-]*\.?$`)
)

func (a *Address) checkHostPort() error {
	if barePort.MatchString(a.Text) {
		a.Text = ":" + a.Text
	}
	text := a.Text
	host, portText, err := net.SplitHostPort(text)
	switch {
	case strings.HasPrefix(text, "unix:") && strings.ContainsAny(text, "/@"), strings.IndexAny(text, "/@") == 0, strings.HasPrefix(text, "./"):
		return fault(text, "has no port; a Unix socket is written as in unix:///run/app.sock")
	case err != nil && strings.Count(text, ":") > 1 && !strings.Contains(text, "]"):
		return fault(text, "has too many colons; write tcp://HOST:PORT, with an IPv6 host in brackets as in tcp://[::1]:9000")
	case err != nil:
		return misfit(text, "a host and a port, as in 127.0.0.1:9000 or :9000")
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return misfit(portText, "a port from 0 to 65535")
	}
	host, versions, err := a.checkHost(host)
	if err != nil || port == 0 {
		return err
	}
	for _, v := range versions {
		a.Claims = append(a.Claims, fmt.Sprintf("%s%c %s %d", Family(a.Network), v, host, port))
	}
	return nil
}

// checkHost returns the host in one spelling, and the IP versions that it binds.
func (a *Address) checkHost(host string) (canonical, versions string, err error) {
	versions = strings.TrimPrefix(a.Network, Family(a.Network))
	if versions == "" {
		versions = "46"
	}
	ip, err := netip.ParseAddr(host)
	if err != nil {
		if host != "" && !hostName.MatchString(host) {
			return "", "", fault(host, "is neither an IP address nor a host name; for every interface, leave it out as in :9000")
		}
		return strings.ToLower(host), versions, nil
	}
	own := "6"
	if ip = ip.Unmap(); ip.Is4() {
		own = "4"
	}
	switch {
	case !strings.Contains(versions, own):
		return "", "", fault(host, fmt.Sprintf("is an IPv%s address, but %s is for IPv%s; write %s://", own, a.Network, versions, Family(a.Network)))
	case ip.IsUnspecified():
		return "", versions, nil
	}
	return ip.String(), own, nil
}

// Peer reads a range, an IP address as a range of one, or unix as the zero value.
func Peer(text string) (netip.Prefix, error) {
	const want = "an IP address, a range such as 10.0.0.0/8, or unix"
	line, err := Line(text, want)
	if err != nil || Fold(line) == "unix" {
		return netip.Prefix{}, err
	}
	p, err := netip.ParsePrefix(line)
	if ip, notIP := netip.ParseAddr(line); notIP == nil && ip.Zone() == "" {
		p, err = netip.PrefixFrom(ip, ip.BitLen()), nil
	}
	switch {
	case err != nil:
		return p, Expected(text, want)
	case p != p.Masked():
		return p, &Error{
			message: fmt.Sprintf("%s could be one address or a range; write %v or %v", Quote(line), p.Addr(), p.Masked()),
			rule:    "the value could be one address or a range; drop its length, or write the range's first address",
		}
	case p.Addr().Is4In6():
		return netip.PrefixFrom(p.Addr().Unmap(), p.Bits()-96), nil
	}
	return p, nil
}
