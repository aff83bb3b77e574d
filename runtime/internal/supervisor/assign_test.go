package supervisor

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
)

// entries reads NAME=NETWORK://ADDRESS, repeated.
func entries(text string) (all [][3]string) {
	for entry := range strings.FieldsSeq(text) {
		name, rest, _ := strings.Cut(entry, "=")
		network, address, _ := strings.Cut(rest, "://")
		all = append(all, [3]string{name, network, address})
	}
	return all
}

func TestAssign(t *testing.T) {
	t.Chdir("/")
	const two = "a=tcp://127.0.0.1:1 b=tcp://127.0.0.1:2"
	for name, c := range map[string]struct{ listeners, sockets, want string }{
		"none":                     {two, "", "[] []"},
		"name before address":      {two, "b=tcp://127.0.0.1:1", "[] [3]"},
		"one name twice":           {two, "a=tcp://0.0.0.0:80 a=unix:///s", "[3 4] []"},
		"address":                  {two, "=tcp://127.0.0.1:2 =tcp://127.0.0.1:1", "[4] [3]"},
		"a port of each kind":      {"a=tcp://:53 b=udp://:53", "=udp://[::]:53 =tcp://[::]:53", "[4] [3]"},
		"a wildcard covers":        {"a=tcp://:80 b=tcp://:81", "=tcp://0.0.0.0:81 =tcp://[::]:81 =tcp://10.0.0.1:81", "[] [3 4 5]"},
		"exact before wildcard":    {"a=tcp://:80 b=tcp://localhost:80", "=tcp://127.0.0.1:80", "[] [3]"},
		"one version each":         {"a=tcp4://:80 b=tcp6://:80", "=tcp://[::]:80 =tcp://0.0.0.0:80", "[4] [3]"},
		"paths":                    {"a=unix://run/a b=unix://@b c=unix:///c", "=unix://@b =unix:///run/a", "[4] [3] []"},
		"a lone listener":          {"a=tcp://:1", "http=unix:///s", "[3]"},
		"one of each kind":         {"a=tcp://:1 b=udp://:3", "x.socket=udp://[::]:9 x.socket=tcp://[::]:80", "[4] [3]"},
		"beside no address":        {"a=tcp://:1 b=tcp://none", "x.socket=tcp://[::]:80", "[3] []"},
		"a descriptor by its flag": {"a=fd://4 b=tcp://:2", "b=tcp://[::]:80 b=tcp://[::]:2", "[4] [3]"},

		"the last one left":     {two, "x.socket=tcp://[::]:80 a=tcp://[::]:81", "no listener takes the inherited descriptor 3"},
		"order in a unit":       {two, "x.socket=tcp://[::]:81 x.socket=tcp://[::]:80", "no listener takes"},
		"too few":               {two, "=tcp://[::]:80", "inherited descriptor 3 (tcp://[::]:80): name"},
		"too many":              {"a=tcp://:1", "=tcp://[::]:1 x=tcp://[::]:80", `inherited descriptor 4 (tcp://[::]:80, named "x"): name`},
		"the wrong kind":        {"a=tcp://:1", "=udp://[::]:1", "the listeners are [a (tcp or unix)]"},
		"two units":             {two, "x.socket=tcp://[::]:80 y.socket=tcp://[::]:81", `"x.socket") or descriptor 4`},
		"one port twice":        {two, "=tcp://0.0.0.0:80 =tcp://[::]:80", "no listener takes"},
		"ports alone":           {two, "=tcp://[::]:2 =tcp://[::]:1", "no listener takes"},
		"wider than the spec's": {two, "=tcp://[::]:2", "no listener takes"},
		"for admin":             {"a=tcp://:1", "admin=tcp://[::]:9100", "no listener takes"},
		"no address":            {"a=tcp://none", "a=tcp://[::]:80", "no listener takes"},
		"no listeners":          {"", "=tcp://[::]:80", "no listener takes"},
	} {
		var listeners []*Listener
		for _, e := range entries(c.listeners) {
			l := &Listener{Name: e[0], UDP: e[1] == "udp", Network: e[1], Address: e[2]}
			if e[1] == "fd" {
				l = &Listener{Name: e[0], FDs: []int{int(e[2][0] - '0')}}
			}
			listeners = append(listeners, l)
		}
		var sockets []socket
		for i, e := range entries(c.sockets) {
			var local net.Addr = &net.UnixAddr{Net: "unix", Name: e[2]}
			switch e[1] {
			case "tcp":
				local = net.TCPAddrFromAddrPort(netip.MustParseAddrPort(e[2]))
			case "udp":
				local = net.UDPAddrFromAddrPort(netip.MustParseAddrPort(e[2]))
			}
			sockets = append(sockets, socket{firstFD + i, e[0], local})
		}
		err := Systemd{sockets: sockets}.Assign(listeners)
		var taken []string
		for _, l := range listeners {
			taken = append(taken, fmt.Sprint(l.FDs))
		}
		if got := strings.Join(taken, " "); err == nil && got != c.want || err != nil && (c.want[0] == '[' || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %s and error %v, want %s", name, got, err, c.want)
		}
	}
}
