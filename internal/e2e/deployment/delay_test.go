package deployment

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/deployment/delayed"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

const (
	drainDelay      = time.Hour
	shutdownTimeout = time.Minute
)

func TestTimeoutStartsAfterTheDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := looptest.Start(t, delayed.New, delayed.Config{})
		old := n.Dial()
		old.Send("draining\n")
		old.Expect("false\n")
		n.Shutdown()
		n.Advance(drainDelay - 1)
		for _, c := range []*looptest.Peer{old, n.Dial()} {
			c.Send("draining\n")
			c.Expect("true\n")
		}
		n.Advance(1)
		old.Expect("shutdown\n")
		n.Advance(shutdownTimeout - 1)
		equal(t, "closed", old.Closed(), false)
		n.Advance(1)
		equal(t, "aborted", old.Aborted(), true)
		equal(t, "timed out", errors.Is(n.Wait(), loop.ErrShutdownTimeout), true)
	})
}

func TestResponsesEndTheirConnectionsDuringTheDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := looptest.Start(t, delayed.New, delayed.Config{})
		lastOn := func(c *looptest.Peer) bool {
			c.Send("GET / HTTP/1.1\r\nHost: a\r\n\r\n")
			response := c.Output()
			contains(t, response, "200 OK")
			equal(t, "says so", strings.Contains(response, "Connection: close\r\n"), c.Closed())
			return c.Closed()
		}
		pooled := n.DialTo(n.Server.WebAddr())
		equal(t, "the last before the stop", lastOn(pooled), false)
		n.Shutdown()
		n.Advance(drainDelay / 2)
		equal(t, "closed while idle", pooled.Closed(), false)
		equal(t, "the last on a pooled connection", lastOn(pooled), true)
		equal(t, "the last on a new one", lastOn(n.DialTo(n.Server.WebAddr())), true)
	})
}

func TestFailedStateGetsNoDelay(t *testing.T) {
	for _, begun := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			blow, cause := make(chan error), errors.New("the database is gone")
			n := looptest.Start(t, delayed.New, delayed.Config{Blow: blow})
			if begun {
				n.Shutdown()
			}
			blow <- cause
			n.Advance(time.Second)
			equal(t, "stopped", n.Stopped(), true)
			equal(t, "the cause", errors.Is(n.Wait(), cause), true)
		})
	}
}

func status(t *testing.T, addr net.Addr, path string) int {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: testkit.Patience}
	r, err := client.Get("http://" + addr.String() + path)
	testkit.Must(t, err)
	_, _ = io.Copy(io.Discard, r.Body)
	testkit.Must(t, r.Body.Close())
	return r.StatusCode
}

func TestUnreadyButServingUntilTheContextEnds(t *testing.T) {
	testkit.NoLeaks(t)
	s, err := delayed.New(delayed.Config{AdminAddr: "0", Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Must(t, s.Start())
	equal(t, "/readyz", status(t, s.AdminAddr(), "/readyz"), 200)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopped := shutDown(ctx, t, s)
	testkit.Eventually(t, "/readyz to fail", func() bool { return status(t, s.AdminAddr(), "/readyz") == 503 })
	equal(t, "/healthz", status(t, s.AdminAddr(), "/healthz"), 200)
	equal(t, "a request", status(t, s.WebAddr(), "/"), 200)
	cancel()
	equal(t, "the result", stopped(), context.Canceled)
	testkit.Receive(t, "the server to stop", s.Done())
}

func TestSecondSignalEndsTheDelay(t *testing.T) {
	env, expect := notifications(t, socketPath(t))
	p := launch{env: []string{"BE_THE_PROGRAM=delayed", env}}.start(t)
	expect("READY=1")
	testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
	expect("STOPPING=1")
	equal(t, "a request", status(t, p.Addr("web"), "/"), 200)
	testkit.Must(t, p.Process.Signal(syscall.SIGTERM))
	equal(t, "exit code", p.ExitCode(), 128+int(syscall.SIGTERM))
}
