//go:build interop

package api_test

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"github.com/loopgen/loopgen/bench/interop/internal/rig"
	"github.com/loopgen/loopgen/internal/testkit"
)

func TestCoderWebSocket(t *testing.T) {
	server, url := start(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*testkit.Patience)
	defer cancel()
	dial := func(t *testing.T, options *websocket.DialOptions) *websocket.Conn {
		c, _, err := websocket.Dial(ctx, url+"/ws", options)
		testkit.Must(t, err)
		c.SetReadLimit(-1)
		t.Cleanup(func() { _ = c.CloseNow() })
		return c
	}
	expect := func(t *testing.T, c *websocket.Conn, kind websocket.MessageType, want []byte) {
		t.Helper()
		if got, data, err := c.Read(ctx); err != nil || got != kind || !bytes.Equal(data, want) {
			t.Fatalf("got %v of %d bytes (%v), want %v of %d", got, len(data), err, kind, len(want))
		}
	}
	expectClose := func(t *testing.T, c *websocket.Conn, want websocket.StatusCode) {
		t.Helper()
		if _, _, err := c.Read(ctx); websocket.CloseStatus(err) != want {
			t.Errorf("got %v, want a close with %v", err, want)
		}
	}
	largest := bytes.Repeat([]byte("1234567é€😀"), 1<<20)

	t.Run("sizes", func(t *testing.T) {
		c := dial(t, &websocket.DialOptions{CompressionMode: websocket.CompressionContextTakeover}) // which is declined
		for _, size := range []int{0, 125, 126, 65535, 65536, 16 << 20} {
			testkit.Must(t, c.Write(ctx, websocket.MessageBinary, largest[:size]))
			expect(t, c, websocket.MessageBinary, largest[:size])
		}
	})
	t.Run("fragments that cut runes, with pings between", func(t *testing.T) {
		c := dial(t, nil)
		echo := make(chan []byte, 1)
		go func() { // a pong needs a reader
			_, data, _ := c.Read(ctx)
			echo <- data
		}()
		w, err := c.Writer(ctx, websocket.MessageText)
		testkit.Must(t, err)
		for piece := range slices.Chunk(largest, 1_000_003) {
			_, err := w.Write(piece)
			testkit.Must(t, errors.Join(err, c.Ping(ctx)))
		}
		testkit.Must(t, w.Close())
		if got := <-echo; !bytes.Equal(got, largest) {
			t.Errorf("got %d other bytes", len(got))
		}
	})
	t.Run("the client closes", func(t *testing.T) {
		for _, code := range []websocket.StatusCode{websocket.StatusNormalClosure, websocket.StatusGoingAway, websocket.StatusNoStatusRcvd, 4999} {
			testkit.Must(t, dial(t, nil).Close(code, "")) // which fails unless the answer has the same code
		}
	})
	t.Run("the server closes", func(t *testing.T) {
		c := dial(t, nil)
		testkit.Must(t, c.Write(ctx, websocket.MessageText, []byte("\xff")))
		expectClose(t, c, websocket.StatusInvalidFramePayloadData)
		c = dial(t, nil)
		testkit.Must(t, c.Write(ctx, websocket.MessageBinary, make([]byte, 16<<20+1)))
		expectClose(t, c, websocket.StatusMessageTooBig)
	})
	t.Run("subprotocols", func(t *testing.T) {
		rig.Equal(t, dial(t, &websocket.DialOptions{Subprotocols: []string{"chat", "echo"}}).Subprotocol(), "echo")
		rig.Equal(t, dial(t, &websocket.DialOptions{Subprotocols: []string{"chat"}}).Subprotocol(), "")
	})
	t.Run("another origin", func(t *testing.T) {
		_, response, err := websocket.Dial(ctx, url+"/ws", &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {"https://other.example"}}})
		if err == nil || response == nil || response.StatusCode != http.StatusForbidden {
			t.Errorf("got %v, want a 403", err)
		}
	})
	t.Run("shutdown", func(t *testing.T) {
		c := dial(t, nil)
		testkit.Must(t, server.Process.Signal(syscall.SIGTERM))
		expectClose(t, c, websocket.StatusGoingAway)
	})
	if code := server.ExitCode(); code != 0 {
		t.Errorf("the server exited with %d", code)
	}
}
