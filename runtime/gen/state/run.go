package state

import (
	"context"
	"errors"
	"sync"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// runners are the Run methods of a server's state.
type runners struct {
	server  *gen.Server
	all     []runner
	cancel  context.CancelFunc
	running sync.WaitGroup
}

type runner struct {
	name string
	run  func(context.Context) error
}

// AddRunner has run called from the start of s until its connections have drained.
func AddRunner(s *gen.Server, name string, run func(context.Context) error) {
	r, ok := s.State.(*runners)
	if !ok {
		r = &runners{server: s, cancel: func() {}}
		s.State = r
	}
	r.all = append(r.all, runner{name, run})
}

func (r *runners) Start() {
	var ctx context.Context
	ctx, r.cancel = context.WithCancel(context.Background())
	for _, one := range r.all {
		r.running.Go(func() { r.run(ctx, one) })
	}
}

// run stops the server if the state fails, since its handlers rely on it.
func (r *runners) run(ctx context.Context, one runner) {
	err := executor.Awaited(func() error { return one.run(ctx) })
	if err != nil && (ctx.Err() == nil || !errors.Is(err, context.Canceled)) {
		r.server.Fail(one.name+".Run", err)
	}
}

func (r *runners) Stop() <-chan struct{} {
	r.cancel()
	returned := make(chan struct{})
	go func() {
		r.running.Wait()
		close(returned)
	}()
	return returned
}
