// Package await runs a blocking Serve or route, and gives a stage that has awaited
// its message again. It is for generated code.
package await

import (
	"context"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Replay arranges for an interrupted stage, which returned err, to be given msg
// again after its work.
func Replay[M any](s *gen.Scope, stage func(M) error, msg M, err error) error {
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
	return gen.ScopeOf(c).Await(&call.Job)
}

// ServeOneWay awaits a serve that has no reply.
func ServeOneWay[In, Out any](c loop.Conn[Out], serve func(context.Context, In) error, msg In) error {
	work := func(ctx context.Context) error { return serve(ctx, msg) }
	return gen.ScopeOf(c).Await(&conn.Job{Work: work, Sender: conn.Handle[Out](c).Sender(), Route: true})
}
