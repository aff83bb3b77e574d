package http2_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/http2/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptls"
)

// A way is a client of net/http that speaks one version to one listener.
type way struct {
	*http.Client
	url, proto string
}

var authority = testcert.NewAuthority()

// newConfig takes the spec's variables as NAME=value.
func newConfig(hooks *fixture.Hooks, log *testkit.Log, threads int, variables ...string) fixture.Config {
	lookup := func(name string) (string, bool) {
		for _, v := range variables {
			if value, ok := strings.CutPrefix(v, name+"="); ok {
				return value, true
			}
		}
		return "", false
	}
	return fixture.Config{
		Hooks: hooks, Threads: threads, Logger: log.Logger(), LookupEnv: lookup,
		SecureTLS: &tls.Config{Certificates: certificates},
	}
}

var certificates = authority.Issue("localhost").Certificates()

// A site is the server on real sockets.
type site struct {
	*fixture.Server
	t   *testing.T
	log *testkit.Log
}

func serve(t *testing.T, hooks *fixture.Hooks, variables ...string) site {
	t.Helper()
	log := testkit.NewLog(t)
	return start(t, log, newConfig(hooks, log, 2, variables...))
}

func start(t *testing.T, log *testkit.Log, config fixture.Config) site {
	t.Helper()
	s, err := fixture.New(config)
	testkit.Must(t, err)
	testkit.Start(t, s)
	return site{s, t, log}
}

var ways = []string{"h1", "h2c", "h1 with TLS", "h2"}

func (s site) way(name string) way {
	w, protocols := way{url: "http://" + s.WebAddr().String(), proto: "HTTP/1.1"}, new(http.Protocols)
	if name == "h2" || name == "h1 with TLS" {
		w.url = "https://" + s.SecureAddr().String()
	}
	if strings.HasPrefix(name, "h2") {
		w.proto = "HTTP/2.0"
	}
	protocols.SetHTTP1(w.proto == "HTTP/1.1")
	protocols.SetHTTP2(w.proto == "HTTP/2.0")
	protocols.SetUnencryptedHTTP2(w.proto == "HTTP/2.0")
	transport := &http.Transport{
		Protocols: protocols, TLSClientConfig: &tls.Config{RootCAs: authority.Pool, ServerName: "localhost"}, ExpectContinueTimeout: testkit.Patience,
	}
	s.t.Cleanup(transport.CloseIdleConnections)
	w.Client = &http.Client{Transport: transport, Timeout: testkit.Patience}
	return w
}

// eachWay runs a subtest for each version, with and without TLS, against one server.
func eachWay(t *testing.T, hooks *fixture.Hooks, test func(*testing.T, way)) {
	t.Helper()
	s := serve(t, hooks)
	for _, name := range ways {
		t.Run(name, func(t *testing.T) { test(t, s.way(name)) })
	}
}

func echoes() *fixture.Hooks {
	echo := func(r http1.Request) http1.Response {
		return http1.Response{Header: []http1.Field{{Name: "X-Proto", Value: r.Proto()}}, ContentType: "text/plain", Body: r.Body()}
	}
	return &fixture.Hooks{
		Conn:     func(c fixture.Conn, r http1.Request) error { return c.Write(echo(r)) },
		Reply:    func(reply loop.Reply[http1.Response], r http1.Request) error { return reply.Send(echo(r)) },
		Blocking: func(_ context.Context, r http1.Request) (http1.Response, error) { return echo(r), nil },
		Std: func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("X-Proto", r.Proto)
			_, _ = w.Write(body)
		},
	}
}

func (w way) echo(path string, body []byte, sized bool) error {
	var reader io.Reader = bytes.NewReader(body)
	if !sized {
		reader = io.MultiReader(reader)
	}
	r, err := w.Post(w.url+path, "text/plain", reader)
	if err != nil {
		return err
	}
	defer func() { _ = r.Body.Close() }()
	got, err := io.ReadAll(r.Body)
	if err != nil || r.Proto != w.proto || r.Header.Get("X-Proto") != w.proto || !bytes.Equal(got, body) {
		return fmt.Errorf("%s %s with %d bytes, seen as %s: %w", r.Proto, r.Status, len(got), r.Header.Get("X-Proto"), err)
	}
	return nil
}

func TestEveryKindOfRouteEchoesSideBySide(t *testing.T) {
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	eachWay(t, echoes(), func(t *testing.T, w way) {
		var wg sync.WaitGroup
		for _, path := range []string{"/conn", "/reply", "/blocking", "/std", "/zipped"} {
			for _, size := range []int{0, 1, 16 << 10, 64 << 10, 64<<10 + 1, 300_000, len(noise)} {
				wg.Go(func() {
					for _, sized := range []bool{true, false} {
						if err := w.echo(path, noise[:size], sized); err != nil {
							t.Errorf("%s of %d bytes, sized %t: %v", path, size, sized, err)
						}
					}
				})
			}
		}
		wg.Wait()
	})
}

func TestANetHTTPRouteIsFullDuplex(t *testing.T) {
	hooks := &fixture.Hooks{Std: func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_, _ = control.EnableFullDuplex(), control.Flush()
		for lines := bufio.NewScanner(r.Body); lines.Scan(); _ = control.Flush() {
			_, _ = fmt.Fprintln(w, lines.Text())
		}
	}}
	eachWay(t, hooks, func(t *testing.T, w way) {
		for _, path := range []string{"/std", "/api/std"} {
			body, send := io.Pipe()
			r, err := w.Post(w.url+path, "text/plain", body)
			testkit.Must(t, err)
			lines := bufio.NewScanner(r.Body)
			for i := range 20 {
				if _, _ = fmt.Fprintln(send, i); !lines.Scan() || lines.Text() != fmt.Sprint(i) {
					t.Fatalf("got %q for %d: %v", lines.Text(), i, lines.Err())
				}
			}
			if _ = send.Close(); lines.Scan() || lines.Err() != nil {
				t.Errorf("no clean end: %v", lines.Err())
			}
			_ = r.Body.Close()
		}
	})
}

func TestOnlyHTTP1CanChangeProtocols(t *testing.T) {
	s := serve(t, &fixture.Hooks{Std: func(w http.ResponseWriter, _ *http.Request) {
		c, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			_, _ = fmt.Fprint(w, errors.Is(err, http.ErrNotSupported))
			return
		}
		_, _ = io.WriteString(c, "mine")
		_ = c.Close()
	}})
	c := testkit.Dial(t, s.WebAddr())
	c.Send("GET /std HTTP/1.1\r\nHost: h\r\n\r\n")
	c.Expect("mine")

	c = testkit.Dial(t, s.WebAddr())
	c.Send("GET /upgrade HTTP/1.1\r\nHost: h\r\nConnection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n")
	c.Expect("HTTP/1.1 101")
	for line := ""; line != "\r"; {
		line = c.Line()
	}
	c.Send("\x81\x82\x00\x00\x00\x00hi")
	c.Expect("\x81\x02hi")
	c.Reset()

	w := s.way("h2c")
	for path, want := range map[string]string{"/std": `"true"`, "/upgrade": "426", "/switch": "500"} {
		if got := w.exchange("GET", path, nil, nil); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", path, got)
		}
	}
	s.log.Await(t, "a stream of HTTP/2 cannot switch")
}

func TestALPNPrefersHTTP2(t *testing.T) {
	s := serve(t, &fixture.Hooks{Conn: func(c fixture.Conn, _ http1.Request) error {
		state, _ := looptls.State(c)
		return c.Write(http1.Text(200, state.ServerName+" "+state.NegotiatedProtocol))
	}})
	for offer, want := range map[string]string{"http/1.1 h2": "h2", "http/1.1": "http/1.1", "": ""} {
		c, err := tls.Dial("tcp", s.SecureAddr().String(), &tls.Config{RootCAs: authority.Pool, ServerName: "localhost", NextProtos: strings.Fields(offer)})
		testkit.Must(t, err)
		if got := c.ConnectionState().NegotiatedProtocol; got != want {
			t.Errorf("got %q of %q", got, offer)
		}
		_ = c.Close()
	}
	if got := s.way("h2").exchange("GET", "/conn", nil, nil); !strings.Contains(got, "localhost h2") {
		t.Errorf("got %s", got)
	}
}

func TestAStreamHasTheAddressOfThePROXYHeaderOnAUnixSocket(t *testing.T) {
	t.Chdir(t.TempDir()) // for a path that is short enough
	log, path := testkit.NewLog(t), "socket"
	config := newConfig(echoes(), log, 1)
	config.ProxiedAddr = "unix://" + path
	s := start(t, log, config)
	for _, name := range []string{"h1", "h2c"} {
		w := s.way(name)
		w.Transport.(*http.Transport).DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			c, err := new(net.Dialer).DialContext(ctx, "unix", path)
			if err == nil {
				_, err = io.WriteString(c, "PROXY TCP4 203.0.113.7 203.0.113.8 4000 80\r\n")
			}
			return c, err
		}
		if got := w.exchange("GET", "/", nil, nil); !strings.Contains(got, "203.0.113.7:4000") {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

// A POST is not sent again unless the server has said that it never saw it.
func TestADrainUnderLoadLosesNoRequest(t *testing.T) {
	for _, name := range []string{"h2c", "h2"} {
		t.Run(name, func(t *testing.T) {
			var handled, answered atomic.Int64
			hooks := echoes()
			hooks.Stage = func(fixture.Conn, http1.Request) error { handled.Add(1); return nil }
			s := serve(t, hooks)
			w := s.way(name)
			testkit.Must(t, w.echo("/conn", nil, true))
			w.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) { return nil, errBroken }
			var wg sync.WaitGroup
			for i := range 32 {
				wg.Go(func() {
					var err error
					for ; err == nil; answered.Add(1) {
						err = w.echo([]string{"/conn", "/reply", "/blocking", "/std"}[i%4], make([]byte, i*i*100), true)
					}
					if answered.Add(-1); !errors.Is(err, errBroken) {
						t.Error(err)
					}
				})
			}
			testkit.Eventually(t, "load", func() bool { return answered.Load() > 200 })
			testkit.Must(t, s.Shutdown(t.Context()))
			if wg.Wait(); handled.Load() != answered.Load()+1 || hooks.Live.Load() != 0 {
				t.Errorf("%d were handled, and %d answered", handled.Load()-1, answered.Load())
			}
		})
	}
}

func TestAServerThatStopsLeavesTheStreamsOfAnotherOnItsLoops(t *testing.T) {
	gate, entered := make(chan struct{}), make(chan struct{}, 2)
	hooks := &fixture.Hooks{Std: func(http.ResponseWriter, *http.Request) { entered <- struct{}{}; <-gate }}
	host := serve(t, hooks)
	config := newConfig(echoes(), host.log, 0)
	config.WorkerGroup = host.WorkerGroup()
	guest := start(t, host.log, config)
	result := make(chan string)
	go func() { result <- host.way("h2c").exchange("GET", "/std", nil, nil) }()
	testkit.Receive(t, "the request", entered)
	testkit.Must(t, guest.way("h2c").echo("/blocking", []byte("x"), true))
	testkit.Must(t, guest.Shutdown(t.Context()))
	close(gate)
	if got := testkit.Receive(t, "the response", result); !strings.HasPrefix(got, "200") {
		t.Errorf("got %s", got)
	}
}
