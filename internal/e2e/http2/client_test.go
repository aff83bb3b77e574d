package http2_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/http2/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A way is a client of net/http that speaks one version to one listener.
type way struct {
	*http.Client
	url, proto string
}

func noVariables(string) (string, bool) { return "", false }

// eachWay runs a subtest for each version, with and without TLS, against one server on real sockets.
func eachWay(t *testing.T, hooks *fixture.Hooks, test func(*testing.T, way)) {
	t.Helper()
	authority := testcert.NewAuthority()
	s, err := fixture.New(fixture.Config{
		Hooks: hooks, Threads: 2, Logger: testkit.NewLog(t).Logger(), LookupEnv: noVariables,
		SecureTLS: &tls.Config{Certificates: authority.Issue("localhost").Certificates()},
	})
	testkit.Must(t, err)
	testkit.Start(t, s)
	plain, secure := "http://"+s.WebAddr().String(), "https://"+s.SecureAddr().String()
	for name, w := range map[string]way{
		"h1": {nil, plain, "HTTP/1.1"}, "h2c": {nil, plain, "HTTP/2.0"}, "h1 with TLS": {nil, secure, "HTTP/1.1"}, "h2": {nil, secure, "HTTP/2.0"},
	} {
		t.Run(name, func(t *testing.T) {
			protocols := new(http.Protocols)
			protocols.SetHTTP1(w.proto == "HTTP/1.1")
			protocols.SetHTTP2(w.proto == "HTTP/2.0")
			protocols.SetUnencryptedHTTP2(w.proto == "HTTP/2.0")
			transport := &http.Transport{Protocols: protocols, TLSClientConfig: &tls.Config{RootCAs: authority.Pool, ServerName: "localhost"}}
			defer transport.CloseIdleConnections()
			w.Client = &http.Client{Transport: transport, Timeout: testkit.Patience}
			test(t, w)
		})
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
