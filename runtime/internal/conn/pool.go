package conn

import (
	"container/list"
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"sync"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// A Pool runs awaited work on a bounded number of goroutines. None is kept
// idle: the Go runtime already recycles them.
type Pool struct {
	Workers, Queue int          // their limits
	load           atomic.Int64 // jobs reserved, queued or running
	rejected       atomic.Int64

	mu      sync.Mutex
	running int
	queue   list.List // of *Job
}

// BlockingLabels replaces, in profiles, the label of the loop that began a worker.
var BlockingLabels = pprof.WithLabels(context.Background(), pprof.Labels("loop", "blocking"))

// reserve takes a place. A patient job gets one past the capacity too, since
// nobody could be told of a refusal. Its connection is held meanwhile, so there
// is at most one such job for each.
func (p *Pool) reserve(patient bool) bool {
	if p.load.Add(1) > int64(p.Workers+p.Queue) && !patient {
		p.unreserve()
		p.rejected.Add(1)
		return false
	}
	return true
}

func (p *Pool) unreserve() { p.load.Add(-1) }

// submit takes a job that has a reservation.
func (p *Pool) submit(j *Job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running == p.Workers {
		j.queued = p.queue.PushBack(j)
		return
	}
	p.running++
	go p.work(j)
}

// withdraw gives back the place of a job that is not to run, unless a worker has
// taken it already and will do so.
func (p *Pool) withdraw(j *Job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if j.queued != nil {
		p.queue.Remove(j.queued)
		p.unreserve()
	}
}

// next returns a worker's next job, or retires it.
func (p *Pool) next() *Job {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.queue.Len() == 0 {
		p.running--
		return nil
	}
	j := p.queue.Remove(p.queue.Front()).(*Job)
	j.queued = nil
	return j
}

// GrowStack takes a new worker's stack to 16 KiB while that has few frames to copy. In the
// depths of a JSON encoder, the same growth costs a third of a typed route's time.
//
//go:noinline
func GrowStack() {
	var room [8 << 10]byte
	runtime.KeepAlive(&room)
}

func (p *Pool) work(j *Job) {
	GrowStack()
	pprof.SetGoroutineLabels(BlockingLabels)
	defer func() {
		if j != nil { // the work has called runtime.Goexit
			p.report(j, &executor.PanicError{Value: errors.New("the work ended its goroutine"), Stack: debug.Stack()})
			j = p.next()
			if j != nil {
				go p.work(j)
			}
		}
	}()
	for ; j != nil; j = p.next() {
		if j.claimed.CompareAndSwap(false, true) {
			p.report(j, executor.Awaited(func() error { return j.Work(j.ctx) }))
		} else {
			p.unreserve()
		}
	}
}

func (p *Pool) report(j *Job, err error) {
	j.cancel()
	p.unreserve()
	j.scope.transport.Loop.Tell(func() { j.finish(err) })
}

// Stats counts the jobs that are running and queued, and those refused so far.
func (p *Pool) Stats() (running, queued int, rejected int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.running, p.queue.Len(), p.rejected.Load()
}
