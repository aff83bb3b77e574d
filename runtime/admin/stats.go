package admin

import (
	"strings"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/internal/meter"
)

// Stats are a server's figures, the same as its metrics. Counts run from the
// start. Each loop's part of them is as of the end of its last turn, so those of
// a busy server need not add up exactly.
type Stats struct {
	Listeners map[string]EndpointStats // by name
	Clients   map[string]EndpointStats
	Loops     []LoopStats // group by group
	Blocking  PoolStats
	NetHTTP   PoolStats // zero without a net/http route
	GRPC      PoolStats // of the calls that stream; zero without gRPC
	Memory    MemoryStats
	Ready     map[string]bool // by state, as of the last time that /readyz asked it
}

// MemoryStats are the bytes that the server holds for all its peers, to within 64 KiB
// for each loop, and max_buffered.
type MemoryStats struct{ Used, Limit int64 }

// EndpointStats are those of a listener or a client. A UDP listener has no
// connections, only bytes and messages.
//
// An upgraded connection stays its listener's, and Open includes those that are
// connecting or closing. Each part of a streamed response is a message. Responses are
// the final ones, with the codec's own errors.
//
// DatagramsDropped is read once a second while there is traffic, and at the close. It
// includes those with a bad checksum, and for an inherited socket begins at the start.
type EndpointStats struct {
	Opened       int64 // connections accepted, or dials begun
	Open         int
	Addresses    int // that a listener is bound to
	Refused      Refusals
	AcceptErrors int64 // failures of accept, as when descriptors have run out
	Closed       Closes

	BytesReceived, BytesSent       int64 // as the system has them, so encrypted under TLS
	MessagesReceived, MessagesSent int64 // without a codec, reads and writes
	Buffered                       int64 // bytes of output that the system has yet to take
	Discarded                      Discards
	DatagramsDropped               int64 // by the system, before they could be read; counted only on Linux

	Responses map[Response]int64   // of HTTP, without gRPC
	GRPC      map[GRPCResult]int64 // calls that have ended
	Calls     *CallStats           // nil but for a client with a pool
}

// A GRPCResult is a kind of gRPC call.
type GRPCResult struct {
	Method string // as in /package.Service/Method; empty for one that the server does not have
	Code   string // as in OK or NOT_FOUND
}

// CallStats are those of a client's pool. Each call that has ended is in one of the first four.
//
// A call is timed from the start of its turn to the start of its reply's. A dial is a
// reconnect if it comes within 10 seconds of the loss.
type CallStats struct {
	Answered int64
	TimedOut int64
	Refused  int64 // with loop.ErrFull
	Failed   int64 // with any other error

	Waiting        int64
	Reconnects     int64 // dials in place of a connection that failed, fell silent or was closed by the upstream
	IgnoredReplies int64 // that came after their call's timeout, or on UDP had an id that no call has

	Seconds float64                 // that the answered calls took in all
	Within  map[time.Duration]int64 // how many of them took at most 100µs, 300µs, 1ms, 3ms and so on to 10s
}

// Discards count input that had arrived and was never handled, and output that was
// written and never sent.
//
// Count includes each stretch of a codec's noise.
type Discards struct {
	Count         int64 // connections and datagrams that lost bytes or blocking work
	Input, Output int64 // bytes
}

// Refusals count the connections that were closed as soon as they came.
type Refusals struct {
	Limit    int64 // at max_connections
	Acceptor int64 // by OnAccept
	Error    int64 // the acceptor or the chooser panicked, or the loop had stopped
	Proxy    int64 // with proxy_protocol: an untrusted peer, or a header that was bad or late
}

// Closes count connections by the cause that ended them.
//
// Slow includes a client that has filled a codec's read-ahead.
type Closes struct {
	Clean     int64 // none
	Network   int64 // a reset, or another failed read or write
	Dial      int64 // it never connected
	Handshake int64 // of TLS
	Idle      int64 // loop.ErrIdle
	Decode    int64 // a loop.DecodeError
	Slow      int64 // loop.ErrWriteOverflow or loop.ErrCloseTimeout
	Memory    int64 // loop.ErrOverBudget
	Shutdown  int64 // loop.ErrShutdown
	Panic     int64
	Error     int64 // any other, from a handler or a constructor
}

// A Response is a kind of HTTP response.
type Response struct {
	Pattern string // of the route; empty if none matched
	Status  int
}

// LoopStats are those of one event loop.
type LoopStats struct {
	Name, Group string
	Index       int
	Connections int // a UDP listener's socket is one

	PendingTasks  int
	RejectedTasks int64 // times that the queue was full, retries included

	Busy   time.Duration // spent in turns, the present one included
	Lag    time.Duration // that the present turn has taken; 0 while the loop waits
	Turns  Turns
	Stalls int64
	Stuck  bool // it is in one now
}

// Turns are a loop's finished turns. An event that comes during one waits for its end.
type Turns struct {
	Count  int64
	Total  time.Duration
	Within map[time.Duration]int64 // how many took at most 100µs, 1ms, 10ms, 100ms and 1s
}

// PoolStats are the load on the blocking pool, or on the net/http routes or the streaming
// gRPC calls, which have no queue.
//
// Connections that wait for room can take Queued past QueueLimit.
type PoolStats struct {
	Running, Limit     int
	Queued, QueueLimit int
	Rejected           int64
}

// Stats is for generated code.
func (s *Server) Stats() Stats {
	stats := Stats{Listeners: map[string]EndpointStats{}, Clients: map[string]EndpointStats{}, Blocking: PoolStats(s.meters.Blocking())}
	stats.Ready = s.readiness.Verdicts()
	stats.Memory.Used, stats.Memory.Limit = s.meters.Memory()
	if s.options.NetHTTP != nil {
		stats.NetHTTP = PoolStats(s.options.NetHTTP())
	}
	if s.options.GRPC != nil {
		stats.GRPC = PoolStats(s.options.GRPC())
	}
	for i, e := range s.meters.Endpoints {
		if e.Client {
			stats.Clients[e.Name] = s.endpointStats(i)
		} else {
			stats.Listeners[e.Name] = s.endpointStats(i)
		}
	}
	for i := range s.meters.Loops {
		stats.Loops = append(stats.Loops, s.loopStats(i))
	}
	return stats
}

func (s *Server) endpointStats(i int) EndpointStats {
	sum := func(f conn.Figure) (n int64) {
		for _, l := range s.meters.Loops {
			n += l.Sites[i].Load(f)
		}
		return n
	}
	stats := EndpointStats{
		Opened: sum(conn.Opened), Open: s.meters.Endpoints[i].Open(), AcceptErrors: sum(conn.AcceptErrors),
		Addresses: s.meters.Endpoints[i].Addresses(),
		Refused:   Refusals{Limit: sum(conn.RefusedLimit), Acceptor: sum(conn.RefusedAcceptor), Error: sum(conn.RefusedError), Proxy: sum(conn.RefusedProxy)},
		Closed: Closes{
			Clean: sum(meter.ClosedClean), Network: sum(meter.ClosedNetwork), Dial: sum(meter.ClosedDial),
			Handshake: sum(meter.ClosedHandshake), Idle: sum(meter.ClosedIdle), Decode: sum(meter.ClosedDecode),
			Slow: sum(meter.ClosedSlow), Memory: sum(meter.ClosedMemory),
			Shutdown: sum(meter.ClosedShutdown), Panic: sum(meter.ClosedPanic), Error: sum(meter.ClosedError),
		},
		BytesReceived: sum(meter.BytesReceived), BytesSent: sum(meter.BytesSent), Buffered: sum(meter.Buffered),
		Discarded:        Discards{Count: sum(conn.Discards), Input: sum(conn.InputDiscarded), Output: sum(conn.OutputDiscarded)},
		MessagesReceived: sum(meter.MessagesReceived), MessagesSent: sum(meter.MessagesSent),
		DatagramsDropped: sum(conn.DatagramsDropped),
	}
	if s.meters.Endpoints[i].Pooled() {
		stats.Calls = &CallStats{
			TimedOut: sum(meter.CallsTimedOut), Refused: sum(meter.CallsRefused), Failed: sum(meter.CallsFailed),
			Waiting: sum(meter.CallsWaiting), Reconnects: sum(meter.Reconnects), IgnoredReplies: sum(meter.RepliesIgnored),
			Within: map[time.Duration]int64{},
		}
		for _, l := range s.meters.Loops {
			stats.Calls.addAnswered(l.Sites[i])
		}
	}
	for _, l := range s.meters.Loops {
		for a, n := range l.Sites[i].Answers() {
			stats.addAnswers(a, n)
		}
	}
	return stats
}

func (e *EndpointStats) addAnswers(a *meter.Answers, n int64) {
	if a.Status >= meter.FirstCode {
		if e.GRPC == nil {
			e.GRPC = map[GRPCResult]int64{}
		}
		e.GRPC[GRPCResult{strings.TrimPrefix(a.Pattern, "POST "), httpmsg.Code(a.Status - meter.FirstCode).String()}] += n
		return
	}
	if e.Responses == nil {
		e.Responses = map[Response]int64{}
	}
	e.Responses[Response{a.Pattern, a.Status}] += n
}

func (c *CallStats) addAnswered(site *meter.Site) {
	seconds, counts := site.CallTimes()
	var within int64
	for bucket, n := range counts {
		within += n
		if bucket < len(meter.CallBounds) {
			c.Within[meter.CallBounds[bucket]] += within
		}
	}
	c.Answered += within
	c.Seconds += seconds
}

func (s *Server) loopStats(i int) LoopStats {
	l := s.meters.Loops[i]
	stats := LoopStats{
		Name: l.Name, Group: l.Group, Index: l.Index, Connections: l.Connections(),
		Stalls: s.detector.watches[i].stalls.Load(), Stuck: s.detector.stuck(i),
	}
	stats.PendingTasks, stats.RejectedTasks = l.Tasks()
	total, counts := l.Turns()
	stats.Turns = Turns{Total: total, Within: map[time.Duration]int64{}}
	for bucket, n := range counts {
		if stats.Turns.Count += n; bucket < len(meter.TurnBounds) {
			stats.Turns.Within[meter.TurnBounds[bucket]] = stats.Turns.Count
		}
	}
	stats.Lag = l.Lag()

	// A turn that ends between those reads is missed, and Prometheus would take a
	// counter that went down for a restart.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy[i] = max(s.busy[i], total+stats.Lag)
	stats.Busy = s.busy[i]
	return stats
}
