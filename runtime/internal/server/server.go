// Package server starts and stops groups, listeners and state together. It accepts
// connections, and leaves them to package conn.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/supervisor"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// Config is the top level of a spec.
type Config struct {
	Name                           string
	Logger                         *slog.Logger
	BlockingWorkers, BlockingQueue int
	MaxBuffered                    int64 // 0 for a quarter of the memory that the process may have
	QuietPeriod, ShutdownTimeout   time.Duration
	Redact                         func(address string, err error) (string, error) // takes a variable's value out of a failed bind; may be nil
}

// A Server is the inside of a generated one, which describes the methods that it passes on.
type Server struct {
	Config    Config
	Log       *slog.Logger
	Resources conn.Resources
	Groups    []Group
	Sites     []*conn.Site

	// Preparations come before anything is opened, and an error keeps the server from starting.
	Preparations []func() error
	// StartAdmin is nil without admin. It comes before the listeners are bound, must undo
	// itself if it fails, and opens no socket if the network is simulated.
	StartAdmin func(simulated bool) error
	// States is package ready's, and nil until a part of the server asks about readiness.
	States interface{ Unready() []string }

	DrainDelay time.Duration // how long the Stopping step may take
	Cause      error         // of a start that has failed

	listeners []*Listener
	hooks     [steps][]func(context.Context)

	begun   atomic.Bool // by Start, or by a Shutdown before it
	serving atomic.Bool // the start has succeeded, so the listeners' addresses are final
	mu      sync.Mutex
	errs    []error

	// These end when a stop is asked for, when it is to be cut short, and when the
	// drain delay is to be.
	stopping, hurried, undelayed context.Context
	askStop, hurry, skipDelay    context.CancelFunc
	done                         chan struct{}
}

// New returns an empty server.
func New(config Config) *Server {
	s := &Server{Config: config, Log: cmp.Or(config.Logger, slog.Default()).With("server", config.Name), done: make(chan struct{})}
	s.stopping, s.askStop = context.WithCancel(context.Background())
	s.hurried, s.hurry = context.WithCancel(context.Background())
	s.undelayed, s.skipDelay = context.WithCancel(s.hurried)
	r := &s.Resources
	r.Pool.Workers, r.Pool.Queue = config.BlockingWorkers, config.BlockingQueue
	r.Budget.Limit = cmp.Or(config.MaxBuffered, sys.MemoryLimit()/4)
	r.Encoding = make(chan struct{}, runtime.GOMAXPROCS(0))
	r.Emptied, r.ShutdownTimeout = make(chan struct{}, 1), config.ShutdownTimeout
	return s
}

// AddSite adds a listener's or a client's.
func (s *Server) AddSite(site *conn.Site) {
	s.Resources.AddSite(site)
	s.Sites = append(s.Sites, site)
}

// An Environment is what a server runs in, apart from its configuration.
type Environment struct {
	Kernel     sys.Kernel // a simulated one; nil for the machine's own
	Supervisor supervisor.Systemd
}

type environmentKey struct{}

// With returns a context that makes Run use e.
func With(ctx context.Context, e Environment) context.Context {
	return context.WithValue(ctx, environmentKey{}, e)
}

// Run starts the server, and shuts it down when ctx ends.
func (s *Server) Run(ctx context.Context) error {
	e, _ := ctx.Value(environmentKey{}).(Environment)
	if err := s.start(e); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, s.askStop)()
	return s.wait(context.Background())
}

// Start binds the listeners and returns.
func (s *Server) Start() error { return s.start(Environment{}) }

// Addr returns the address of the ith listener.
func (s *Server) Addr(i int) net.Addr {
	if s.serving.Load() {
		return s.listeners[i].bound
	}
	return nil
}

// Done returns a channel that is closed when the server has stopped.
func (s *Server) Done() <-chan struct{} { return s.done }

// Ready turns false as soon as a stop is asked for, before any step of it.
func (s *Server) Ready() bool { return s.stopping.Err() == nil && s.serving.Load() }

func (s *Server) start(e Environment) error {
	if s.isGuest() && executor.HoldsLoop() { // where even undoing a start would wait for the caller
		return errOnLoop
	}
	begun := s.begun.Swap(true)
	if begun {
		return errors.New("loop: a server starts only once, and not after Shutdown")
	}
	var sockets []*supervisor.Listener
	for _, ln := range s.listeners {
		sockets = append(sockets, &ln.socket)
	}
	err := e.Supervisor.Assign(sockets)
	if err == nil {
		err = s.open(cmp.Or[sys.Kernel](e.Kernel, sys.Host{}), e.Kernel != nil)
	}
	if err != nil {
		s.Cause = err
		s.askStop()
		s.stop()
		if more := s.err(); more != nil {
			return errors.Join(err, more)
		}
		return err // itself, as an acceptor's OnClose has it
	}
	s.reach(s.stopping, Started)
	s.serving.Store(true)
	for _, ln := range s.listeners {
		if ln.bound != nil {
			s.Log.Info("listening", ln.Label, "network", ln.socket.Network, "address", ln.bound.String())
		}
	}
	e.Supervisor.Ready()
	context.AfterFunc(s.stopping, func() {
		e.Supervisor.Stopping()
		s.reach(s.undelayed, Stopping)
		s.Log.Info("shutting down")
		s.stop()
	})
	return nil
}

// open binds every listener before it serves any, so that a server that cannot
// start has served nobody.
func (s *Server) open(kernel sys.Kernel, simulated bool) (err error) {
	s.Resources.Tap, _ = kernel.(conn.Tap)
	for _, t := range s.Sites {
		if t.Security == nil {
			continue
		}
		if err := t.Security.Start(s.Log.With(t.Label)); err != nil {
			return fmt.Errorf("%s %s: tls: %w", t.Label.Key, t.Label.Value, err)
		}
	}
	for _, prepare := range s.Preparations {
		if err := prepare(); err != nil {
			return err
		}
	}
	for _, g := range s.Groups {
		if g.Given {
			err = s.join(g, kernel)
		} else {
			err = g.Open(kernel, simulated)
		}
		if err != nil {
			return err
		}
	}
	if s.StartAdmin != nil {
		err = s.StartAdmin(simulated)
	}
	var bindings []Binding
	for i := 0; i < len(s.listeners) && err == nil; i++ {
		var more []Binding
		more, err = s.listeners[i].bind(kernel, i)
		bindings = append(bindings, more...)
	}
	if err == nil {
		s.reach(s.stopping, Bound)
	}
	for _, b := range bindings {
		served := false
		if err == nil {
			err = s.call(b.Place.Loop, func() error { served = true; return b.serve() })
		}
		if !served {
			b.Close()
		}
	}
	return err
}

// Fail stops the server without its drain delay, and has Run and Shutdown return err.
func (s *Server) Fail(what string, err error) {
	if p := executor.AsPanic(err); p != nil {
		s.Log.Error("panic", "in", what, "error", err.Error(), "stack", string(p.Stack))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.errs = append(s.errs, fmt.Errorf("%s: %w", what, err))
	s.skipDelay()
	s.askStop()
}

func (s *Server) err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.errs...)
}
