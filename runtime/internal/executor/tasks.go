package executor

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

type task struct {
	run     func()
	tenant  *Tenant // nil for the loop's own
	counted bool    // against max_pending_tasks; the runtime's own are bounded by its connections
}

// A taskQueue carries tasks from any goroutine to a loop, which takes all that
// are there in one swap.
type taskQueue struct {
	mu       sync.Mutex
	incoming []task
	accepted uint64 // counted tasks so far
	seen     uint64 // taken, when a poster last looked
	rejected int64
	started  bool
	opened   bool // the loop may start
	closed   bool
	waiting  atomic.Bool            // incoming is not empty
	asleep   atomic.Bool            // the next poster must wake the loop
	holder   atomic.Pointer[Tenant] // whose constructor has the loop; see Tenant.Hold

	_ [64]byte // keeps the loop's writes off the posters' cache line

	taken atomic.Uint64 // counted tasks that have begun
	batch []task
	next  int
}

// post queues t. With bounded, it respects the queue's limit.
func (l *Loop) post(t task, bounded bool) error {
	q := &l.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if holder := q.holder.Load(); holder != nil && t.tenant == nil && t.counted && inHold() {
		t.tenant = holder
	}
	switch owner := t.tenant; {
	case q.closed, owner != nil && owner.stage == gone:
		return ErrClosed
	case owner == nil || owner.stage == admitted:
	case bounded && len(owner.early) >= l.Group.config.MaxPendingTasks:
		return ErrFull
	default:
		owner.early = append(owner.early, t)
		return nil
	}
	if limit := uint64(l.Group.config.MaxPendingTasks); bounded && q.accepted-q.seen >= limit {
		q.seen = q.taken.Load()
		if q.accepted-q.seen >= limit {
			q.rejected++
			return ErrFull
		}
	}
	l.enqueue(t)
	return nil
}

// enqueue needs the queue locked.
func (l *Loop) enqueue(t task) {
	q := &l.queue
	if t.counted {
		q.accepted++
	}
	q.incoming = append(q.incoming, t)
	if len(q.incoming) > 1 {
		return // the first has seen to the wake-up
	}
	q.waiting.Store(true)
	if q.opened && !q.started {
		l.start()
	} else if q.asleep.Swap(false) {
		l.Poller.Wake()
	}
}

// TryExecute queues a user's task, unless the queue is full.
func (l *Loop) TryExecute(f func()) error { return l.post(task{f, nil, true}, true) }

// ForceExecute queues a user's task even past the limit, for a caller that has
// a limit of its own.
func (l *Loop) ForceExecute(f func()) error { return l.post(task{f, nil, true}, false) }

// Execute is TryExecute, and then for a full queue the group's policy.
func (l *Loop) Execute(f func()) error {
	err := l.TryExecute(f)
	if reject := l.Group.config.Reject; err != nil && reject != nil && errors.Is(err, ErrFull) {
		return reject(l, f)
	}
	return err
}

// Tell queues work of the runtime's own, and reports whether it will run.
func (l *Loop) Tell(f func()) bool { return l.post(task{run: f}, false) == nil }

// Ask runs work of the runtime's own, and delivers its result.
func (l *Loop) Ask(f func() error) <-chan error {
	result := make(chan error, 1)
	if !l.Tell(func() { result <- Try(f) }) {
		result <- ErrClosed
	}
	return result
}

// sleep reports whether the loop may. It raises its flag before it reads the
// posters', and they do the reverse, so one always sees the other.
func (q *taskQueue) sleep() bool {
	if q.next < len(q.batch) {
		return false
	}
	q.asleep.Store(true)
	return !q.waiting.Load()
}

// refill reports whether the batch has a task, taking a new batch if it must.
func (q *taskQueue) refill() bool {
	if q.next < len(q.batch) {
		return true
	}
	if !q.waiting.Load() {
		return false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.batch, q.incoming, q.next = q.incoming, q.batch[:0], 0
	q.waiting.Store(false)
	return true
}

// TaskStats counts the users' tasks that are waiting, and those refused so far.
func (l *Loop) TaskStats() (pending int, rejected int64) {
	q := &l.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	return int(q.accepted - q.taken.Load()), q.rejected
}

// taskStride is how many tasks run between looks at the clock.
const taskStride = 64

// runTasks runs tasks for the share of the turn that io_ratio leaves them, and
// reports whether there were any. Tasks that they post wait for a later turn.
func (l *Loop) runTasks() bool {
	q := &l.queue
	if !q.refill() {
		return false
	}
	ratio, begin := time.Duration(l.Group.ioRatio.Load()), l.Clock()
	deadline := begin + (begin-l.Now)*(100-ratio)/ratio
	for more := true; more; more = q.next < len(q.batch) && (ratio == 100 || l.Clock() < deadline) {
		if err := l.runUpTo(min(q.next+taskStride, len(q.batch))); err != nil {
			l.journal().Report("task failed", err)
		}
		l.running = nil
	}
	if l.stop != nil {
		l.restartQuietPeriod()
	}
	return true
}

// journal is that of the task which is running.
func (l *Loop) journal() *Journal {
	if l.running != nil {
		return &l.running.Journal
	}
	return &l.Journal
}

func (l *Loop) runUpTo(end int) (err error) {
	defer Catch(&err)
	q := &l.queue
	for q.next < end {
		t := q.batch[q.next]
		q.batch[q.next] = task{}
		q.next++
		if t.counted {
			q.taken.Add(1)
		}
		l.running = t.tenant
		l.EnterTask()
		t.run()
	}
	return nil
}
