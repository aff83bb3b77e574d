package program

import (
	"log/slog"
	"slices"
	"sync/atomic"
	"time"
)

const (
	maxQueuedLines = 16 << 10
	maxQueuedBytes = 8 << 20
	// lineWait is how long a caller waits for its line to be written. So a log that
	// keeps up is as good as a direct one, and has the last words before an exit.
	lineWait = 10 * time.Millisecond
	// borrowedWait is how long a caller waits for a line whose values it may change.
	borrowedWait = 250 * time.Millisecond
	// exitWait is how long an exit waits for a log that is behind.
	exitWait = 500 * time.Millisecond
)

// A logQueue writes lines on a goroutine of its own. Once a line has kept its
// caller waiting, no caller waits until the queue is empty again.
type logQueue struct {
	lines     chan line
	bytes     atomic.Int64
	dropped   atomic.Int64
	behind    atomic.Bool
	stuck     atomic.Bool // it is behind by more than borrowedWait
	slowWaits waitBudget
	log       *slog.Logger // is told how many lines were dropped
}

// A waitBudget keeps a log that is slow, but never as slow as lineWait, from taking
// more than twice that in a second.
type waitBudget struct{ second, used atomic.Int64 }

func (b *waitBudget) spent(now time.Time) bool {
	if second := now.Unix(); b.second.Swap(second) != second {
		b.used.Store(0)
	}
	return b.used.Load() >= int64(2*lineWait)
}

func (b *waitBudget) add(wait time.Duration) {
	if wait > lineWait/10 {
		b.used.Add(int64(wait))
	}
}

type line struct {
	size    int64
	write   func()
	written chan struct{}
}

// queues are those of the process, for its exit. They are all made as the server is
// built, before anything else can flush them.
var queues []*logQueue

func newLogQueue(log *slog.Logger) *logQueue {
	q := &logQueue{lines: make(chan line, maxQueuedLines), log: log}
	go q.run()
	queues = append(queues, q)
	return q
}

func (q *logQueue) add(size int, write func()) {
	l := line{int64(size), write, make(chan struct{})}
	if !q.offer(l) {
		return
	}
	begin := time.Now()
	if q.behind.Load() || q.slowWaits.spent(begin) {
		return
	}
	defer func() { q.slowWaits.add(time.Since(begin)) }()
	select {
	case <-l.written:
	case <-time.After(lineWait):
		q.behind.Store(true)
	}
}

// addBorrowed is for a write that may run only while its caller waits. If the log
// is stuck, late runs in its place.
func (q *logQueue) addBorrowed(size int, write, late func()) {
	if q.stuck.Load() {
		q.add(size, late)
		return
	}
	var left atomic.Bool
	l := line{int64(size), func() {
		if left.Load() {
			late()
		} else {
			write()
		}
	}, make(chan struct{})}
	if !q.offer(l) {
		return
	}
	select {
	case <-l.written:
	case <-time.After(borrowedWait):
		left.Store(true)
		q.stuck.Store(true)
		q.behind.Store(true)
	}
}

// offer queues l or counts it as dropped. An empty queue takes a line of any size.
func (q *logQueue) offer(l line) bool {
	if total := q.bytes.Add(l.size); total <= maxQueuedBytes || total == l.size {
		select {
		case q.lines <- l:
			return true
		default:
		}
	}
	q.bytes.Add(-l.size)
	q.dropped.Add(1)
	return false
}

func (q *logQueue) run() {
	for l := range q.lines {
		l.write()
		q.bytes.Add(-l.size)
		if len(q.lines) < maxQueuedLines/2 && q.bytes.Load() < maxQueuedBytes/2 {
			q.reportDropped()
		}
		if len(q.lines) == 0 {
			q.behind.Store(false)
			q.stuck.Store(false)
		}
		close(l.written)
	}
}

func (q *logQueue) reportDropped() {
	if n := q.dropped.Swap(0); n > 0 {
		q.log.Warn("the log was not read, and lines were dropped", "dropped", n)
	}
}

// flush returns once the queue is empty, and has said what it dropped.
func (q *logQueue) flush() {
	for more := true; more; more = len(q.lines) > 0 || q.bytes.Load() > 0 {
		end := line{write: func() {}, written: make(chan struct{})}
		q.lines <- end
		<-end.written
	}
}

// flushLogs takes the last queue first, since it may write to an earlier one.
func flushLogs() {
	flushed := make(chan struct{})
	go func() {
		defer close(flushed)
		for _, q := range slices.Backward(queues) {
			q.flush()
		}
	}()
	select {
	case <-flushed:
	case <-time.After(exitWait):
	}
}
