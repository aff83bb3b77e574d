package admin_test

import (
	"bytes"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/admin"
	"github.com/loopgen/loopgen/runtime/admin/internal/watched"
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

// Each figure differs from the others, so none can stand in another's place.
func TestEachFigureHasItsMetric(t *testing.T) {
	endpoint := func(n int64) admin.EndpointStats {
		return admin.EndpointStats{
			Opened: n + 1, Open: int(n + 2), AcceptErrors: n + 3, Refused: admin.Refusals{Limit: n + 4, Acceptor: n + 5, Error: n + 6, Proxy: n + 24},
			Closed: admin.Closes{
				Clean: n + 7, Network: n + 8, Dial: n + 9, Handshake: n + 10, Idle: n + 11,
				Decode: n + 12, Slow: n + 13, Shutdown: n + 14, Panic: n + 15, Error: n + 16,
			},
			BytesReceived: n + 17, BytesSent: n + 18, MessagesReceived: n + 19, MessagesSent: n + 20, Buffered: n + 21,
			Discarded: admin.Discards{Count: n + 25, Input: n + 26, Output: n + 27},
			Responses: map[admin.Response]int64{{"GET /a/{b}", 200}: n + 22, {"", 404}: n + 23},
		}
	}
	stats := admin.Stats{
		Listeners: map[string]admin.EndpointStats{`größe "x"`: endpoint(100)},
		Clients:   map[string]admin.EndpointStats{"up": endpoint(200)},
		Loops: []admin.LoopStats{{
			Group: "io", Index: 3, Connections: 301, PendingTasks: 302, RejectedTasks: 303, Stalls: 304, Stuck: true,
			Busy: 305 * time.Second, Lag: 306 * time.Millisecond,
			Turns: admin.Turns{Count: 309, Total: 310 * time.Second, Within: map[time.Duration]int64{time.Millisecond: 307, time.Second: 308}},
		}},
		Blocking: admin.PoolStats{Running: 401, Limit: 402, Queued: 403, QueueLimit: 404, Rejected: 405},
		NetHTTP:  admin.PoolStats{Running: 501, Limit: 502, Rejected: 505},
	}
	collector := admin.NewCollector("app", func() admin.Stats { return stats })
	want, err := os.ReadFile("testdata/metrics.txt")
	testkit.Must(t, err)
	testkit.Must(t, testutil.CollectAndCompare(collector, bytes.NewReader(want)))
	if problems, err := testutil.CollectAndLint(collector); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}

	page, err := os.ReadFile("../../docs/operations.md")
	testkit.Must(t, err)
	for _, match := range regexp.MustCompile(`# TYPE loopgen_(\w+)`).FindAllSubmatch(want, -1) {
		if !bytes.Contains(page, []byte("`"+string(match[1])+"`")) {
			t.Errorf("docs/operations.md lacks %s", match[1])
		}
	}
}

func TestScrapeHasTheServerAndTheDefaultRegistry(t *testing.T) {
	s := start(t)
	get(t, s.WebAddr(), "/status/418")
	testkit.Eventually(t, "the response to be counted", func() bool {
		return s.Stats().Listeners["web"].Responses[admin.Response{"GET /status/{code}", 418}] == 1
	})
	s.expect("/metrics", 200, "\n"+`loopgen_http_requests_total{code="418",listener="web",route="GET /status/{code}",server="watched"} 1`+"\n")
	s.expect("/metrics", 200, `loopgen_pool_running_limit{pool="net_http",server="watched"} 1`)
	s.expect("/metrics", 200, "\ngo_goroutines ")
	equal(t, "in the default registry", slices.Contains(gathered(t, prometheus.DefaultGatherer), "loopgen_connections_open"), false)
}

func TestJoinsTheUsersRegistryWhileItRuns(t *testing.T) {
	registry := newRegistry()
	registry.MustRegister(prometheus.NewCounter(prometheus.CounterOpts{Name: "orders_total", Help: "Orders."}))
	config := watched.Config{AdminAddr: "0", MetricsRegistry: registry}
	for range 2 {
		s := build(t, config)
		testkit.Start(t, s)
		s.expect("/metrics", 200, "\norders_total 0\n")
		s.expect("/metrics", 200, "\nloopgen_connections_open{")
		err := build(t, config).Start()
		if _, twice := errors.AsType[prometheus.AlreadyRegisteredError](err); !twice || !strings.Contains(err.Error(), "server watched") {
			t.Errorf("a second server of that name: %v", err)
		}
		equal(t, "still in the registry", slices.Contains(gathered(t, registry), "loopgen_connections_open"), true)
		testkit.Must(t, s.Shutdown(t.Context()))
		equal(t, "after the stop", gathered(t, registry), []string{"orders_total"})
	}
}
