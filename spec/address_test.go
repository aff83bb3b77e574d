package spec

import (
	"fmt"
	"strings"
	"testing"
)

func TestAddresses(t *testing.T) {
	tests := map[string]string{
		"9000":                    "tcp :9000",
		":0":                      "tcp :0",
		"udp://53":                "udp :53",
		"localhost:65535":         "tcp localhost:65535",
		"TCP4://0.0.0.0:80":       "tcp4 0.0.0.0:80",
		"tcp6://[::]:80":          "tcp6 [::]:80",
		"udp4://db-1.example.:53": "udp4 db-1.example.:53",
		"udp6://[fe80::1%en0]:53": "udp6 [fe80::1%en0]:53",
		"unix:///run/my app.sock": "unix /run/my app.sock",
		"unix://app.sock":         "unix app.sock",
		"unix://@app":             "unix @app",
	}
	for address, want := range tests {
		l := parse(t, withListener(fmt.Sprintf("address: %q", address))).Listeners[0]
		if got := l.Network + " " + l.Address.Value; got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestBadAddresses(t *testing.T) {
	const (
		port    = "expected a port from 0 to 65535, but found "
		noPort  = "expected a host and a port, as in 127.0.0.1:9000 or :9000, but found "
		host    = " is neither an IP address nor a host name; for every interface, leave it out as in :9000"
		isPath  = " has no port; a Unix socket is written as in unix:///run/app.sock"
		hasNone = " needs a path or a name, as in unix:///run/app.sock or unix://@app"
	)
	tests := map[string]string{
		"":                    "expected " + "an address such as tcp://127.0.0.1:9000, :9000 or unix:///run/app.sock" + `, but found ""`,
		"65536":               port + `"65536"`,
		"-1":                  port + `"-1"`,
		":http":               port + `"http"`,
		"tcp://:80/":          port + `"80/"`,
		"localhost:":          port + `""`,
		"localhost":           noPort + `"localhost"`,
		"tcp://[::1]":         noPort + `"[::1]"`,
		"*:80":                `"*"` + host,
		"127.0.0.256:80":      `"127.0.0.256"` + host,
		"::1:80":              `"::1:80" has too many colons; write tcp://HOST:PORT, with an IPv6 host in brackets as in tcp://[::1]:9000`,
		"tcp4://[::1]:80":     `"::1" is an IPv6 address, but tcp4 is for IPv4; write tcp://`,
		"udp6://127.0.0.1:80": `"127.0.0.1" is an IPv4 address, but udp6 is for IPv6; write udp://`,
		"/run/app.sock":       `"/run/app.sock"` + isPath,
		"unix:/run/app.sock":  `"unix:/run/app.sock"` + isPath,
		"unix://":             `"unix://"` + hasNone,
		"unix://@":            `"unix://@"` + hasNone,

		"unix://" + strings.Repeat("a", 108): "the path has 108 bytes, but a Unix socket's may have at most 107; shorten it",
	}
	for address, want := range tests {
		got := firstLine(errorOf(t, withListener(fmt.Sprintf("address: %q", address))))
		if want = "loopgen.yaml:3:47: address: " + want; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestSameAddress(t *testing.T) {
	tests := []struct {
		a, b string
		same bool
	}{
		{"80", "tcp://:80", true},
		{":80", "tcp6://[::]:80", true},
		{"127.0.0.1:80", "tcp4://127.0.0.1:80", true},
		{"[::1]:80", "[0:0::1]:80", true},
		{"localhost:80", "LOCALHOST:80", true},
		{"unix://a.sock", "unix://./a.sock", true},
		{"unix://@a", "unix://@a", true},
		{":0", ":0", false},
		{":80", ":81", false},
		{":80", "udp://:80", false},
		{"tcp4://:80", "tcp6://:80", false},
		{"127.0.0.1:80", "127.0.0.2:80", false},
		{"[fe80::1%a]:80", "[fe80::1%b]:80", false},
		{"unix://@a", "unix://./@a", false},
	}
	for _, tt := range tests {
		const listener = "- {name: %s, address: %q, handlers: [type: Echo]}\n"
		_, err := Parse("loopgen.yaml", fmt.Appendf(nil, header+"listeners:\n"+listener+listener, "a", tt.a, "b", tt.b))
		if same := err != nil; same != tt.same || same && !strings.HasSuffix(firstLine(err.Error()), "is used twice") {
			t.Errorf("%s and %s: got the error %v", tt.a, tt.b, err)
		}
	}
}
