//go:build interop

package api_test

import (
	"syscall"
	"testing"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

// echoOf sends that many bytes on a socket of its own, which Chromium cuts into
// fragments. It closes when they are back, and yields what happened.
const echoOf = `(size => new Promise(done => {
	const socket = new WebSocket("ws://" + location.host + "/ws", ["chat", "echo"]);
	const sent = new Uint8Array(size).map((_, i) => i % 251);
	let same = false;
	socket.binaryType = "arraybuffer";
	socket.onopen = () => socket.send(sent);
	socket.onmessage = ({ data }) => {
		same = data.byteLength == size && new Uint8Array(data).every((b, i) => b == sent[i]);
		socket.close(4000, "größe");
	};
	socket.onclose = e => done([socket.protocol, same, e.code, e.reason, e.wasClean].join());
}))`

func TestThePageInChromium(t *testing.T) {
	server, url := start(t)
	b := rig.OpenBrowser(t, url)
	b.Await("#state", "Connected.")

	const markup = `<b>bold</b> &amp; "😀"`
	b.Enter("hello")
	b.Enter(markup)
	b.Await("li:nth-child(1)", "hello")
	b.Await("li:nth-child(2)", markup)

	rig.Equal(t, b.Eval(echoOf+"(16 << 20)"), "echo,true,4000,größe,true")
	rig.Equal(t, b.Eval(echoOf+"((16 << 20) + 1)"), "echo,false,1009,the message is too big,true")

	testkit.Must(t, server.Process.Signal(syscall.SIGTERM))
	b.Await("#state", "Closed with 1001: the server is shutting down. Reload to connect again.")
	if code := server.ExitCode(); code != 0 {
		t.Errorf("the server exited with %d", code)
	}
}
