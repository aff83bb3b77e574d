package loop

import "time"

// A phase is how far a loop's channels are through a shutdown.
type phase uint8

const (
	serving       phase = iota
	delaying            // all goes on as before, for the drain delay
	stopAccepting       // listeners close
	drainAccepted       // their connections finish what they have, and close
	drainDialed         // then so do the clients, which those may have needed
	abortAll
)

// advance takes every channel to phase p.
func (l *reactor) advance(p phase) {
	if p <= l.phase {
		return
	}
	l.phase = p
	for _, c := range l.channels {
		if c != nil {
			c.shutdown(p)
		}
	}
}

// A stopPlan says when a loop that is shutting down may end. Its timers do
// nothing but wake the loop and come unarmed.
type stopPlan struct {
	quietPeriod     time.Duration
	quiet, deadline timer
}

func (l *reactor) beginStop(quietPeriod, timeout time.Duration) {
	deadline := later(l.clock(), timeout)
	l.queue.mu.Lock()
	l.state.Store(int32(ShuttingDown))
	if !l.queue.opened {
		l.start() // with no poller, it only runs the tasks that it has accepted
	}
	l.queue.mu.Unlock()
	l.tell(func() {
		l.cancelScheduled()
		l.stop = &stopPlan{quietPeriod, timer{fire: func() {}}, timer{fire: func() {}}}
		l.timers.arm(&l.stop.deadline, deadline)
		l.advance(drainDialed)
	})
}

func (l *reactor) restartQuietPeriod() {
	if l.stop.quietPeriod > 0 {
		l.timers.arm(&l.stop.quiet, later(l.clock(), l.stop.quietPeriod))
	}
}

func (l *reactor) mayStop() bool {
	return l.stop != nil && (l.stop.deadline.place == 0 || l.stop.quiet.place == 0 && l.connections.Load() == 0)
}

func (l *reactor) terminate() {
	l.queue.mu.Lock()
	l.queue.closed = true
	l.state.Store(int32(ShutDown))
	l.queue.mu.Unlock()

	l.now = l.clock()
	l.beginTurn()
	l.phase = max(l.phase, drainDialed)
	for l.runTasks() {
		l.settle()
	}
	l.advance(abortAll)
	l.settle()
	l.settle() // for the connections that an OnClose dialed
	l.cancelScheduled()
	l.flushLog()
	if l.poller != nil {
		l.poller.Close()
	}
	l.buffers = buffers{}
	l.endTurn(true)
	l.state.Store(int32(Terminated))
	if l.group.alive.Add(-1) == 0 {
		close(l.group.done)
	}
}
