//go:build interop

package api_test

import (
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/e2e/websocket/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/codec/websocket/deflate"
)

// Each text is sent twice, since a browser that kept its window would refer back to the first.
func TestABrowserCompresses(t *testing.T) {
	hooks := fixture.Hooks{Options: websocket.Options{Origins: []string{"*"}, Compression: deflate.PerMessage{}}}
	s, err := fixture.New(fixture.Config{Hooks: &hooks, Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)
	got := rig.OpenBrowser(t, "about:blank").Eval(`new Promise(resolve => {
		const texts = [0, 0, 1, 1, 500, 500, 400000, 400000].map(n => Array.from({length: n}, (_, i) => "é" + i).join());
		const ws = new WebSocket("ws://` + s.PlainAddr().String() + `");
		ws.onopen = () => texts.forEach(text => ws.send(text));
		ws.onclose = e => resolve("closed with " + e.code);
		ws.onmessage = e => e.data !== texts.shift() ? resolve("changed") : texts.length || resolve(ws.extensions);
	})`)
	if got != "permessage-deflate; server_no_context_takeover; client_no_context_takeover" {
		t.Errorf("got %q", got)
	}
}
