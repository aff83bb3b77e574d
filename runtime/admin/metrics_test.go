package admin

import (
	"bytes"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/loopgen/loopgen/internal/testkit"
)

// Each figure differs from the others, so none can stand in another's place.
func TestEachFigureHasItsMetric(t *testing.T) {
	endpoint := func(n int64) EndpointStats {
		return EndpointStats{
			Opened: n + 1, Open: int(n + 2), AcceptErrors: n + 3, Refused: Refusals{Limit: n + 4, Acceptor: n + 5, Error: n + 6, Proxy: n + 24},
			Closed: Closes{
				Clean: n + 7, Network: n + 8, Dial: n + 9, Handshake: n + 10, Idle: n + 11,
				Decode: n + 12, Slow: n + 13, Shutdown: n + 14, Panic: n + 15, Error: n + 16, Memory: n + 28,
			},
			BytesReceived: n + 17, BytesSent: n + 18, MessagesReceived: n + 19, MessagesSent: n + 20, Buffered: n + 21,
			Discarded: Discards{Count: n + 25, Input: n + 26, Output: n + 27}, DatagramsDropped: n + 29, Addresses: int(n + 30),
			Responses: map[Response]int64{{"GET /a/{b}", 200}: n + 22, {"", 404}: n + 23},
			GRPC:      map[GRPCResult]int64{{"/a.B/C", "NOT_FOUND"}: n + 71, {"", "UNIMPLEMENTED"}: n + 72},
		}
	}
	pooled := endpoint(200)
	pooled.Calls = &CallStats{
		Answered: 709, TimedOut: 701, Refused: 702, Failed: 703, Waiting: 704, Reconnects: 705, IgnoredReplies: 706,
		Seconds: 710, Within: map[time.Duration]int64{time.Millisecond: 707, time.Second: 708},
	}
	stats := Stats{
		Listeners: map[string]EndpointStats{`größe "x"`: endpoint(100)},
		Clients:   map[string]EndpointStats{"up": pooled},
		Loops: []LoopStats{{
			Group: "io", Index: 3, Connections: 301, PendingTasks: 302, RejectedTasks: 303, Stalls: 304, Stuck: true,
			Busy: 305 * time.Second, Lag: 306 * time.Millisecond,
			Turns: Turns{Count: 309, Total: 310 * time.Second, Within: map[time.Duration]int64{time.Millisecond: 307, time.Second: 308}},
		}},
		Blocking: PoolStats{Running: 401, Limit: 402, Queued: 403, QueueLimit: 404, Rejected: 405},
		Ready:    map[string]bool{"store.DB": true, "store.Cache": false},
		Memory:   MemoryStats{Used: 601, Limit: 602},
		NetHTTP:  PoolStats{Running: 501, Limit: 502, Rejected: 505},
		GRPC:     PoolStats{Running: 511, Limit: 512, Rejected: 515},
	}
	collector := newCollector("app", func() Stats { return stats })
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
