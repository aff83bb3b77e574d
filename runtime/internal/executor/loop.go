// Package executor is event loops and their groups: the turn, tasks, timers, the
// poller and the phases of a shutdown.
//
// It knows a socket only as a [Channel], and nothing of connections, buffers or
// servers. Apart from its atomics and its task queue, a Loop belongs to its own
// goroutine, so nothing on a message's path takes a lock.
//
// A timer of a connection first gives its socket another read if it fires late, in a
// turn that had more events than one wait returns, or while OnWritable keeps filling
// the output. One whose output is backed up first tries a write, since the poller
// reports room only once there is much.
package executor

import (
	"context"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// A Loop is one goroutine that serves its channels and runs its tasks.
type Loop struct {
	Group  *Group
	Index  int
	Name   string
	Kernel sys.Kernel // nil until the group is opened

	Connections atomic.Int32
	Step        atomic.Uint64 // see Enter
	state       atomic.Int32
	queue       taskQueue

	registry
	lag
	batch
	soon
	Timers  Timers
	Now     time.Duration // when this turn began, on the group's clock
	Journal               // for lines that are no server's

	wall          time.Time
	wallAt        time.Duration
	due, settling []Settler
	scheduled     map[*Timer]scheduledTask
	stop          *stopPlan
	tenants       []*Tenant
	running       *Tenant // whose task is running; nil for the loop's own
	meters        []Meter // of the tenants that have one
	steps         uint64
}

// A Meter times a loop's turns.
type Meter interface {
	Begin(now time.Duration)
	End(took time.Duration, worked bool)
}

// Enter comes before any of the user's code, so that a stall can be told from a long
// turn, and blamed. Step then has a count in its high half, and site in its low.
func (l *Loop) Enter(site uint32) {
	if len(l.meters) > 0 {
		l.steps++
		l.Step.Store(l.steps<<32 | uint64(site))
	}
}

// EnterTask is Enter for a task, which has no site.
func (l *Loop) EnterTask() { l.Enter(0) }

// A Settler has something to do at the end of a turn.
type Settler interface{ Settle() }

// Defer has s settled at the end of this turn.
func (l *Loop) Defer(s Settler) { l.due = append(l.due, s) }

// start begins the loop's goroutine. The queue is locked.
func (l *Loop) start() {
	l.queue.started = true
	l.state.CompareAndSwap(int32(NotStarted), int32(Running))
	if !l.Group.config.OSThread.Lock {
		go l.run()
		return
	}
	sys.RunOnThread(func() {
		_ = l.configureThread() // the group has tried this, and reported a failure
		l.run()
	})
}

// run is the loop. Each turn takes the ready sockets, then the timers, then the
// tasks, and last sends what all of them wrote.
func (l *Loop) run() {
	l.Now = l.Clock()
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("loop", l.Name)))
	defer l.refuseGoexit()
	for l.Poller != nil && !l.mayStop() {
		timeout := l.timeout()
		busy := l.serveSockets(timeout)
		busy = l.Timers.fire(l.Now) || busy
		busy = l.runTasks() || busy
		worked := busy || len(l.due) > 0
		l.settle()
		l.endTurn(worked)
		l.checkPoller(busy || timeout == 0)
	}
	l.terminate()
}

// RefuseStranger catches most uses of a connection from another goroutine, before
// they change anything: whoever finds the loop asleep is not the loop.
func (l *Loop) RefuseStranger() {
	if l.queue.asleep.Load() {
		panic("loop: a Conn or a Dialer was used off its loop; from other loops and goroutines, use Conn.Ref or Loop.Execute")
	}
}

// Clock reads the group's clock, from any goroutine.
func (l *Loop) Clock() time.Duration { return time.Since(l.Group.epoch) }

// TimeAt returns the time at which the Clock reads d. Any goroutine may call it.
func (l *Loop) TimeAt(d time.Duration) time.Time {
	now := time.Now() // since the time of day may have been set after the epoch
	return now.Add(d - now.Sub(l.Group.epoch))
}

// Wall returns the time of day, which it reads once a turn.
func (l *Loop) Wall() time.Time {
	if l.wallAt != l.Now+1 { // the 1 tells the first turn from none
		l.wall, l.wallAt = time.Now(), l.Now+1
	}
	return l.wall
}

// timeout returns how long the loop may sleep.
func (l *Loop) timeout() time.Duration {
	timeout := poll.Forever
	if when, ok := l.Timers.next(); ok {
		now := l.Clock()
		l.noteTurn(now)
		timeout = max(when-now, 0)
	}
	if len(l.due) > 0 || l.Group.config.Spin {
		return 0
	}
	return timeout
}

func (l *Loop) wait(timeout time.Duration) []poll.Event {
	if timeout != 0 && !l.queue.sleep() {
		timeout = 0
	}
	events, err := l.Poller.Wait(timeout)
	l.queue.asleep.Store(false)
	l.beginTurn()
	l.noteEvents(len(events))
	if err != nil {
		l.replacePoller(err)
	}
	return events
}

func (l *Loop) beginTurn() {
	l.Now = l.Clock()
	for _, m := range l.meters {
		m.Begin(l.Now)
	}
}

func (l *Loop) endTurn(worked bool) {
	for _, m := range l.meters {
		m.End(l.Clock()-l.Now, worked)
	}
}

func (l *Loop) serveSockets(timeout time.Duration) (busy bool) {
	if busy = len(l.unserved) > 0; busy {
		l.beginTurn()
		l.resume()
	} else {
		busy = l.dispatch(l.wait(timeout))
	}
	l.settleWaiting()
	if l.batchIsFull() {
		l.yieldToWorkers()
	}
	return busy
}

func (l *Loop) dispatch(events []poll.Event) (busy bool) {
	for i, e := range events {
		if l.batchIsFull() {
			l.postpone(events[i:])
			return true
		}
		l.limitWait()
		if c := l.Channels[e.Token]; c != nil {
			c.Ready(e.Ready)
			busy = true
		}
	}
	return busy
}

// settle gives each that is due one step. One that becomes due again waits for
// the next turn, so none can keep the loop to itself.
func (l *Loop) settle() {
	l.due, l.settling = l.settling[:0], l.due
	for i, s := range l.settling {
		l.settling[i] = nil
		s.Settle()
	}
}
