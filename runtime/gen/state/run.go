package state

import (
	"context"
	"errors"
	"sync"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/server"
)

// A Runner is the Run method of a state.
type Runner struct {
	Name string
	Run  func(context.Context) error
}

// AddRunners has each called from the start of s until its connections have drained.
func AddRunners(s *gen.Server, runners ...Runner) {
	var running sync.WaitGroup
	life, cancel := context.WithCancel(context.Background())
	s.On(server.Started, func(context.Context) {
		for _, r := range runners {
			running.Go(func() { r.run(life, s) })
		}
	})
	s.On(server.Drained, func(ctx context.Context) {
		cancel()
		returned := make(chan struct{})
		go func() {
			running.Wait()
			close(returned)
		}()
		if !server.WithGrace(ctx, returned) {
			s.Fail("the Run method of a state has not returned", executor.ErrShutdownTimeout)
		}
	})
}

// run stops the server if the state fails, since its handlers rely on it.
func (r Runner) run(ctx context.Context, s *gen.Server) {
	err := executor.Awaited(func() error { return r.Run(ctx) })
	if err != nil && (ctx.Err() == nil || !errors.Is(err, context.Canceled)) {
		s.Fail(r.Name+".Run", err)
	}
}
