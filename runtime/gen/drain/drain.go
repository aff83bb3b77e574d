// Package drain is a spec's shutdown.drain_delay. It is for generated code.
//
// In the delay, an HTTP response says Connection: close unless a pipelined request is
// behind it. Idle connections stay open, since to close one could cross a request. The
// end of Shutdown's context ends the delay and aborts what is left. An error from a
// state's Run ends it too, and the graceful stop follows.
package drain

import (
	"context"
	"time"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/server"
)

// Delay has s go on serving for a while after a stop is asked for, so that load
// balancers can find out that it is not ready.
func Delay(s *gen.Server, delay time.Duration) {
	s.DrainDelay = delay
	s.On(server.Stopping, func(ctx context.Context) {
		if ctx.Err() != nil {
			return
		}
		for _, w := range s.Resources.Workers {
			w.Loop.Tell(func() { w.Phase = max(w.Phase, executor.Delaying) })
		}
		s.Log.Info("serving until the drain delay is over")
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	})
}
