// Package admin is what a spec's admin section adds to a server: health and
// readiness checks, Prometheus metrics, profiles and the stall detector.
//
// Programs use [Stats] and [Registry]. The rest is for generated code.
//
// # Endpoints
//
// They run on net/http, are bound before the listeners, and close after the last loop
// has stopped. Under looptest nothing is bound. They take 256 connections and 32
// scrapes at a time. A request has 16 KiB of header and 10 seconds to arrive, a
// response has 30 seconds, and an idle connection 2 minutes.
//
// The profiles named profile and trace take the query parameter seconds, up to 600. The
// others take the parameters debug and gc. For the change over a period, fetch two and
// use go tool pprof -base.
//
// # Readiness
//
// States are asked side by side, and only when a probe comes between the start and a
// request to stop. A call has 800 ms, which fits the second that Kubernetes gives a
// probe by default, and a panic fails it. Probes share its verdict until 250 ms after
// it has returned. One that never returns is not repeated, and its state stays not
// ready. The prober gets the state's name, and the log gets the error and the recovery.
//
// # Stalls
//
// A callback is a task, a timer, an event, a constructor, or the messages of one read.
// The detector looks four times in each threshold, so it finds a stall up to a quarter
// late. After a report, of up to ten loops, there is none for ten seconds, and a stall
// that ends meanwhile is counted as suppressed. A handler that replaces its goroutine's
// labels with pprof.Do may get the stacks of other such loops too.
//
// # Metrics
//
// They are in the registry from the start to the stop, whether or not the endpoints are
// on. To join the default one, pass
// prometheus.DefaultRegisterer.(*prometheus.Registry). Busy time, lag, tasks, pools and
// open connections are always current, and the rest can be one turn behind.
package admin

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/meter"
	"github.com/loopgen/loopgen/runtime/internal/ready"
	"github.com/loopgen/loopgen/runtime/internal/server"
)

// A Registry takes a server's metrics, and gives /metrics all that it has. A
// *prometheus.Registry is one.
type Registry interface {
	prometheus.Registerer
	prometheus.Gatherer
}

// A Check is a state that has a Ready method. It is for generated code.
type Check = ready.Check

// Options are a spec's admin section and its fields in Config, for generated code.
type Options struct {
	Address        string
	Registry       Registry
	Pprof          bool
	StallThreshold time.Duration
	StallText      string            // what the log shows in place of a StallThreshold that comes from a variable
	NetHTTP        func() meter.Pool // nil without a net/http route
	GRPC           func() meter.Pool // nil without gRPC
	Checks         []Check
}

// A Server watches over a gen.Server. It is for generated code.
type Server struct {
	options          Options
	network, address string // empty if there are no endpoints to serve
	meters           *meter.Server
	detector         *detector
	readiness        *ready.States
	collector        *collector
	registry         prometheus.Registerer
	gatherer         prometheus.Gatherer
	redact           func(string, error) (string, error)
	undo             []func() // what start has done

	mu    sync.Mutex
	bound net.Addr
	busy  []time.Duration // the most that Stats has said of each loop
}

// New attaches to a server that has all its groups, listeners and clients. It is
// for generated code.
func New(core *gen.Server, options Options) (s *Server, err error) {
	s = &Server{options: options, redact: core.Config.Redact, registry: options.Registry, gatherer: options.Registry}
	if s.network, s.address, err = splitAddress(cmp.Or(options.Address, off)); err != nil {
		return nil, fmt.Errorf("admin: %w", err)
	}
	if options.Registry == nil {
		// The default registry is shared by the process, so it is read and not joined.
		own := prometheus.NewRegistry()
		s.registry, s.gatherer = own, prometheus.Gatherers{own, prometheus.DefaultGatherer}
	}
	s.meters, core.StartAdmin = meter.Attach(core), s.start
	s.readiness = ready.Of(core, options.Checks)
	core.On(server.Stopped, func(context.Context) { s.stop() })
	s.busy = make([]time.Duration, len(s.meters.Loops))
	s.detector = newDetector(s.meters, options.StallThreshold)
	s.detector.shown = cmp.Or(options.StallText, options.StallThreshold.String())
	s.collector = newCollector(s.meters.Name, s.Stats)
	return s, nil
}

// Addr is for generated code.
func (s *Server) Addr() net.Addr {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bound
}

func (s *Server) start(simulated bool) error {
	if err := s.registry.Register(s.collector); err != nil {
		return fmt.Errorf("admin: cannot register the metrics of server %s: %w", s.meters.Name, err)
	}
	s.undo = append(s.undo, func() { s.registry.Unregister(s.collector) })
	if s.address != "" && !simulated {
		stop, err := s.serve()
		if err != nil {
			s.stop()
			address := s.address
			if s.redact != nil {
				address, err = s.redact(s.options.Address, err)
			}
			return fmt.Errorf("admin on %s: %w", address, err)
		}
		s.undo = append(s.undo, stop)
	}
	if s.options.StallThreshold > 0 {
		s.undo = append(s.undo, s.detector.start())
	}
	return nil
}

func (s *Server) stop() {
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
	s.undo = nil
}
