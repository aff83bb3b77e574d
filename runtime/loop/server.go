package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/meter"
	"github.com/loopgen/loopgen/runtime/internal/supervisor"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// ServerConfig is the top level of a spec, for generated code.
type ServerConfig struct {
	Name                           string
	Logger                         *slog.Logger
	BlockingWorkers, BlockingQueue int
	DrainDelay                     time.Duration
	QuietPeriod, ShutdownTimeout   time.Duration
	Metered                        bool
}

// A Server starts and stops groups, listeners and state together. It is for
// generated code, whose own Server describes the methods that it passes on.
type Server struct {
	config    ServerConfig
	log       *slog.Logger
	pool      pool
	groups    []*Group
	workers   []*reactor // the loops that serve connections
	listeners []*listener
	sites     []*site
	runners   []runner

	meter     *meter.Server // nil without admin
	monitor   meter.Monitor
	monitored bool // it has started

	mu    sync.Mutex
	begun bool       // by Start, or by a Shutdown before it
	addrs []net.Addr // of the listeners, once they are all serving
	errs  []error

	aborted losses

	stopping, hurried signal
	crippled          signal        // a state's Run has failed
	emptied           chan struct{} // a site's last connection has gone
	stopRunners       context.CancelFunc
	running           sync.WaitGroup
	done              chan struct{}
}

// A runner is the Run method of server-scoped state.
type runner struct {
	name string
	run  func(context.Context) error
}

// A signal is a channel that may be closed more than once.
type signal struct {
	c     chan struct{}
	raise func()
}

func newSignal() signal {
	c := make(chan struct{})
	return signal{c, sync.OnceFunc(func() { close(c) })}
}

// NewServer returns an empty server. It is for generated code.
func NewServer(config ServerConfig) *Server {
	config.Logger = cmp.Or(config.Logger, slog.Default())
	s := &Server{
		config:   config,
		log:      config.Logger.With("server", config.Name),
		pool:     pool{workers: config.BlockingWorkers, capacity: config.BlockingWorkers + config.BlockingQueue},
		stopping: newSignal(), hurried: newSignal(), crippled: newSignal(), stopRunners: func() {},
		emptied: make(chan struct{}, 1), done: make(chan struct{}),
	}
	s.meterServer()
	return s
}

// AddBoss adds a group that only accepts. It is for generated code.
func (s *Server) AddBoss(config GroupConfig) (*Group, error) {
	config.Logger = s.log
	g, err := newGroup(config)
	if err == nil {
		s.groups = append(s.groups, g)
		s.meterGroup(g)
	}
	return g, err
}

// AddWorkers adds a group that serves connections. It is for generated code.
func (s *Server) AddWorkers(config GroupConfig) (*Group, error) {
	g, err := s.AddBoss(config)
	if err != nil {
		return nil, err
	}
	for _, l := range g.loops {
		l.local = len(s.workers)
		s.workers = append(s.workers, l)
	}
	return g, nil
}

// Workers iterates over the loops that serve connections. It is for generated
// code.
func (s *Server) Workers() iter.Seq[Loop] { return loopsOf(s.workers) }

func (s *Server) serves(l Loop) bool {
	i := l.r.local
	return i >= 0 && i < len(s.workers) && s.workers[i] == l.r
}

// AddRunner adds the Run method of server-scoped state. It is for generated code.
func (s *Server) AddRunner(name string, run func(context.Context) error) {
	s.runners = append(s.runners, runner{name, run})
}

func (s *Server) addSite(t *site, label slog.Attr, options ConnOptions, drainAt phase) {
	t.server, t.label, t.options, t.drainAt = s, label, options, drainAt
	s.sites = append(s.sites, t)
	s.meterSite(t)
}

// Run is for generated code.
func (s *Server) Run(ctx context.Context) error {
	kernel, simulated := sys.KernelOf(ctx)
	if err := s.start(kernel, simulated, supervisor.Of(ctx)); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, s.stopping.raise)()
	return s.wait(context.Background())
}

// Start is for generated code.
func (s *Server) Start() error { return s.start(sys.Host{}, false, supervisor.None{}) }

// Addr returns the address of the ith listener. It is for generated code.
func (s *Server) Addr(i int) net.Addr {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.addrs == nil {
		return nil
	}
	return s.addrs[i]
}

// Done is for generated code.
func (s *Server) Done() <-chan struct{} { return s.done }

// begin reports whether this is the first call.
func (s *Server) begin() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := !s.begun
	s.begun = true
	return first
}

func (s *Server) start(kernel sys.Kernel, poison bool, manager supervisor.Supervisor) error {
	if !s.begin() {
		return errors.New("loop: a server starts only once, and not after Shutdown")
	}
	err := s.assignSockets(manager)
	if err == nil {
		err = s.open(kernel, poison)
	}
	if err != nil {
		s.stop(err)
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.stopRunners = cancel
	for _, r := range s.runners {
		s.running.Go(func() { s.runState(ctx, r) })
	}
	addrs := make([]net.Addr, len(s.listeners))
	for i, ln := range s.listeners {
		addrs[i] = ln.bound
	}
	s.mu.Lock()
	s.addrs = addrs
	s.mu.Unlock()
	for _, ln := range s.listeners {
		s.log.Info("listening", ln.label, "network", ln.network, "address", ln.bound.String())
	}
	manager.Ready()
	go func() {
		<-s.stopping.c
		manager.Stopping()
		s.delay()
		s.log.Info("shutting down")
		s.stop(nil)
	}()
	return nil
}

// open binds every listener before it serves any, so that a server that cannot
// start has served nobody.
func (s *Server) open(kernel sys.Kernel, poison bool) (err error) {
	for _, t := range s.sites {
		if t.secure == nil {
			continue
		}
		if err := t.secure.Start(s.log.With(t.label)); err != nil {
			return fmt.Errorf("%s %s: tls: %w", t.label.Key, t.label.Value, err)
		}
	}
	for _, g := range s.groups {
		if err := g.open(kernel, poison); err != nil {
			return err
		}
	}
	err = s.startMonitor(poison)
	var bindings []binding
	for i := 0; i < len(s.listeners) && err == nil; i++ {
		var more []binding
		more, err = s.listeners[i].bind(kernel, i)
		bindings = append(bindings, more...)
	}
	for _, b := range bindings {
		served := false
		if err == nil {
			err = <-b.loop.ask(func() error { served = true; return b.serve() })
		}
		if !served {
			b.close(kernel)
		}
	}
	return err
}

// runState stops the server if the state fails, since its handlers rely on it.
func (s *Server) runState(ctx context.Context, r runner) {
	err := try(func() error { return r.run(ctx) })
	if err == nil || ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return
	}
	s.failed(r.name+".Run", err)
	s.crippled.raise()
	s.stopping.raise()
}

// failed keeps an error for Run and Shutdown to return.
func (s *Server) failed(what string, err error) {
	if p, ok := asPanic(err); ok {
		s.log.Error("panic", "in", what, "error", err.Error(), "stack", string(p.Stack))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.errs = append(s.errs, fmt.Errorf("%s: %w", what, err))
}

func (s *Server) err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.errs...)
}
