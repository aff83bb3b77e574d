package admin

import "testing"

func TestAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"9100": "tcp 127.0.0.1:9100", ":9100": "tcp 127.0.0.1:9100", " TCP://:9100 ": "tcp 127.0.0.1:9100",
		"tcp4://9100": "tcp4 127.0.0.1:9100", "tcp6://:9100": "tcp6 [::1]:9100", "localhost:0": "tcp localhost:0",
		"0.0.0.0:9100": "tcp 0.0.0.0:9100", "[::]:9100": "tcp [::]:9100", "off": " ", "Off": " ",
	} {
		network, address, err := splitAddress(text)
		if got := network + " " + address; err != nil || got != want {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
}
