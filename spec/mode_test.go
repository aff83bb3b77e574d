package spec

import (
	"strings"
	"testing"
)

func TestModeIsAlwaysOctal(t *testing.T) {
	for _, mode := range []string{"0660", "660", `"660"`, `'0660'`, "0o660"} {
		s := parse(t, withListener("address: unix://s, options: {mode: "+mode+"}"))
		if got := s.Listeners[0].Options.Mode; got != 0o660 {
			t.Errorf("%s is %O", mode, uint32(got))
		}
	}
}

func TestModeOfAListenerWithNoAddress(t *testing.T) {
	parse(t, withListener("address: none, options: {mode: 660}"))
}

func TestBadModes(t *testing.T) {
	for listener, want := range map[string]string{
		"address: unix://s, options: {mode: 680}":       "three octal digits",
		"address: unix://s, options: {mode: 66}":        "three octal digits",
		"address: unix://s, options: {mode: 4660}":      "three octal digits",
		"address: unix://s, options: {mode: rw-rw----}": "three octal digits",
		"address: unix://s, options: {mode: 0444}":      "lets nobody connect",
		"address: unix://s, options: {mode: 000}":       "lets nobody connect",
		"address: unix://@s, options: {mode: 660}":      "nothing for an abstract socket",
		"address: 80, options: {mode: 660}":             "nothing for a tcp listener",
		"address: 'udp://:80', options: {mode: 660}":    "nothing for a udp listener",
	} {
		if _, err := Parse("loopgen.yaml", []byte(withListener(listener))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", listener, err, want)
		}
	}
}
