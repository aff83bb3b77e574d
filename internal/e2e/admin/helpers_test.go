package admin_test

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/e2e/admin/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/testcert"
	"github.com/loopgen/loopgen/runtime/admin"
	"github.com/loopgen/loopgen/runtime/looptest"
)

type (
	Conn  = fixture.Conn
	Hooks = fixture.Hooks
)

var (
	authority = testcert.NewAuthority()
	serverTLS = &tls.Config{Certificates: authority.Issue("server").Certificates()}
)

// A server is on real sockets.
type server struct {
	*fixture.Server
	t   *testing.T
	log *testkit.Log
}

func build(t *testing.T, config fixture.Config) server {
	t.Helper()
	log := testkit.NewLog(t)
	config.Logger, config.SecureTLS = log.Logger(), serverTLS
	s, err := fixture.New(config)
	testkit.Must(t, err)
	return server{s, t, log}
}

func start(t *testing.T) server {
	t.Helper()
	s := build(t, fixture.Config{AdminAddr: "0"})
	testkit.Start(t, s)
	return s
}

var client = &http.Client{Timeout: testkit.Patience, Transport: &http.Transport{DisableKeepAlives: true}}

func get(t *testing.T, addr net.Addr, path string) (status int, body string) {
	t.Helper()
	r, err := client.Get("http://" + addr.String() + path)
	testkit.Must(t, err)
	defer func() { _ = r.Body.Close() }()
	b, err := io.ReadAll(r.Body)
	testkit.Must(t, err)
	return r.StatusCode, string(b)
}

// expect fetches an admin endpoint, whose body must hold text.
func (s server) expect(path string, status int, text string) {
	s.t.Helper()
	if got, body := get(s.t, s.AdminAddr(), path); got != status || !strings.Contains(body, text) {
		s.t.Errorf("%s: got %d %.300q, want %d with %q", path, got, body, status, text)
	}
}

// expectListener waits, since a loop publishes after it has sent its replies.
func (s server) expectListener(name string, want admin.EndpointStats) {
	s.t.Helper()
	var got admin.EndpointStats
	defer func() { equal(s.t, name, got, want) }()
	testkit.Eventually(s.t, "the figures of "+name, func() bool {
		got = s.Stats().Listeners[name]
		return reflect.DeepEqual(got, want)
	})
}

// A network is in memory, where each step ends with all figures published.
type network struct {
	*looptest.Network[*fixture.Server]
	log *testkit.Log
}

// simulate starts a server. Call it inside synctest.Test.
func simulate(t *testing.T, hooks Hooks) network {
	t.Helper()
	log := testkit.NewLog(t)
	return network{looptest.Start(t, fixture.New, fixture.Config{Hooks: hooks, Logger: log.Logger(), SecureTLS: serverTLS}), log}
}

func (n network) stats() admin.Stats {
	synctest.Wait()
	return n.Server.Stats()
}

func (n network) lines() admin.EndpointStats { return n.stats().Listeners["lines"] }

func worker(stats admin.Stats, index int) admin.LoopStats {
	for _, l := range stats.Loops {
		if l.Group == "worker" && l.Index == index {
			return l
		}
	}
	panic("no such loop")
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
