package state_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/state/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

var client = &http.Client{Timeout: testkit.Patience, Transport: &http.Transport{DisableKeepAlives: true}}

func get(t *testing.T, srv *fixture.Server, path string) string {
	t.Helper()
	r, err := client.Get("http://" + srv.AdminAddr().String() + path)
	testkit.Must(t, err)
	defer func() { _ = r.Body.Close() }()
	body, err := io.ReadAll(r.Body)
	testkit.Must(t, err)
	return fmt.Sprintf("%d %s", r.StatusCode, body)
}

func TestReadyzFollowsTheState(t *testing.T) {
	var down atomic.Bool
	s := newScript(t, actions{"DB.Ready": func(context.Context) error { return map[bool]error{true: errBroken}[down.Load()] }})
	config := s.config()
	config.AdminAddr = "0"
	srv := build(t, config)
	testkit.Start(t, srv)
	await := func(want, metric string) {
		t.Helper()
		testkit.Eventually(t, want, func() bool { return get(t, srv, "/readyz") == want })
		if got := get(t, srv, "/metrics"); !strings.Contains(got, `loopgen_state_ready{server="fixture",state="fixture.DB"} `+metric) {
			t.Errorf("the metric is not %s:\n%s", metric, got)
		}
	}
	await("200 ok\n", "1")
	down.Store(true)
	await("503 not ready: fixture.DB\n", "0")
	s.log.Await(t, `msg="state is not ready" server=fixture state=fixture.DB error="password hunter2 is wrong"`)
	if got := get(t, srv, "/healthz"); got != "200 ok\n" {
		t.Errorf("/healthz says %q", got)
	}
	down.Store(false)
	await("200 ok\n", "1")
	s.log.Await(t, "state is ready again")
	if ready := srv.Stats().Ready; len(ready) != 2 || slices.Contains(s.ended(), "Manual.Ready") {
		t.Errorf("the states that were asked are %v", ready)
	}
}
