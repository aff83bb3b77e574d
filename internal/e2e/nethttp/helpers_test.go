package nethttp_test

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/nethttp/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
)

const limit = 32 // blocking.net_http in the spec

var (
	authority    = testcert.NewAuthority()
	certificates = authority.Issue("server").Certificates()
)

// A rig is a running server. All that it started must be gone when the test ends.
type rig struct {
	*fixture.Server
	t      *testing.T
	log    *testkit.Log
	client *http.Client
}

func serve(t *testing.T, handler http.HandlerFunc) *rig {
	return serveHooks(t, fixture.Hooks{Handler: handler})
}

func serveHooks(t *testing.T, hooks fixture.Hooks) *rig {
	t.Helper()
	r := unstarted(t, hooks)
	testkit.Start(t, r)
	return r
}

func unstarted(t *testing.T, hooks fixture.Hooks) *rig {
	t.Helper()
	testkit.NoLeaks(t)
	log := testkit.NewLog(t)
	s, err := fixture.New(fixture.Config{Hooks: &hooks, Logger: log.Logger(), SecureTLS: &tls.Config{Certificates: certificates}})
	testkit.Must(t, err)
	return &rig{s, t, log, newClient(t)}
}

func (r *rig) url(path string) string { return "http://" + r.PlainAddr().String() + path }

func newClient(t *testing.T) *http.Client {
	transport := &http.Transport{
		TLSClientConfig:       &tls.Config{RootCAs: authority.Pool},
		ExpectContinueTimeout: testkit.Patience,
		DisableCompression:    true,
	}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{
		Transport:     transport,
		Timeout:       4 * testkit.Patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func newRequest(t *testing.T, method, url string, body io.Reader, header ...string) *http.Request {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, body)
	testkit.Must(t, err)
	for i := 0; i < len(header); i += 2 {
		request.Header.Add(header[i], header[i+1])
	}
	return request
}

// do returns a response whose body is yet to be read.
func (r *rig) do(method, path string, body io.Reader, header ...string) *http.Response {
	r.t.Helper()
	response, err := r.client.Do(newRequest(r.t, method, r.url(path), body, header...))
	testkit.Must(r.t, err)
	r.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func expect(t *testing.T, response *http.Response, status int, body string) {
	t.Helper()
	got, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status || string(got) != body {
		t.Fatalf("got %d %.200q (%d bytes, error %v), want %d %.200q", response.StatusCode, got, len(got), err, status, body)
	}
}

// A peer is a client that writes its own bytes.
type peer struct {
	*testkit.Client
	t  *testing.T
	in *bufio.Reader
}

func dial(t *testing.T, addr net.Addr, request string) peer {
	t.Helper()
	c := testkit.Dial(t, addr)
	c.Send(request)
	return peer{c, t, bufio.NewReader(c)}
}

func (p peer) response() *http.Response {
	p.t.Helper()
	response, err := http.ReadResponse(p.in, nil)
	testkit.Must(p.t, err)
	return response
}

func get(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: a\r\n\r\n" }

func post(path string, header ...string) string {
	head := "POST " + path + " HTTP/1.1\r\nHost: a\r\n"
	for _, field := range header {
		head += field + "\r\n"
	}
	return head + "\r\n"
}

// say ignores errors, as handlers do: the client sees what is missing.
func say(w io.Writer, text string) { _, _ = io.WriteString(w, text) }

func flush(w http.ResponseWriter) { w.(http.Flusher).Flush() }

// flood writes until that fails.
func flood(w io.Writer) (err error) {
	for block := make([]byte, 64<<10); err == nil; {
		_, err = w.Write(block)
	}
	return err
}
