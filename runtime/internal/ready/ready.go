// Package ready asks a server's states whether they are ready, for /readyz and for
// gRPC's health service alike.
package ready

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/server"
)

const (
	readyTimeout = 800 * time.Millisecond // within the second that Kubernetes gives a probe by default
	readyReuse   = 250 * time.Millisecond // how long after a call has returned its verdict stands
	panicRepeat  = time.Minute            // between the logs of a state that keeps panicking
)

var (
	errSlow   = fmt.Errorf("no answer within %v", readyTimeout)
	errGoexit = errors.New("it ended its goroutine")
)

// A Check is a state that has a Ready method.
type Check struct {
	Name  string
	State interface{ Ready(context.Context) error }
}

// States asks the states whether they are ready. Each has at most one call at a
// time, whose verdict all the probes share.
type States struct {
	checks []Check
	log    *slog.Logger
	life   context.Context // ends before the state is closed
	end    context.CancelFunc

	mu       sync.Mutex
	calls    []*readyCall // the latest of each check; nil before the first
	ready    map[string]bool
	panicked map[string]time.Time // when a panic of each state was last logged
}

type readyCall struct {
	deadline time.Time
	decided  chan struct{} // closed once err is set, at the deadline if not before
	err      error
	returned chan struct{} // closed once expires is set
	expires  time.Time
}

// Of returns the States of a server, which the first call makes of checks.
func Of(core *server.Server, checks []Check) *States {
	if core.States == nil {
		r := newStates(checks, core.Log)
		core.States = r
		core.On(server.Drained, r.stop)
	}
	return core.States.(*States)
}

func newStates(checks []Check, log *slog.Logger) *States {
	r := &States{checks: checks, log: log, calls: make([]*readyCall, len(checks)), panicked: map[string]time.Time{}}
	r.life, r.end = context.WithCancel(context.Background())
	return r
}

// Unready returns the names of the states that are not ready, within readyTimeout.
func (r *States) Unready() (names []string) {
	for i, call := range r.ask() {
		if call != nil {
			<-call.decided
		}
		if call == nil || call.err != nil {
			names = append(names, r.checks[i].Name)
		}
	}
	return names
}

// ask begins the calls that are due, and returns the latest.
func (r *States) ask() []*readyCall {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, call := range r.calls {
		if r.life.Err() == nil && (call == nil || call.expired()) {
			r.calls[i] = &readyCall{deadline: time.Now().Add(readyTimeout), decided: make(chan struct{}), returned: make(chan struct{})}
			go r.run(r.checks[i], r.calls[i])
		}
	}
	return slices.Clone(r.calls)
}

func (c *readyCall) expired() bool {
	select {
	case <-c.returned:
		return !time.Now().Before(c.expires)
	default:
		return false
	}
}

func (r *States) run(check Check, call *readyCall) {
	ctx, cancel := context.WithDeadlineCause(r.life, call.deadline, errSlow)
	defer cancel()
	returned, result := make(chan struct{}), errGoexit
	go func() {
		defer close(returned)
		result = executor.Awaited(func() error { return check.State.Ready(ctx) })
	}()
	select {
	case <-returned:
		call.err = result
	case <-ctx.Done():
		call.err = context.Cause(ctx)
	}
	news := r.record(check.Name, call.err)
	close(call.decided)
	if news {
		r.report(check.Name, call.err)
	}
	<-returned
	call.expires = time.Now().Add(readyReuse)
	close(call.returned)
}

// record reports whether a verdict is news. A first one is news only if it is bad, and
// one that the stop has cut short says nothing about the state. A panic is news even from a
// state that was not ready, once in panicRepeat.
func (r *States) record(name string, err error) (news bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.life.Err() != nil {
		return false
	}
	if r.ready == nil {
		r.ready = map[string]bool{}
	}
	before, asked := r.ready[name]
	ready := err == nil
	r.ready[name] = ready
	news = ready != (before || !asked)
	if executor.AsPanic(err) != nil && (news || time.Since(r.panicked[name]) >= panicRepeat) {
		r.panicked[name] = time.Now()
		return true
	}
	return news
}

func (r *States) report(name string, err error) {
	switch p := executor.AsPanic(err); {
	case err == nil:
		r.log.Info("state is ready again", "state", name)
	case p != nil:
		r.log.Error("state is not ready", "state", name, "error", err, "stack", string(p.Stack))
	default:
		r.log.Warn("state is not ready", "state", name, "error", err)
	}
}

// Verdicts returns the latest of each state that has been asked.
func (r *States) Verdicts() map[string]bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.ready)
}

// stop ends the calls, so that none meets the state's Close. It waits for none past its deadline.
func (r *States) stop(context.Context) {
	r.end()
	for _, call := range r.ask() {
		if call == nil {
			continue
		}
		select {
		case <-call.returned:
		case <-time.After(time.Until(call.deadline)):
		}
	}
}
