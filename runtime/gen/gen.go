// Package gen is what generated code calls. It is not for programs, and changes from
// one version to the next. Its subpackages are the parts that only some specs use.
package gen

import (
	"context"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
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

// NewConn returns the handle that writes through w.
func NewConn[Out any](s *Scope, w conn.Writer[Out]) loop.Conn[Out] {
	return loop.Conn[Out](conn.NewHandle(s, w))
}

// ScopeOf returns what c is a handle on.
func ScopeOf[Out any](c loop.Conn[Out]) *Scope { return conn.Handle[Out](c).Scope() }

// DecodeFailed marks an error as the decoder's.
func DecodeFailed(err error) error {
	if conn.IsDrop(err) {
		return loop.Drop
	}
	return &loop.DecodeError{Err: err}
}

// Replay arranges for an interrupted stage, which returned err, to be given msg
// again after its work.
func Replay[M any](s *Scope, stage func(M) error, msg M, err error) error {
	if s.Closing() || err != nil && !conn.IsDrop(err) {
		return err
	}
	s.Job().Replay = func() error { return stage(msg) }
	return nil
}

// Serve awaits serve and writes its reply.
func Serve[In, Out any](c loop.Conn[Out], serve func(context.Context, In) (Out, error), msg In) error {
	var call struct { // one allocation for both
		conn.Job
		reply Out
	}
	call.Sender, call.Route = conn.Handle[Out](c).Sender(), true
	call.Work = func(ctx context.Context) (err error) {
		call.reply, err = serve(ctx, msg)
		return err
	}
	call.Then = func(err error) error {
		if err != nil {
			return err
		}
		return c.Write(call.reply)
	}
	return ScopeOf(c).Await(&call.Job)
}

// ServeOneWay awaits a serve that has no reply.
func ServeOneWay[In, Out any](c loop.Conn[Out], serve func(context.Context, In) error, msg In) error {
	work := func(ctx context.Context) error { return serve(ctx, msg) }
	return ScopeOf(c).Await(&conn.Job{Work: work, Sender: conn.Handle[Out](c).Sender(), Route: true})
}

// NewSwitcher returns the handle on the upgrade that build constructs.
func NewSwitcher[H any](build func(loop.Loop, H) (*Scope, error)) loop.Switcher[H] {
	return opaque.Wrap[loop.Switcher[H]](build)
}
