package loop

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A Loop is one event loop: a goroutine that serves its connections and runs
// its tasks, one thing at a time. It starts on first use. A Loop is comparable,
// and its methods may be called from any goroutine.
type Loop struct{ r *reactor }

// Name returns group-pool-index, as in logs, profiles and thread names. The
// pool numbers the groups of the process.
func (l Loop) Name() string { return l.r.name }

// Group returns the group that the loop belongs to.
func (l Loop) Group() *Group { return l.r.group }

// Index returns the loop's place in its group.
func (l Loop) Index() int { return l.r.index }

// Connections returns how many connections the loop has.
func (l Loop) Connections() int { return int(l.r.connections.Load()) }

// PendingTasks returns how many tasks are waiting to run.
func (l Loop) PendingTasks() int { return l.r.pendingTasks() }

// State returns how far the loop is through its life.
func (l Loop) State() State { return State(l.r.state.Load()) }

// Execute queues task, which runs after those queued before it. If the queue is
// full, the group's [RejectPolicy] decides. It returns [ErrClosed] once the loop
// has shut down. A panic in task is logged.
func (l Loop) Execute(task func()) error {
	err := l.TryExecute(task)
	if reject := l.r.group.config.Reject; err != nil && reject != nil && errors.Is(err, ErrFull) {
		return reject(l, task)
	}
	return err
}

// TryExecute is Execute without the policy: a full queue is [ErrFull].
func (l Loop) TryExecute(f func()) error { return l.r.post(task{run: f, counted: true}, true) }

// A RejectPolicy decides about a task that found the queue full. It runs on the
// caller of Execute, which returns its result. One that drops the task must
// return an error, or else the task's future is never done.
type RejectPolicy func(l Loop, task func()) error

// BackOff returns a policy that sleeps for delay and tries again, up to retries
// times. A caller that is itself on a loop gets [ErrFull] at once.
func BackOff(retries int, delay time.Duration) RejectPolicy {
	return func(l Loop, task func()) error {
		err := ErrFull
		if calledFrom(loopFrame) {
			return err
		}
		for i := 0; i < retries && errors.Is(err, ErrFull); i++ {
			time.Sleep(delay)
			err = l.TryExecute(task)
		}
		return err
	}
}

// State is a step in the life of a loop or a group.
type State int32

// The states, in order.
const (
	NotStarted   State = iota // not used yet
	Running                   // serving
	ShuttingDown              // finishing, and still accepting tasks
	ShutDown                  // refusing tasks, and running the last
	Terminated                // done
)

func (s State) String() string {
	return [...]string{"not started", "running", "shutting down", "shut down", "terminated"}[s]
}

// The functions at the bottom of the stacks that run users' code.
const (
	loopFrame  = "/runtime/loop.(*reactor).run"
	poolFrame  = "/runtime/loop.(*pool).work"
	stateFrame = "/runtime/loop.(*Server).runState"
)

// calledFrom reports whether one of the functions is on this goroutine's stack.
// Goroutines have no identity, so this is how a call that is about to wait
// finds that it would be waiting for itself.
func calledFrom(functions ...string) bool {
	var pcs [32]uintptr
	for skip := 0; ; skip += len(pcs) {
		n := runtime.Callers(skip, pcs[:])
		for frames, more := runtime.CallersFrames(pcs[:n]), n > 0; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			if slices.ContainsFunc(functions, func(f string) bool { return strings.HasSuffix(frame.Function, f) }) {
				return true
			}
		}
		if n < len(pcs) {
			return false
		}
	}
}
