package loop

import (
	"sync"
	"sync/atomic"
	"time"
)

type task struct {
	run     func()
	counted bool // against max_pending_tasks; the runtime's own are bounded by its connections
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
	waiting  atomic.Bool // incoming is not empty
	asleep   atomic.Bool // the next poster must wake the loop

	_ [64]byte // keeps the loop's writes off the posters' cache line

	taken atomic.Uint64 // counted tasks that have begun
	batch []task
	next  int
}

// post queues t. With bounded, it respects the queue's limit.
func (l *reactor) post(t task, bounded bool) error {
	q := &l.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return ErrClosed
	}
	if limit := uint64(l.group.config.MaxPendingTasks); bounded && q.accepted-q.seen >= limit {
		if q.seen = q.taken.Load(); q.accepted-q.seen >= limit {
			q.rejected++
			return ErrFull
		}
	}
	if t.counted {
		q.accepted++
	}
	if q.incoming = append(q.incoming, t); len(q.incoming) > 1 {
		return nil // the first has seen to the wake-up
	}
	q.waiting.Store(true)
	if q.opened && !q.started {
		l.start()
	} else if q.asleep.Swap(false) {
		l.poller.Wake()
	}
	return nil
}

// tell queues work of the runtime's own, and reports whether it will run.
func (l *reactor) tell(f func()) bool { return l.post(task{run: f}, false) == nil }

// ask runs work of the runtime's own, and delivers its result.
func (l *reactor) ask(f func() error) <-chan error {
	result := make(chan error, 1)
	if !l.tell(func() { result <- try(f) }) {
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

func (l *reactor) pendingTasks() int {
	pending, _ := l.taskStats()
	return pending
}

// taskStride is how many tasks run between looks at the clock.
const taskStride = 64

// runTasks runs tasks for the share of the turn that io_ratio leaves them, and
// reports whether there were any. Tasks that they post wait for a later turn.
func (l *reactor) runTasks() bool {
	q := &l.queue
	if !q.refill() {
		return false
	}
	ratio, begin := time.Duration(l.group.ioRatio.Load()), l.clock()
	deadline := begin + (begin-l.now)*(100-ratio)/ratio
	for more := true; more; more = q.next < len(q.batch) && (ratio == 100 || l.clock() < deadline) {
		if err := l.runUpTo(min(q.next+taskStride, len(q.batch))); err != nil {
			l.report("task failed", err)
		}
	}
	if l.stop != nil {
		l.restartQuietPeriod()
	}
	return true
}

func (l *reactor) runUpTo(end int) (err error) {
	defer catch(&err)
	q := &l.queue
	for q.next < end {
		t := q.batch[q.next]
		q.batch[q.next] = task{}
		q.next++
		if t.counted {
			q.taken.Add(1)
		}
		l.enterTask()
		t.run()
	}
	return nil
}
