//go:build interop

package deflate_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	coder "github.com/coder/websocket"
	gorilla "github.com/gorilla/websocket"

	"github.com/loopgen/loopgen/internal/e2e/websocket/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/codec/websocket/deflate"
)

// A meter counts the bytes on the wire, which show that each side has compressed.
type meter struct {
	net.Conn
	in, out atomic.Int64
}

func (m *meter) dial(ctx context.Context, network, addr string) (_ net.Conn, err error) {
	m.Conn, err = new(net.Dialer).DialContext(ctx, network, addr)
	return m, err
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Conn.Read(p)
	m.in.Add(int64(n))
	return n, err
}

func (m *meter) Write(p []byte) (int, error) {
	m.out.Add(int64(len(p)))
	return m.Conn.Write(p)
}

type echo func(text []byte) ([]byte, error)

func dialGorilla(t *testing.T, url string, m *meter) echo {
	c, response, err := (&gorilla.Dialer{EnableCompression: true, NetDialContext: m.dial}).DialContext(t.Context(), url, nil)
	testkit.Must(t, err)
	testkit.Must(t, response.Body.Close())
	return func(text []byte) ([]byte, error) {
		if err := c.WriteMessage(gorilla.TextMessage, text); err != nil {
			return nil, err
		}
		_, back, err := c.ReadMessage()
		return back, err
	}
}

func dialCoder(mode coder.CompressionMode) func(*testing.T, string, *meter) echo {
	return func(t *testing.T, url string, m *meter) echo {
		client := &http.Client{Transport: &http.Transport{DialContext: m.dial}}
		c, _, err := coder.Dial(t.Context(), url, &coder.DialOptions{CompressionMode: mode, HTTPClient: client})
		testkit.Must(t, err)
		c.SetReadLimit(-1)
		return func(text []byte) ([]byte, error) {
			if err := c.Write(t.Context(), coder.MessageText, text); err != nil {
				return nil, err
			}
			_, back, err := c.Read(t.Context())
			return back, err
		}
	}
}

func orders(size int) (text []byte) {
	for i := 0; len(text) < size; i++ {
		text = fmt.Appendf(text, `{"id":%d,"item":"café"}`, i)
	}
	return text
}

func TestLibrariesCompressBothWays(t *testing.T) {
	hooks := fixture.Hooks{Options: websocket.Options{Compression: deflate.PerMessage{}}}
	s, err := fixture.New(fixture.Config{Hooks: &hooks, Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)
	for name, dial := range map[string]func(*testing.T, string, *meter) echo{
		"gorilla":             dialGorilla,
		"coder":               dialCoder(coder.CompressionNoContextTakeover),
		"coder with takeover": dialCoder(coder.CompressionContextTakeover),
	} {
		t.Run(name, func(t *testing.T) {
			m, total := new(meter), int64(0)
			roundTrip := dial(t, "ws://"+s.PlainAddr().String(), m)
			defer func() { _ = m.Close() }()
			expect := func(size int) {
				want := orders(size)
				if got, err := roundTrip(want); err != nil || !bytes.Equal(got, want) {
					t.Fatalf("got %d bytes of %d: %v", len(got), len(want), err)
				}
				total += int64(len(want))
			}
			for _, size := range []int{0, 1, 1000, 1000, 70_000, 900_000} {
				expect(size)
			}
			if m.in.Load() > total/4 || m.out.Load() > total/4 {
				t.Errorf("%d bytes took %d one way and %d back", total, m.out.Load(), m.in.Load())
			}
			expect(15 << 20)
			_, err := roundTrip(bytes.Repeat([]byte("a"), 16<<20+1))
			if !gorilla.IsCloseError(err, 1009) && coder.CloseStatus(err) != 1009 {
				t.Errorf("a message over the limit ended with %v", err)
			}
		})
	}
}
