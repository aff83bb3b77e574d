package websocket_test

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/websocket/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/wstest"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
)

// serve starts the server on real sockets.
func serve(t *testing.T, hooks Hooks) *fixture.Server {
	testkit.NoLeaks(t)
	srv, err := fixture.New(fixture.Config{Hooks: &hooks, Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, srv)
	return srv
}

func dial(t *testing.T, srv *fixture.Server) *testkit.Client {
	c := testkit.Dial(t, srv.PlainAddr())
	c.Send(wstest.Handshake("/"))
	c.Expect(wstest.Accepted + "\r\n")
	return c
}

// The default limits let the largest messages follow one another to a slow reader.
func TestTheLargestMessagesBackToBack(t *testing.T) {
	c, piece := dial(t, serve(t, Hooks{})), repeat("é€😀1234567", 1<<16)
	message := repeat(piece, 16)
	sent := make(chan error, 1)
	go func() {
		_, err := io.WriteString(c.Conn, frame(text, message)+fragment(text, "")+repeat(fragment(more, piece), 16)+frame(more, "")+frame(data, message))
		sent <- err
	}()
	for _, want := range []string{reply(text, message), reply(text, message), reply(data, message)} {
		head := []byte("\x89\x00")
		for string(head) == "\x89\x00" { // a slow machine gives the server time to ping
			_, err := io.ReadFull(c, head)
			testkit.Must(t, err)
		}
		if string(head) != want[:2] {
			t.Fatalf("a frame begins with %q, want %q", head, want[:2])
		}
		c.Expect(want[2:])
	}
	testkit.Must(t, <-sent)
}

func TestAPeerThatIsStillSendingLearnsWhy(t *testing.T) {
	c := dial(t, serve(t, Hooks{}))
	c.Send(wstest.Header(final|data, 16<<20+1) + repeat("a", 16<<20+1))
	if got := c.Rest(); got != reply(bye, status(1009, "the message is too big")) {
		t.Errorf("got %q", got)
	}
}

func TestCloseInEachWayOnSockets(t *testing.T) {
	causes := make(chan error, 1)
	srv := serve(t, Hooks{
		Message: func(c Conn, m Message) error {
			err := &websocket.CloseError{Code: 4000, Reason: string(m.Data)}
			if m.Binary {
				return c.Ref().Do(func(c Conn) { c.Close(err) })
			}
			return err
		},
		Close: func(cause error) { causes <- cause },
	})
	for first, want := range map[string]websocket.CloseError{
		frame(text, "returned"):             {Code: 4000, Reason: "returned"},
		frame(data, "closed"):               {Code: 4000, Reason: "closed"},
		frame(bye, status(4001, "leaving")): {Code: 4001, Reason: "leaving", FromPeer: true},
	} {
		c, payload := dial(t, srv), status(uint16(want.Code), want.Reason)
		c.Send(first)
		if c.Expect(reply(bye, payload)); !want.FromPeer {
			c.Send(frame(bye, payload))
		}
		got, _ := errors.AsType[*websocket.CloseError](testkit.Receive(t, "OnClose", causes))
		if rest := c.Rest(); rest != "" || got == nil || *got != want {
			t.Errorf("closed with %v after %q, want %v", got, rest, &want)
		}
		testkit.Must(t, c.Close())
	}

	c, stopped := dial(t, srv), make(chan error, 1)
	go func() { stopped <- srv.Shutdown(context.WithoutCancel(t.Context())) }()
	c.Expect(goingAway)
	c.Send(frame(bye, ""))
	if rest := c.Rest(); rest != "" {
		t.Errorf("got %q after the Close frame", rest)
	}
	testkit.Must(t, c.Close())
	testkit.Must(t, testkit.Receive(t, "the shutdown", stopped))
}

func TestTheHTTPPipelineIsFreed(t *testing.T) {
	var freed atomic.Int32
	srv := serve(t, Hooks{Request: func(d *fixture.Door) { runtime.AddCleanup(d, func(int32) { freed.Add(1) }, 0) }})
	for range 20 {
		dial(t, srv)
	}
	testkit.Eventually(t, "the old pipelines to be collected", func() bool {
		runtime.GC()
		return freed.Load() == 20
	})
}
