package admin_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/e2e/admin/fixture"
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/admin"
	"github.com/loopgen/loopgen/runtime/looptest"
)

func TestBadAddresses(t *testing.T) {
	for _, text := range []string{"localhost", "127.0.0.1:", ":", "65536", "udp://:9100", "unix:///a.sock", "tcp://", "::1:9100"} {
		if _, err := fixture.New(fixture.Config{AdminAddr: text}); err == nil || !strings.HasPrefix(err.Error(), `admin: address "`+text+`": want a port`) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestOffWithoutAnAddress(t *testing.T) {
	s := build(t, fixture.Config{})
	testkit.Start(t, s)
	equal(t, "the address", s.AdminAddr(), nil)
	testkit.Dial(t, s.LinesAddr())
	s.expectListener("lines", admin.EndpointStats{Addresses: 1, Opened: 1, Open: 1})
}

func TestLooptestBindsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := looptest.Start(t, fixture.New, fixture.Config{AdminAddr: "0", SecureTLS: serverTLS})
		equal(t, "the address", n.Server.AdminAddr(), nil)
	})
}

func TestEndpointsLastToTheEndOfTheDrain(t *testing.T) {
	testkit.NoLeaks(t)
	warned := make(chan Conn, 1)
	s := build(t, fixture.Config{AdminAddr: ":0", Hooks: Hooks{
		Shutdown: func(c Conn) error { warned <- c; return nil },
	}})
	equal(t, "the address before the start", s.AdminAddr(), nil)
	testkit.Start(t, s)
	equal(t, "the host", s.AdminAddr().(*net.TCPAddr).IP.String(), "127.0.0.1")
	s.expect("/readyz", 200, "ok\n")
	s.expect("/", 200, "/healthz\n/readyz\n/metrics\n/debug/pprof/\n")
	s.expect("/other", 404, "")
	c := testkit.Dial(t, s.LinesAddr())
	c.Send("x\n")
	c.Expect("x\n")
	testkit.Dial(t, s.AdminAddr()) // a silent client does not hold up the stop

	// From a loop, Shutdown only asks. With that loop held, no step of the stop can finish.
	asked, release := make(chan error), make(chan struct{})
	testkit.Must(t, s.BossGroup().Loop(0).Execute(func() { asked <- s.Shutdown(t.Context()); <-release }))
	testkit.Must(t, testkit.Receive(t, "Shutdown", asked))
	s.expect("/readyz", 503, "stopping")
	close(release)

	conn := testkit.Receive(t, "the drain", warned)
	s.expect("/readyz", 503, "stopping")
	s.expect("/healthz", 200, "ok\n")
	s.expect("/metrics", 200, `loopgen_connections_open{client="",listener="lines",server="fixture"} 1`)
	testkit.Must(t, conn.Ref().Do(func(c Conn) { c.Close(nil) }))
	testkit.Receive(t, "the stop", s.Done())
}

func TestNotReadyUntilStarted(t *testing.T) {
	var s server
	s = build(t, fixture.Config{AdminAddr: "0", Hooks: Hooks{Listen: func() { s.expect("/readyz", 503, "starting") }}})
	testkit.Start(t, s)
	s.expect("/readyz", 200, "ok\n")
}

func TestFailedStartIsUndone(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer func() { _ = taken.Close() }()
	addr := taken.Addr().String()
	for want, config := range map[string]fixture.Config{
		"admin on " + addr:        {AdminAddr: addr},
		"listener web on " + addr: {AdminAddr: "0", WebAddr: addr},
	} {
		t.Run("", func(t *testing.T) {
			testkit.NoLeaks(t)
			registry := newRegistry()
			config.MetricsRegistry = registry
			if err := build(t, config).Start(); !errors.Is(err, syscall.EADDRINUSE) || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
			equal(t, "metrics left", gathered(t, registry), nil)
		})
	}
}

func TestOneConnectionTooManyIsClosed(t *testing.T) {
	s := start(t)
	var last *testkit.Client
	for range 256 { // as docs/operations.md says
		last = testkit.Dial(t, s.AdminAddr())
	}
	equal(t, "what one more reads", testkit.Dial(t, s.AdminAddr()).Rest(), "")
	last.Send("GET /readyz HTTP/1.0\r\n\r\n")
	last.Expect("HTTP/1.0 200 OK\r\n")
	testkit.Eventually(t, "room for another", func() bool {
		r, err := client.Get("http://" + s.AdminAddr().String() + "/readyz")
		return err == nil && r.Body.Close() == nil
	})
}

func TestProfiles(t *testing.T) {
	s := start(t)
	s.expect("/debug/pprof/", 200, "/debug/pprof/heap\n")
	s.expect("/debug/pprof/goroutine?debug=1", 200, `"loop":"boss-`)
	s.expect("/debug/pprof/trace?seconds=0.01", 200, " trace\x00")
	for path, sample := range map[string]string{"heap?gc=1": "inuse_space", "profile?seconds=0.01": "nanoseconds"} {
		_, body := get(t, s.AdminAddr(), "/debug/pprof/"+path)
		zipped, err := gzip.NewReader(strings.NewReader(body))
		testkit.Must(t, err)
		if profile, err := io.ReadAll(zipped); err != nil || !bytes.Contains(profile, []byte(sample)) {
			t.Errorf("%s is no profile of %s: %v", path, sample, err)
		}
	}
	s.expect("/debug/pprof/nothing", 404, "no such profile")
	s.expect("/debug/pprof/heap?seconds=1", 400, "-base")
	s.expect("/debug/pprof/heap?debug=x", 400, "debug must be")
	for _, seconds := range []string{"0", "-1", "601", "x", "1m", "NaN"} {
		s.expect("/debug/pprof/profile?seconds="+seconds, 400, "at most 600")
	}

	_, pattern := http.DefaultServeMux.Handler(httptest.NewRequest("GET", "/debug/pprof/", nil))
	equal(t, "the pattern in DefaultServeMux", pattern, "")
}

func TestOneRecordingAtATimeWhichTheStopEnds(t *testing.T) {
	testkit.NoLeaks(t)
	s := start(t)
	answers := make(chan string, 2)
	for range 2 {
		c := testkit.Dial(t, s.AdminAddr())
		c.Send("GET /debug/pprof/profile?seconds=600 HTTP/1.0\r\n\r\n")
		go func() {
			answer, _ := io.ReadAll(c)
			answers <- string(answer)
		}()
	}
	if got := testkit.Receive(t, "a refusal", answers); !strings.HasPrefix(got, "HTTP/1.0 409 ") {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAServerWithAdminLinksIt(t *testing.T) {
	for example, has := range map[string]bool{"echo": false, "gateway": false, "kv": true} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", gotype.Module+"/examples/"+example).Output()
		testkit.Must(t, err)
		deps := strings.Fields(string(out))
		equal(t, example+" links net/http", slices.Contains(deps, "net/http"), has)
		equal(t, example+" links Prometheus", bytes.Contains(out, []byte("prometheus")), has)
		equal(t, example+" links net/http/pprof", slices.Contains(deps, "net/http/pprof"), false)
	}
}
