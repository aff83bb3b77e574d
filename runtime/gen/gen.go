// Package gen is what generated code calls. It is not for programs, and changes from
// one version to the next. Its subpackages are the parts that only some specs use.
package gen

import (
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/loop"
)

// RunGoGenerateIfThisIsUndefinedV2 is named by generated code, so that it does not
// compile against a runtime that cannot run it.
const RunGoGenerateIfThisIsUndefinedV2 = true

type (
	// A Scope is the runtime's part of a pipeline's struct.
	Scope = conn.Scope
	// An Event is something other than a message.
	Event = conn.Event
	// A Server is the inside of a generated one.
	Server = server.Server
)

// These are the parts of a spec.
type (
	ServerConfig   = server.Config
	GroupConfig    = executor.Config
	OSThread       = executor.OSThread
	ListenerConfig = server.ListenerConfig
	ConnOptions    = conn.Options
)

// The events.
const (
	EventReadIdle  = conn.EventReadIdle
	EventWriteIdle = conn.EventWriteIdle
	EventAllIdle   = conn.EventAllIdle
	EventOpen      = conn.EventOpen
	EventWritable  = conn.EventWritable
	EventEOF       = conn.EventEOF
	EventShutdown  = conn.EventShutdown
	EventError     = conn.EventError
	EventClose     = conn.EventClose
	EventAbandon   = conn.EventAbandon
)

// LastHandler is what Scope.Enter is given for the last handler.
const LastHandler = conn.LastHandler

// ErrNoHandler says that no handler has a method for an event.
var ErrNoHandler = conn.ErrNoHandler

// NewServer returns an empty server.
func NewServer(config ServerConfig) *Server { return server.New(config) }

// NewConn returns the handle that writes through w.
func NewConn[Out any](s *Scope, w conn.Writer[Out]) loop.Conn[Out] {
	return loop.Conn[Out](conn.NewHandle(w, s.Tag()))
}

// ScopeOf returns what c is a handle on.
func ScopeOf[Out any](c loop.Conn[Out]) *Scope { return conn.Handle[Out](c).Scope() }
