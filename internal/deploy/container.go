package deploy

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loopgen/loopgen/spec"
)

const (
	maxLabel     = 63 // a Service's name
	maxPortName  = 15
	defaultAdmin = 9100
)

// A container is the program in a network of its own, where a listener on
// loopback could not be reached.
type container struct {
	Args      []string
	Ports     []port
	AdminPort int
	LowPorts  bool // one is below 1024
}

type port struct {
	Name     string
	Number   int
	Protocol string // tcp or udp
}

// Kubernetes returns the protocol as a manifest spells it.
func (p port) Kubernetes() string { return strings.ToUpper(p.Protocol) }

// plainWord needs no quoting in a flag or a unit, and is not expanded in either.
var plainWord = regexp.MustCompile(`^[\w.~+-]{1,100}$`)

func containerOf(s *spec.Spec) (c container, err error) {
	for i, l := range s.Listeners {
		if l.Unbound() {
			continue
		}
		var flag string
		if len(s.Listeners) > 1 {
			if !plainWord.MatchString(l.Name.Value) {
				return c, fmt.Errorf("%s: a socket unit cannot name the listener %q; use up to 100 ASCII letters, digits, _ and -", l.Name.Pos, l.Name.Value)
			}
			flag = l.Name.Value + "="
		}
		if l.Network == "unix" {
			if !strings.HasPrefix(l.Address.Value, "@") { // nothing else is writable
				c.Args = append(c.Args, "-listen", fmt.Sprintf("%sunix:///tmp/%d.sock", flag, i+1))
			}
			continue
		}
		p := port{Name: label(l.Name.Value, maxPortName), Protocol: l.Network[:3]}
		if p.Number, err = c.claim(l.Address, p.Protocol); err != nil {
			return c, err
		}
		for n := 2; p.Name == "admin" || slices.ContainsFunc(c.Ports, func(q port) bool { return q.Name == p.Name }); n++ {
			suffix := "-" + strconv.Itoa(n)
			p.Name = label(l.Name.Value, maxPortName-len(suffix)) + suffix
		}
		c.Ports = append(c.Ports, p)
		c.Args = append(c.Args, "-listen", fmt.Sprintf("%s%s://:%d", flag, l.Network, p.Number))
	}
	if s.Admin.Address.Value != "" {
		c.AdminPort, err = c.claim(s.Admin.Address, "tcp")
	} else {
		for c.AdminPort = defaultAdmin; c.has(c.AdminPort, "tcp"); {
			c.AdminPort++
		}
	}
	c.Args = append(c.Args, "-admin", fmt.Sprintf("0.0.0.0:%d", c.AdminPort))
	return c, err
}

// claim returns the port of an address, if it is fixed and free.
func (c *container) claim(address spec.Text, protocol string) (int, error) {
	_, number := splitAddress(address.Value)
	switch {
	case number == 0:
		return 0, fmt.Errorf("%s: port 0 differs at each start, so nothing could be sent to it; choose a port", address.Pos)
	case c.has(number, protocol):
		return 0, fmt.Errorf("%s: port %d is used twice, and in a container both would be on every interface; choose another", address.Pos, number)
	}
	c.LowPorts = c.LowPorts || number < 1024
	return number, nil
}

func (c *container) has(number int, protocol string) bool {
	return slices.ContainsFunc(c.Ports, func(p port) bool { return p.Number == number && p.Protocol == protocol })
}

// splitAddress takes an IP address that the spec has checked.
func splitAddress(address string) (host string, number int) {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	host, text, _ := net.SplitHostPort(address)
	number, _ = strconv.Atoi(text)
	return host, number
}

var notLabel = regexp.MustCompile(`[^a-z0-9]+`)

// label returns name as an RFC 1035 label with no doubled hyphen, which is valid
// for a Service, a port, an image and a unit.
func label(name string, limit int) string {
	name = strings.Trim(notLabel.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if name == "" || name[0] < 'a' {
		name = "app-" + name
	}
	return strings.TrimRight(name[:min(len(name), limit)], "-")
}
