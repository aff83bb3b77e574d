package conn

import (
	"context"
	"errors"
	"runtime/debug"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// workerLife is how long idle workers are kept, since a new one has to grow its stack.
const workerLife = 10 * time.Second

// A Pool runs jobs on a bounded number of goroutines.
//
// It wakes one worker at a time, and that wakes the next before it starts a job. So a burst
// of quick jobs is run by a few workers with no switch between jobs, and their results
// reach each loop as one batch of tasks, with one wake-up.
type Pool struct {
	Workers, Queue int          // their limits
	load           atomic.Int64 // jobs reserved, queued or running
	active         atomic.Int64 // those of them that are submitted
	rejected       atomic.Int64

	mu            sync.Mutex
	first, last   *Request // of the queue
	running, idle int
	waking        bool          // a worker is on its way to the queue
	wake          chan struct{} // that the idle wait on; closed to dismiss them
	dismissal     *time.Timer
	stopped       bool
}

// BlockingLabels replaces, in profiles, the label of the loop that began a worker.
var BlockingLabels = pprof.WithLabels(context.Background(), pprof.Labels("loop", "blocking"))

// Crowded reports whether patient jobs have taken the pool past its capacity.
func (p *Pool) Crowded() bool { return p.load.Load() > int64(p.Workers+p.Queue) }

// Submit takes a request that has a reservation.
func (p *Pool) Submit(r *Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r.submitted, r.waited = true, p.active.Add(1) > int64(p.Workers)
	if !r.Open() || r.waited && r.Departed() {
		p.report(r, context.Canceled)
		return
	}
	r.scope.transport.Loop.NoteJob()
	r.queued, r.prev = true, p.last
	if p.last == nil {
		p.first = r
	} else {
		p.last.next = r
	}
	p.last = r
	p.rouse()
}

// dequeue is written out since container/list would allocate for each job.
func (p *Pool) dequeue(r *Request) {
	if r.prev == nil {
		p.first = r.next
	} else {
		r.prev.next = r.next
	}
	if r.next == nil {
		p.last = r.prev
	} else {
		r.next.prev = r.prev
	}
	r.prev, r.next, r.queued = nil, nil, false
}

// withdraw drops a job, unless a worker has taken it.
func (p *Pool) withdraw(r *Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.queued {
		p.dequeue(r)
		p.report(r, context.Canceled)
	}
}

func (p *Pool) isQueued(r *Request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return r.queued
}

func (p *Pool) report(r *Request, err error) {
	p.load.Add(-1)
	p.active.Add(-1)
	r.scope.transport.Worker.Tell(func() { r.finish(err) })
}

func (p *Pool) hasWork() bool { return p.first != nil && p.running < p.Workers }

func (p *Pool) rouse() {
	if p.waking || !p.hasWork() {
		return
	}
	p.waking = true
	if p.idle == 0 {
		go p.work()
		return
	}
	p.idle--
	p.wake <- struct{}{}
}

func (p *Pool) work() {
	var r *Request
	defer func() {
		if r != nil { // the work has called runtime.Goexit
			p.report(r, &executor.PanicError{Value: errors.New("the work ended its goroutine"), Stack: debug.Stack()})
			p.mu.Lock()
			defer p.mu.Unlock()
			p.running--
			p.rouse()
		}
	}()
	for r = p.next(true); r != nil; r = p.next(false) {
		pprof.SetGoroutineLabels(BlockingLabels) // which the last job may have changed
		p.report(r, executor.Awaited(func() error { return r.job.Run(LazyContext{r}) }))
	}
}

// next waits for a worker's next job, or returns nil to dismiss it.
func (p *Pool) next(roused bool) *Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	if roused {
		p.waking = false
	} else {
		p.running--
	}
	for !p.hasWork() {
		if p.stopped || !p.sleep() {
			return nil
		}
		p.waking = false
	}
	r := p.first
	p.dequeue(r)
	p.running++
	p.rouse()
	return r
}

// sleep unlocks the pool until the worker is roused or dismissed, and reports which.
func (p *Pool) sleep() (roused bool) {
	if p.wake == nil {
		p.wake, p.dismissal = make(chan struct{}, 1), time.AfterFunc(workerLife, func() { p.Dismiss(false) })
	}
	wake := p.wake
	p.idle++
	p.mu.Unlock()
	_, roused = <-wake
	p.mu.Lock()
	return roused
}

// Dismiss ends the workers that are idle, and if it is for good, each that becomes so.
func (p *Pool) Dismiss(forGood bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = p.stopped || forGood
	if p.wake != nil {
		p.dismissal.Stop()
		close(p.wake)
		p.wake, p.idle = nil, 0
	}
}

// Stats counts the jobs that have a worker and that wait for one, and those refused so far.
func (p *Pool) Stats() (running, queued int, rejected int64) {
	all := int(p.active.Load())
	return min(all, p.Workers), max(all-p.Workers, 0), p.rejected.Load()
}
