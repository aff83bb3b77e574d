package admin

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// A family is the metrics of one name. It is a counter if that ends in _total.
type family struct {
	name, help string
	labels     []string
}

var families []*family

func newFamily(name, labels, help string) *family {
	f := &family{"loopgen_" + name, help, strings.Fields(labels)}
	families = append(families, f)
	return f
}

// Of the labels listener and client, one is empty, which to Prometheus is absent.
var (
	accepted     = newFamily("connections_accepted_total", "listener", "Connections that a listener has admitted.")
	refused      = newFamily("connections_refused_total", "listener reason", "Connections that were closed as soon as they came.")
	acceptErrors = newFamily("accept_errors_total", "listener", "Failures to accept, as when file descriptors have run out.")
	addresses    = newFamily("bound_addresses", "listener", "Addresses that a listener is bound to.")
	dialed       = newFamily("connections_dialed_total", "client", "Dials that a client has begun.")
	open         = newFamily("connections_open", "listener client", "Connections that are open, connecting or closing.")
	closed       = newFamily("connections_closed_total", "listener client cause", "Connections that have ended.")
	bytesIn      = newFamily("received_bytes_total", "listener client", "Bytes read from the system.")
	bytesOut     = newFamily("sent_bytes_total", "listener client", "Bytes that the system has taken.")
	messagesIn   = newFamily("messages_received_total", "listener client", "Messages decoded, or reads if there is no codec.")
	messagesOut  = newFamily("messages_sent_total", "listener client", "Messages encoded and queued.")
	buffered     = newFamily("buffered_output_bytes", "listener client", "Output that the system has yet to take.")
	discards     = newFamily("discards_total", "listener client", "Connections and datagrams that lost input, output or blocking work.")
	discardedIn  = newFamily("discarded_input_bytes_total", "listener client", "Input that had arrived, and was never handled.")
	discardedOut = newFamily("discarded_output_bytes_total", "listener client", "Output that was written, and never reached the peer.")
	dropped      = newFamily("datagrams_dropped_total", "listener client", "Datagrams that the system dropped before they could be read.")
	requests     = newFamily("http_requests_total", "listener route code", "HTTP requests that were answered, by route pattern and status.")
	grpcCalls    = newFamily("grpc_calls_total", "listener method code", "gRPC calls that have ended, by method and status.")

	callsEnded     = newFamily("calls_total", "client result", "Calls through a client's pool that have ended.")
	callsWaiting   = newFamily("calls_waiting", "client", "Calls that wait for a connection or a reply.")
	callTimes      = newFamily("call_seconds", "client", "How long the calls that were answered took.")
	reconnects     = newFamily("reconnects_total", "client", "Dials in place of a pool's connection that was lost.")
	ignoredReplies = newFamily("ignored_replies_total", "client", "Replies that came when no call was waiting for them.")

	loopConnections = newFamily("loop_connections", "group loop", "Connections and UDP sockets on a loop.")
	pendingTasks    = newFamily("loop_pending_tasks", "group loop", "Tasks that wait to run.")
	rejectedTasks   = newFamily("loop_rejected_tasks_total", "group loop", "Times that a task found the queue full.")
	busy            = newFamily("loop_busy_seconds_total", "group loop", "Time spent in turns. Its rate is the loop's utilization.")
	lag             = newFamily("loop_lag_seconds", "group loop", "How long the present turn has taken, or 0 while the loop waits.")
	turns           = newFamily("loop_turn_seconds", "group loop", "The length of turns, which is how long an event may wait for its loop.")
	stalls          = newFamily("loop_stalls_total", "group loop", "Times that one callback held the loop past stall_threshold.")
	stuck           = newFamily("loop_stuck", "group loop", "1 while the loop is in a stall.")

	stateReady = newFamily("state_ready", "state", "1 if the state was ready when /readyz last asked it.")

	memoryUsed  = newFamily("memory_buffered_bytes", "", "Input and output that is held for all peers.")
	memoryLimit = newFamily("memory_buffered_limit_bytes", "", "The server's max_buffered.")

	poolRunning    = newFamily("pool_running", "pool", "Work that is running off the loops.")
	poolLimit      = newFamily("pool_running_limit", "pool", "The most work that may run at once.")
	poolQueued     = newFamily("pool_queued", "pool", "Work that waits for a worker.")
	poolQueueLimit = newFamily("pool_queued_limit", "pool", "The most work that may wait.")
	poolRejected   = newFamily("pool_rejected_total", "pool", "Work that found the pool full.")
)

// A collector turns Stats into metrics at each scrape.
type collector struct {
	stats func() Stats
	descs map[*family]*prometheus.Desc
}

func newCollector(server string, stats func() Stats) *collector {
	c := &collector{stats, map[*family]*prometheus.Desc{}}
	for _, f := range families {
		c.descs[f] = prometheus.NewDesc(f.name, f.help, f.labels, prometheus.Labels{"server": server})
	}
	return c
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, d := range c.descs {
		out <- d
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	s, stats := scrape{c, out}, c.stats()
	for name, e := range stats.Listeners {
		s.listener(name, e)
		s.traffic(name, "", e)
	}
	for name, e := range stats.Clients {
		s.put(dialed, float64(e.Opened), name)
		s.traffic("", name, e)
		if e.Calls != nil {
			s.calls(name, e.Calls)
		}
	}
	for _, l := range stats.Loops {
		s.loop(l)
	}
	for state, ready := range stats.Ready {
		value := 0.0
		if ready {
			value = 1
		}
		s.put(stateReady, value, state)
	}
	s.put(memoryUsed, float64(stats.Memory.Used))
	s.put(memoryLimit, float64(stats.Memory.Limit))
	s.pool("blocking", stats.Blocking)
	if stats.NetHTTP.Limit > 0 {
		s.pool("net_http", stats.NetHTTP)
	}
	if stats.GRPC.Limit > 0 {
		s.pool("grpc_streams", stats.GRPC)
	}
}

type scrape struct {
	*collector
	out chan<- prometheus.Metric
}

// put cannot fail: the labels' values are from a spec, which is UTF-8.
func (s scrape) put(f *family, value float64, labels ...string) {
	kind := prometheus.GaugeValue
	if strings.HasSuffix(f.name, "_total") {
		kind = prometheus.CounterValue
	}
	s.out <- prometheus.MustNewConstMetric(s.descs[f], kind, value, labels...)
}

func (s scrape) listener(name string, e EndpointStats) {
	s.put(accepted, float64(e.Opened), name)
	s.put(addresses, float64(e.Addresses), name)
	s.put(acceptErrors, float64(e.AcceptErrors), name)
	for reason, n := range map[string]int64{"limit": e.Refused.Limit, "acceptor": e.Refused.Acceptor, "error": e.Refused.Error, "proxy": e.Refused.Proxy} {
		s.put(refused, float64(n), name, reason)
	}
	for r, n := range e.Responses {
		s.put(requests, float64(n), name, cmp.Or(r.Pattern, "none"), strconv.Itoa(r.Status)) // every pattern has a slash
	}
	for r, n := range e.GRPC {
		s.put(grpcCalls, float64(n), name, cmp.Or(r.Method, "none"), r.Code)
	}
}

func (s scrape) traffic(listener, client string, e EndpointStats) {
	for f, n := range map[*family]int64{
		open: int64(e.Open), buffered: e.Buffered, bytesIn: e.BytesReceived, bytesOut: e.BytesSent,
		messagesIn: e.MessagesReceived, messagesOut: e.MessagesSent,
		discards: e.Discarded.Count, discardedIn: e.Discarded.Input, discardedOut: e.Discarded.Output, dropped: e.DatagramsDropped,
	} {
		s.put(f, float64(n), listener, client)
	}
	c := e.Closed
	for cause, n := range map[string]int64{
		"clean": c.Clean, "network": c.Network, "dial": c.Dial, "handshake": c.Handshake, "idle": c.Idle,
		"decode": c.Decode, "slow": c.Slow, "memory": c.Memory, "shutdown": c.Shutdown, "panic": c.Panic, "error": c.Error,
	} {
		s.put(closed, float64(n), listener, client, cause)
	}
}

func (s scrape) calls(client string, c *CallStats) {
	for result, n := range map[string]int64{"answered": c.Answered, "timeout": c.TimedOut, "refused": c.Refused, "failed": c.Failed} {
		s.put(callsEnded, float64(n), client, result)
	}
	for f, n := range map[*family]int64{callsWaiting: c.Waiting, reconnects: c.Reconnects, ignoredReplies: c.IgnoredReplies} {
		s.put(f, float64(n), client)
	}
	s.histogram(callTimes, c.Answered, c.Seconds, c.Within, client)
}

func (s scrape) histogram(f *family, count int64, seconds float64, within map[time.Duration]int64, labels ...string) {
	buckets := map[float64]uint64{}
	for bound, n := range within {
		buckets[bound.Seconds()] = uint64(n)
	}
	s.out <- prometheus.MustNewConstHistogram(s.descs[f], uint64(count), seconds, buckets, labels...)
}

// loop is labelled by its index. Its name depends on what else the process runs.
func (s scrape) loop(l LoopStats) {
	values := map[*family]float64{
		loopConnections: float64(l.Connections), pendingTasks: float64(l.PendingTasks), rejectedTasks: float64(l.RejectedTasks),
		busy: l.Busy.Seconds(), lag: l.Lag.Seconds(), stalls: float64(l.Stalls), stuck: 0,
	}
	if l.Stuck {
		values[stuck] = 1
	}
	index := strconv.Itoa(l.Index)
	for f, value := range values {
		s.put(f, value, l.Group, index)
	}
	s.histogram(turns, l.Turns.Count, l.Turns.Total.Seconds(), l.Turns.Within, l.Group, index)
}

func (s scrape) pool(name string, p PoolStats) {
	for f, n := range map[*family]int{poolRunning: p.Running, poolLimit: p.Limit, poolQueued: p.Queued, poolQueueLimit: p.QueueLimit} {
		s.put(f, float64(n), name)
	}
	s.put(poolRejected, float64(p.Rejected), name)
}
