//go:build interop

package nethttp_test

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	coder "github.com/coder/websocket"
	gorilla "github.com/gorilla/websocket"
	"golang.org/x/net/nettest"

	"github.com/loopgen/loopgen/internal/e2e/nethttp/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/loop"
)

var (
	authority = testcert.NewAuthority()
	clientTLS = &tls.Config{RootCAs: authority.Pool, ServerName: "127.0.0.1"}
)

func serve(t *testing.T, handler http.HandlerFunc) *fixture.Server {
	t.Helper()
	s, err := fixture.New(fixture.Config{
		Hooks:     &fixture.Hooks{Handler: handler},
		Logger:    testkit.NewLog(t).Logger(),
		SecureTLS: &tls.Config{Certificates: authority.Issue("server").Certificates()},
	})
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}

// nettest tests the first connection of a pair, with the second as its peer.
func TestAHijackedConnectionIsANetConn(t *testing.T) {
	conns := make(chan net.Conn)
	s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		c, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
		}
		conns <- c
	})
	for name, dial := range map[string]func() (net.Conn, error){
		"plain": func() (net.Conn, error) { return net.Dial("tcp", s.PlainAddr().String()) },
		"TLS":   func() (net.Conn, error) { return tls.Dial("tcp", s.SecureAddr().String(), clientTLS) },
	} {
		pipe := func() (server, client net.Conn, stop func(), err error) {
			if client, err = dial(); err != nil {
				return nil, nil, nil, err
			}
			if _, err = io.WriteString(client, "GET / HTTP/1.1\r\nHost: a\r\n\r\n"); err != nil {
				return nil, nil, nil, err
			}
			server = <-conns
			return server, client, func() { _, _ = server.Close(), client.Close() }, nil
		}
		t.Run(name, func(t *testing.T) { nettest.TestConn(t, pipe) })
	}
}

func gorillaEcho(w http.ResponseWriter, r *http.Request) {
	c, err := new(gorilla.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	go func() { // which outlives the handler
		defer func() { _ = c.Close() }()
		for {
			kind, data, err := c.ReadMessage()
			if err != nil || c.WriteMessage(kind, data) != nil {
				return
			}
		}
	}()
}

func coderEcho(w http.ResponseWriter, r *http.Request) {
	c, err := coder.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer c.CloseNow() //nolint:errcheck // it may be closed
	c.SetReadLimit(-1)
	for {
		kind, data, err := c.Read(r.Context())
		if err != nil || c.Write(r.Context(), kind, data) != nil {
			return
		}
	}
}

func dialWebSocket(t *testing.T, target string) *gorilla.Conn {
	t.Helper()
	c, response, err := (&gorilla.Dialer{TLSClientConfig: clientTLS}).DialContext(t.Context(), target, nil)
	testkit.Must(t, err)
	testkit.Must(t, response.Body.Close())
	testkit.Must(t, c.SetReadDeadline(time.Now().Add(testkit.Patience)))
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestWebSocketLibrariesWorkUnchanged(t *testing.T) {
	upstream := httptest.NewServer(http.HandlerFunc(gorillaEcho))
	defer upstream.Close()
	target, err := url.Parse(upstream.URL)
	testkit.Must(t, err)
	handlers := map[string]http.HandlerFunc{"gorilla": gorillaEcho, "coder": coderEcho, "ReverseProxy": httputil.NewSingleHostReverseProxy(target).ServeHTTP}
	for name, handler := range handlers {
		t.Run(name, func(t *testing.T) {
			s := serve(t, handler)
			for _, target := range []string{"ws://" + s.PlainAddr().String(), "wss://" + s.SecureAddr().String()} {
				c := dialWebSocket(t, target)
				for _, size := range []int{0, 1, 70_000, 8 << 20} {
					want := bytes.Repeat([]byte("abcdefg"), size)[:size]
					testkit.Must(t, c.WriteMessage(gorilla.BinaryMessage, want))
					if _, got, err := c.ReadMessage(); err != nil || !bytes.Equal(got, want) {
						t.Fatalf("%s: got %d bytes of %d: %v", target, len(got), size, err)
					}
				}
				testkit.Must(t, c.WriteMessage(gorilla.CloseMessage, gorilla.FormatCloseMessage(1000, "")))
				if _, _, err := c.ReadMessage(); !gorilla.IsCloseError(err, 1000) {
					t.Errorf("%s: the close was answered with %v", target, err)
				}
			}
			dialWebSocket(t, "ws://"+s.PlainAddr().String())
			testkit.Must(t, s.Shutdown(t.Context())) // though the handler knows nothing of it
		})
	}
}

func TestAWebSocketLibraryCanSayGoodbye(t *testing.T) {
	closed := make(chan error, 1)
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		c, err := coder.Accept(w, r, nil)
		if err == nil {
			<-loop.Stopping(r.Context())
			err = c.Close(coder.StatusGoingAway, "")
		}
		closed <- err
	})
	c := dialWebSocket(t, "ws://"+s.PlainAddr().String())
	stopped := make(chan error, 1)
	go func() { stopped <- s.Shutdown(t.Context()) }()
	if _, _, err := c.ReadMessage(); !gorilla.IsCloseError(err, 1001) {
		t.Errorf("got %v", err)
	}
	testkit.Must(t, testkit.Receive(t, "the handshake's end", closed))
	testkit.Must(t, testkit.Receive(t, "the stop", stopped))
}
