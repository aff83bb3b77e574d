package spec

import (
	"fmt"
	"net"
	"net/netip"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// The families of networks.
const (
	tcp  = "tcp"
	udp  = "udp"
	unix = "unix"
)

// maxUnixPath is what fits in Linux's sockaddr_un.
const maxUnixPath = 107

var networks = []string{tcp, "tcp4", "tcp6", udp, "udp4", "udp6", unix}

func family(network string) string { return strings.TrimRight(network, "46") }

// An address is where a listener binds.
type address struct {
	network string
	text    Text     // without the scheme
	claims  []string // equal for two addresses that are the same socket
}

// noAddress is that of a listener which binds only while the server runs. After unix:// it is a path.
const noAddress = "none"

func (a address) none() bool { return a.text.Value == noAddress && a.network != unix }

// Unbound reports whether the listener's address is none.
func (l Listener) Unbound() bool { return address{network: l.Network, text: l.Address}.none() }

// FullAddress returns the address with its scheme, which a plain none does without.
func (l Listener) FullAddress() string {
	if l.Unbound() && l.Network == tcp {
		return noAddress
	}
	return l.Network + "://" + l.Address.Value
}

const wantAddress = "an address such as tcp://127.0.0.1:9000, :9000 or unix:///run/app.sock"

var addressForm = form[address]{
	shape{kind: "address", example: "tcp://127.0.0.1:9000", schema: anyOf(typed("string"), integerSchema(0, 65535))},
	func(r *reader, key string, v Value) (address, bool) {
		text, err := v.line(wantAddress)
		if !r.accept(key, v, err) {
			return address{}, false
		}
		a := address{network: tcp, text: text}
		if scheme, rest, ok := strings.Cut(a.text.Value, "://"); ok {
			i := indexOfWord(networks, scheme)
			if i < 0 {
				d := r.Errorf(v.Pos, "%s: unknown network %s", key, quote(scheme)).Suggest(scheme, networks)
				if indexOfWord([]string{"http", "https", "ws", "wss", "redis", "tls"}, scheme) >= 0 {
					d.Hintf("write tcp://, and choose the protocol with handlers: and tls:")
				}
				return address{}, false
			}
			a.network, a.text.Value = networks[i], rest
		}
		if a.none() {
			return a, true
		}
		check := a.checkHostPort
		if a.network == unix {
			check = a.checkPath
		}
		ok := r.accept(key, v, check())
		return a, ok
	},
}

func (a *address) checkPath() error {
	switch p := a.text.Value; {
	case p == "" || p == "@":
		return fmt.Errorf("%s needs a path or a name, as in unix:///run/app.sock or unix://@app", quote("unix://"+p))
	case len(p) > maxUnixPath:
		return fmt.Errorf("the path has %d bytes, but a Unix socket's may have at most %d; shorten it", len(p), maxUnixPath)
	case p[0] == '@':
		a.claims = []string{"abstract " + p}
	default:
		a.claims = []string{"file " + path.Clean(p)}
	}
	return nil
}

var (
	barePort = regexp.MustCompile(`^[-+]?\d+$`)
	// The last label has a letter, so that a mistyped IPv4 address is no name.
	hostName = regexp.MustCompile(`^([\w-]+\.)*[\w-]*[A-Za-z][\w-]*\.?$`)
)

func (a *address) checkHostPort() error {
	if barePort.MatchString(a.text.Value) {
		a.text.Value = ":" + a.text.Value
	}
	text := a.text.Value
	host, portText, err := net.SplitHostPort(text)
	switch {
	case strings.HasPrefix(text, "unix:") && strings.ContainsAny(text, "/@"), strings.IndexAny(text, "/@") == 0, strings.HasPrefix(text, "./"):
		return fmt.Errorf("%s has no port; a Unix socket is written as in unix:///run/app.sock", quote(text))
	case err != nil && strings.Count(text, ":") > 1 && !strings.Contains(text, "]"):
		return fmt.Errorf("%s has too many colons; write tcp://HOST:PORT, with an IPv6 host in brackets as in tcp://[::1]:9000", quote(text))
	case err != nil:
		return fmt.Errorf("expected a host and a port, as in 127.0.0.1:9000 or :9000, but found %s", quote(text))
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return fmt.Errorf("expected a port from 0 to 65535, but found %s", quote(portText))
	}
	host, versions, err := a.checkHost(host)
	if err != nil || port == 0 {
		return err
	}
	for _, v := range versions {
		a.claims = append(a.claims, fmt.Sprintf("%s%c %s %d", family(a.network), v, host, port))
	}
	return nil
}

// checkHost returns the host in one spelling, and the IP versions that it binds.
func (a *address) checkHost(host string) (canonical, versions string, err error) {
	versions = strings.TrimPrefix(a.network, family(a.network))
	if versions == "" {
		versions = "46"
	}
	ip, err := netip.ParseAddr(host)
	if err != nil {
		if host != "" && !hostName.MatchString(host) {
			return "", "", fmt.Errorf("%s is neither an IP address nor a host name; for every interface, leave it out as in :9000", quote(host))
		}
		return strings.ToLower(host), versions, nil
	}
	own := "6"
	if ip = ip.Unmap(); ip.Is4() {
		own = "4"
	}
	switch {
	case !strings.Contains(versions, own):
		return "", "", fmt.Errorf("%s is an IPv%s address, but %s is for IPv%s; write %s://", quote(host), own, a.network, versions, family(a.network))
	case ip.IsUnspecified():
		return "", versions, nil
	}
	return ip.String(), own, nil
}
