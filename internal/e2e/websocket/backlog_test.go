package websocket_test

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/wstest"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
)

// The kernel takes the whole message, so the connection is writable all the while
// that the ping waits behind it.
func TestAPeerThatReadsTheKernelsBacklogIsNotDropped_Slow(t *testing.T) {
	const piece, pieces = 16 << 10, 48
	const timeouts = 2 * time.Second // twice the ping's interval and deadline
	message := repeat("a", piece*pieces)
	srv := serve(t, Hooks{Open: func(c Conn) error { return c.Write(websocket.Text(message)) }})
	c := testkit.Dial(t, srv.HastyAddr())
	testkit.Must(t, c.Conn.(*net.TCPConn).SetReadBuffer(piece))
	c.Send(wstest.Handshake("/"))
	c.Expect(wstest.Accepted + "\r\n" + reply(text, message)[:10])
	for range pieces {
		time.Sleep(timeouts / pieces) // which is the slowness under test
		_, err := io.CopyN(io.Discard, c, piece)
		testkit.Must(t, err)
	}
	c.Send(frame(bye, status(1000, "")))
	if rest, want := c.Rest(), reply(bye, status(1000, "")); len(rest) < len(want) || rest[len(rest)-len(want):] != want {
		t.Errorf("the message was followed by %q", rest)
	}
}
