package admin_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/loopgen/loopgen/internal/e2e/admin/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/admin"
)

func newRegistry() *prometheus.Registry { return prometheus.NewPedanticRegistry() }

func gathered(t *testing.T, g prometheus.Gatherer) (names []string) {
	t.Helper()
	families, err := g.Gather()
	testkit.Must(t, err)
	for _, f := range families {
		names = append(names, f.GetName())
	}
	return names
}

func TestScrapeHasTheServerAndTheDefaultRegistry(t *testing.T) {
	s := start(t)
	get(t, s.WebAddr(), "/status/418")
	testkit.Eventually(t, "the response to be counted", func() bool {
		return s.Stats().Listeners["web"].Responses[admin.Response{Pattern: "GET /status/{code}", Status: 418}] == 1
	})
	s.expect("/metrics", 200, "\n"+`loopgen_http_requests_total{code="418",listener="web",route="GET /status/{code}",server="fixture"} 1`+"\n")
	s.expect("/metrics", 200, `loopgen_pool_running_limit{pool="net_http",server="fixture"} 1`)
	s.expect("/metrics", 200, "\ngo_goroutines ")
	equal(t, "in the default registry", slices.Contains(gathered(t, prometheus.DefaultGatherer), "loopgen_connections_open"), false)
}

func TestJoinsTheUsersRegistryWhileItRuns(t *testing.T) {
	registry := newRegistry()
	registry.MustRegister(prometheus.NewCounter(prometheus.CounterOpts{Name: "orders_total", Help: "Orders."}))
	config := fixture.Config{AdminAddr: "0", MetricsRegistry: registry}
	for range 2 {
		s := build(t, config)
		testkit.Start(t, s)
		s.expect("/metrics", 200, "\norders_total 0\n")
		s.expect("/metrics", 200, "\nloopgen_connections_open{")
		err := build(t, config).Start()
		if _, twice := errors.AsType[prometheus.AlreadyRegisteredError](err); !twice || !strings.Contains(err.Error(), "server fixture") {
			t.Errorf("a second server of that name: %v", err)
		}
		equal(t, "still in the registry", slices.Contains(gathered(t, registry), "loopgen_connections_open"), true)
		testkit.Must(t, s.Shutdown(t.Context()))
		equal(t, "after the stop", gathered(t, registry), []string{"orders_total"})
	}
}
