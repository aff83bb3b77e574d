package gen

import (
	"iter"
	"net/netip"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/loop"
)

// These are the parts of a spec.
type (
	ServerConfig   = server.Config
	GroupConfig    = executor.Config
	OSThread       = executor.OSThread
	ListenerConfig = server.ListenerConfig
	ConnOptions    = conn.Options
)

// A Server is the inside of a generated one.
type Server struct{ *server.Server }

// NewServer returns an empty server.
func NewServer(config ServerConfig) *Server { return &Server{server.New(config)} }

// AddBoss adds a group that only accepts.
func (s *Server) AddBoss(config GroupConfig) (*loop.Group, error) {
	g, err := s.AddGroup(config, false)
	return (*loop.Group)(g), err
}

// AddWorkers adds a group that serves connections.
func (s *Server) AddWorkers(config GroupConfig) (*loop.Group, error) {
	g, err := s.AddGroup(config, true)
	return (*loop.Group)(g), err
}

// AddListener adds a listener whose pipelines come from build. With no boss, the workers accept.
func (s *Server) AddListener(boss, workers *loop.Group, build func(loop.Loop) (*Scope, error), config ListenerConfig) error {
	config.Boss, config.Workers = (*executor.Group)(boss), (*executor.Group)(workers)
	config.NewPipeline = func(l *executor.Loop) (*Scope, error) { return build(opaque.Wrap[loop.Loop](l)) }
	return s.Server.AddListener(config)
}

// Workers iterates over the loops that serve connections.
func (s *Server) Workers() iter.Seq[loop.Loop] {
	return func(yield func(loop.Loop) bool) {
		for _, w := range s.Resources.Workers {
			if !yield(opaque.Wrap[loop.Loop](w.Loop)) {
				return
			}
		}
	}
}

// Chooser fits choose to a GroupConfig.
func Chooser(choose func(*loop.Group, netip.AddrPort) int) func(*executor.Group, netip.AddrPort) int {
	return func(g *executor.Group, peer netip.AddrPort) int { return choose((*loop.Group)(g), peer) }
}

// Policy fits reject to a GroupConfig.
func Policy(reject loop.RejectPolicy) func(*executor.Loop, func()) error {
	return func(l *executor.Loop, task func()) error { return reject(opaque.Wrap[loop.Loop](l), task) }
}

// Locals holds one T for each loop that serves connections.
type Locals[T any] struct{ conn.Locals[T] }

// NewLocals returns empty Locals, once s has all its groups.
func NewLocals[T any](s *Server) *Locals[T] {
	return &Locals[T]{conn.Locals[T]{Resources: &s.Resources, Values: make([]*T, len(s.Resources.Workers))}}
}

// Set gives l its value.
func (s *Locals[T]) Set(l loop.Loop, value *T) { s.Values[s.IndexOf(opaque.Open(l))] = value }

// Get returns l's value.
func (s *Locals[T]) Get(l loop.Loop) *T { return s.Values[s.IndexOf(opaque.Open(l))] }

// Each returns the handle that constructors are given.
func (s *Locals[T]) Each() loop.Each[T] { return opaque.Wrap[loop.Each[T]](&s.Locals) }
