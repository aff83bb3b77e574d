package loop

import (
	"errors"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
)

// A Loop is one event loop: a goroutine that serves its connections and runs
// its tasks, one thing at a time. It starts on first use. A Loop is comparable,
// and its methods may be called from any goroutine.
type Loop opaque.Box[*executor.Loop]

// Name returns group-pool-index, as in logs, profiles and thread names. The middle part,
// as in worker-2-0, is the group's number within the process.
func (l Loop) Name() string { return opaque.Open(l).Name }

// Group returns the group that the loop belongs to.
func (l Loop) Group() *Group { return (*Group)(opaque.Open(l).Group) }

// Index returns the loop's place in its group.
func (l Loop) Index() int { return opaque.Open(l).Index }

// Connections returns how many connections the loop has.
func (l Loop) Connections() int { return int(opaque.Open(l).Connections.Load()) }

// PendingTasks returns how many tasks are waiting to run.
func (l Loop) PendingTasks() int {
	pending, _ := opaque.Open(l).TaskStats()
	return pending
}

// State returns how far the loop is through its life.
func (l Loop) State() State { return State(opaque.Open(l).State()) }

// Execute queues task, which runs after those queued before it. If the queue is
// full, the group's [RejectPolicy] decides. It returns [ErrClosed] once the loop
// has shut down. A panic in task is logged.
func (l Loop) Execute(task func()) error { return opaque.Open(l).Execute(task) }

// TryExecute is Execute without the policy: a full queue is [ErrFull].
func (l Loop) TryExecute(f func()) error { return opaque.Open(l).TryExecute(f) }

// A RejectPolicy decides about a task that found the queue full. It runs on the
// caller of Execute, which returns its result. One that drops the task must
// return an error, or else the task's future is never done.
type RejectPolicy func(l Loop, task func()) error

// BackOff returns a policy that sleeps for delay and tries again, up to retries
// times. A caller that is itself on a loop gets [ErrFull] at once.
func BackOff(retries int, delay time.Duration) RejectPolicy {
	return func(l Loop, task func()) error {
		err := ErrFull
		if executor.OnLoop() {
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
