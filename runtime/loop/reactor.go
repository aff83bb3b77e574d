package loop

import (
	"context"
	"log/slog"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/meter"
	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// A reactor is the inside of a Loop. Apart from the atomics and the queue, its
// state belongs to its goroutine, so nothing on a message's path takes a lock.
type reactor struct {
	group  *Group
	index  int
	name   string
	log    *slog.Logger
	kernel sys.Kernel
	meter  *meter.Loop // nil without admin
	poison bool        // overwrite borrowed memory when the loan ends
	local  int         // its place among the server's loops that have state, or -1

	state       atomic.Int32
	connections atomic.Int32
	queue       taskQueue

	registry
	lag
	timers        timers
	buffers       buffers
	now           time.Duration // when this turn began, on the group's clock
	wall          time.Time     // see Conn.Now
	wallAt        time.Duration
	due, settling []*Socket // sockets with something to do at the end of the turn
	decoded       int       // messages of the Read in hand, with admin
	emptyTurns    int
	emptySince    time.Duration
	scheduled     map[*timer]func() // how to cancel each scheduled task
	running       running
	phase         phase
	stop          *stopPlan
	failedDials   int // in a row, of the connection whose OnClose is running

	panicLog, errorLog, lossLog throttle
}

// start begins the loop's goroutine. The queue is locked.
func (l *reactor) start() {
	l.queue.started = true
	l.state.CompareAndSwap(int32(NotStarted), int32(Running))
	if !l.group.config.OSThread.Lock {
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
func (l *reactor) run() {
	l.now = l.clock()
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("loop", l.name)))
	defer l.refuseGoexit()
	for l.poller != nil && !l.mayStop() {
		timeout := l.timeout()
		busy := l.dispatch(l.wait(timeout))
		busy = l.timers.fire(l.now) || busy
		busy = l.runTasks() || busy
		worked := busy || len(l.due) > 0
		l.settle()
		l.endTurn(worked)
		l.checkPoller(busy || timeout == 0)
	}
	l.terminate()
}

// refuseGoexit ends the program, as a panic would. Goexit cannot be recovered
// from, and would leave the loop in mid-turn and its connections hanging.
func (l *reactor) refuseGoexit() {
	if calledFrom("runtime.Goexit") {
		panic("loop: runtime.Goexit was called on loop " + l.name + "; in a test, use t.Error in handlers and tasks, not t.Fatal or t.Skip")
	}
}

// refuseStranger catches most uses of a Conn from another goroutine, before they
// change anything: whoever finds the loop asleep is not the loop.
func (l *reactor) refuseStranger() {
	if l.queue.asleep.Load() {
		panic("loop: a Conn or a Dialer was used off its loop; from other loops and goroutines, use Conn.Ref or Loop.Execute")
	}
}

func (l *reactor) clock() time.Duration { return time.Since(l.group.epoch) }

// timeout returns how long the loop may sleep.
func (l *reactor) timeout() time.Duration {
	timeout := poll.Forever
	if when, ok := l.timers.next(); ok {
		now := l.clock()
		l.noteTurn(now)
		timeout = max(when-now, 0)
	}
	if len(l.due) > 0 || l.group.config.Spin {
		return 0
	}
	return timeout
}

func (l *reactor) wait(timeout time.Duration) []poll.Event {
	if timeout != 0 && !l.queue.sleep() {
		timeout = 0
	}
	events, err := l.poller.Wait(timeout)
	l.queue.asleep.Store(false)
	l.now = l.clock()
	l.beginTurn()
	l.noteEvents(len(events))
	if err != nil {
		l.replacePoller(err)
	}
	return events
}

func (l *reactor) dispatch(events []poll.Event) (busy bool) {
	for _, e := range events {
		if c := l.channels[e.Token]; c != nil {
			c.ready(e.Ready)
			busy = true
		}
	}
	return busy
}

// settle gives each due socket one step. One that becomes due again waits for
// the next turn, so none can keep the loop to itself.
func (l *reactor) settle() {
	l.due, l.settling = l.settling[:0], l.due
	for i, s := range l.settling {
		l.settling[i] = nil
		s.settle()
	}
}
