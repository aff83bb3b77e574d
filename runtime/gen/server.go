package gen

import (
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

// Chooser fits choose to a GroupConfig.
func Chooser(choose func(*loop.Group, netip.AddrPort) int) func(*executor.Group, netip.AddrPort) int {
	return func(g *executor.Group, peer netip.AddrPort) int { return choose((*loop.Group)(g), peer) }
}

// Policy fits reject to a GroupConfig.
func Policy(reject loop.RejectPolicy) func(*executor.Loop, func()) error {
	return func(l *executor.Loop, task func()) error { return reject(opaque.Wrap[loop.Loop](l), task) }
}
