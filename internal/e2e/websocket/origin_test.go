package websocket_test

import (
	"testing"

	"github.com/loopgen/loopgen/internal/testkit/wstest"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
)

func TestAnOriginThatIsListedConnects(t *testing.T) {
	for entry, origin := range map[string]string{
		"file://":                 "file://",
		"capacitor://localhost":   "capacitor://localhost",
		"chrome-extension://*":    "chrome-extension://abc",
		"https://app.example:443": "https://app.example",
		"http://*.example:80":     "http://app.example",
		"*.example":               "https://app.example",
		"*://app.example":         "http://app.example",
		"http://[::1]:*":          "http://[::1]:3000",
	} {
		simulate(t, Hooks{Options: websocket.Options{Origins: []string{entry}}}, func(r *rig) {
			for origin, want := range map[string]int{origin: 101, "null": 403, "https://other.test": 403, "file://other": 403} {
				if got := r.ask(wstest.Handshake("/", "Origin: "+origin)).StatusCode; got != want {
					t.Errorf("%q with the entry %q: status %d, want %d", origin, entry, got, want)
				}
			}
		})
	}
}

func TestAnEntryThatCanNeverMatchIsAnError(t *testing.T) {
	for _, entry := range []string{
		"", "app.example", "localhost:3000", "app.example*", "https://", "https://app.example/", "https://app.example/*", "file:///",
		"https://*.*.example", "https://a.example, https://b.example", "https://user@app.example", "https://bücher.example", "wss://app.example",
	} {
		simulate(t, Hooks{Options: websocket.Options{Origins: []string{"https://good.example", entry}}}, func(r *rig) {
			if got := r.ask(wstest.Handshake("/")).StatusCode; got != 500 {
				t.Errorf("%q: status %d", entry, got)
			}
			r.expectLogged("can never match", 1)
		})
	}
}
