//go:build interop

package http2_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

const text = `((path, options) => fetch(path, options).then(r => r.text()))`

// gather makes n requests at once, and yields how many got their own answer, on how many connections.
const gather = `(async n => {
	const answers = await Promise.all(Array.from({ length: n }, (_, i) => ` + text + `("/gather?id=" + i).then(s => s.split(" "))));
	return [answers.filter(([id], i) => id == i).length, new Set(answers.map(([, address]) => address)).size].join();
})`

// upload sends a stream of 100 parts, which Chromium does only over HTTP/2.
const upload = text + `("/sum", { method: "POST", duplex: "half", body: new ReadableStream({ start(body) {
	for (let i = 0; i < 100; i++) body.enqueue(new Uint8Array(50000));
	body.close();
} }) })`

const (
	subscribe = `var leave = new AbortController(), events;
		fetch("/events", { signal: leave.signal }).then(r => { events = r.body.getReader(); return r.statusText + r.status; })`
	nextEvent = `events.read().then(({ value }) => new TextDecoder().decode(value), e => e.name)`
)

const webSocket = `new Promise(done => {
	const socket = new WebSocket("wss://" + location.host + "/ws");
	socket.onopen = () => socket.send("hello");
	socket.onmessage = socket.onerror = e => { socket.close(); done(e.data ?? "failed"); };
})`

func TestChromium(t *testing.T) {
	s := start(t, true)
	key := sha256.Sum256(s.cert.Leaf.RawSubjectPublicKeyInfo)
	b := rig.OpenBrowser(t, s.url, "--ignore-certificate-errors-spki-list="+base64.StdEncoding.EncodeToString(key[:]))
	b.Await("p", "ready")
	rig.Equal(t, b.Eval(`performance.getEntriesByType("navigation")[0].nextHopProtocol`), "h2")
	rig.Equal(t, b.Eval(text+`("/lines?n=200000")`), lines(200_000))
	rig.Equal(t, b.Eval(text+`("/echo", { method: "POST", body: "größe".repeat(1e6) }).then(s => String(s == "größe".repeat(1e6)))`), "true")
	rig.Equal(t, b.Eval(upload), fmt.Sprintf("%x", sha256.Sum256(make([]byte, 100*50_000))))
	rig.Equal(t, b.Eval(text+`("/guarded", { method: "POST", body: new Uint8Array(2e7) })`), "Unauthorized\n")

	// Chromium sends each cookie as a field of its own.
	rig.Equal(t, b.Eval(text+`("/cookies")`), `[]`)
	rig.Equal(t, b.Eval(text+`("/cookies")`), `["a=aa; b=bb; c=cc"]`)

	rig.Equal(t, b.Eval(subscribe), "200")
	for _, event := range []string{"one", "two"} {
		s.Events <- event
		rig.Equal(t, b.Eval(nextEvent), event)
	}

	// HTTP/1.1 would have six in flight. The stream of events is still open.
	s.Gathering.Add(200)
	rig.Equal(t, b.Eval(gather+"(200)"), "200,1")

	rig.Equal(t, b.Eval("leave.abort(); "+nextEvent), "AbortError")
	if err := testkit.Receive(t, "the handler's context to end", s.Abandoned); !errors.Is(err, context.Canceled) {
		t.Errorf("the context ended with %v", err)
	}

	// The server does not offer RFC 8441, so this takes a second connection, of HTTP/1.1.
	rig.Equal(t, b.Eval(webSocket), "hello")
	rig.Equal(t, b.Eval(text+`("/version")`), "HTTP/2.0")
}
