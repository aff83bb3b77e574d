package loop

import (
	"container/list"
	"context"
	"errors"
	"runtime/debug"
	"runtime/pprof"
	"sync"
	"sync/atomic"
)

// A pool runs awaited work on a bounded number of goroutines. None is kept
// idle: the Go runtime already recycles them.
type pool struct {
	workers, capacity int
	load              atomic.Int64 // jobs reserved, queued or running
	rejected          atomic.Int64

	mu      sync.Mutex
	running int
	queue   list.List // of *job
}

// poolLabels replaces, in profiles, the label of the loop that began a worker.
var poolLabels = pprof.WithLabels(context.Background(), pprof.Labels("loop", "blocking"))

// reserve takes a place. A patient job gets one past the capacity too, since
// nobody could be told of a refusal. Its connection is held meanwhile, so there
// is at most one such job for each.
func (p *pool) reserve(patient bool) bool {
	if p.load.Add(1) > int64(p.capacity) && !patient {
		p.unreserve()
		p.rejected.Add(1)
		return false
	}
	return true
}

func (p *pool) unreserve() { p.load.Add(-1) }

// submit takes a job that has a reservation.
func (p *pool) submit(j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running == p.workers {
		j.queued = p.queue.PushBack(j)
		return
	}
	p.running++
	go p.work(j)
}

// withdraw gives back the place of a job that is not to run, unless a worker has
// taken it already and will do so.
func (p *pool) withdraw(j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if j.queued != nil {
		p.queue.Remove(j.queued)
		p.unreserve()
	}
}

// next returns a worker's next job, or retires it.
func (p *pool) next() *job {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.queue.Len() == 0 {
		p.running--
		return nil
	}
	j := p.queue.Remove(p.queue.Front()).(*job)
	j.queued = nil
	return j
}

func (p *pool) work(j *job) {
	pprof.SetGoroutineLabels(poolLabels)
	defer func() {
		if j != nil { // the work has called runtime.Goexit
			p.report(j, &PanicError{errors.New("the work ended its goroutine"), debug.Stack()})
			if j = p.next(); j != nil {
				go p.work(j)
			}
		}
	}()
	for ; j != nil; j = p.next() {
		if j.claimed.CompareAndSwap(false, true) {
			p.report(j, try(func() error { return j.work(j.ctx) }))
		} else {
			p.unreserve()
		}
	}
}

func (p *pool) report(j *job, err error) {
	j.cancel()
	p.unreserve()
	j.socket.loop.tell(func() { j.socket.finishJob(j, err) })
}
