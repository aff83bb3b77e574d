package executor

import "time"

// State is a step in the life of a loop. Package loop describes each.
type State int32

// The states, in order.
const (
	NotStarted State = iota
	Running
	ShuttingDown
	ShutDown
	Terminated
)

// State returns how far the loop is through its life.
func (l *Loop) State() State { return State(l.state.Load()) }

// A Phase is how far a tenant's channels are through a shutdown.
type Phase uint8

// The phases, in order.
const (
	Serving       Phase = iota
	Delaying            // all goes on as before, for the drain delay
	StopAccepting       // listeners close
	DrainAccepted       // their connections finish what they have, and close
	DrainDialed         // then so do the clients, which those may have needed
	AbortAll
)

func (l *Loop) advance(p Phase) {
	for _, t := range l.tenants {
		t.Advance(p)
	}
}

// A stopPlan says when a loop that is shutting down may end. Its timers do
// nothing but wake the loop and come unarmed.
type stopPlan struct {
	quietPeriod     time.Duration
	quiet, deadline Timer
}

func (l *Loop) beginStop(quietPeriod, timeout time.Duration) {
	deadline := Later(l.Clock(), timeout)
	l.queue.mu.Lock()
	l.state.Store(int32(ShuttingDown))
	if !l.queue.opened {
		l.start() // with no poller, it only runs the tasks that it has accepted
	}
	l.queue.mu.Unlock()
	l.Tell(func() {
		l.cancelScheduled(nil)
		l.stop = &stopPlan{quietPeriod, Timer{Fire: func() {}}, Timer{Fire: func() {}}}
		l.Timers.Arm(&l.stop.deadline, deadline)
		l.advance(DrainDialed)
	})
}

func (l *Loop) restartQuietPeriod() {
	if l.stop.quietPeriod > 0 {
		l.Timers.Arm(&l.stop.quiet, Later(l.Clock(), l.stop.quietPeriod))
	}
}

func (l *Loop) mayStop() bool {
	return l.stop != nil && (!l.stop.deadline.Armed() || !l.stop.quiet.Armed() && l.Connections.Load() == 0)
}

func (l *Loop) terminate() {
	l.queue.mu.Lock()
	l.queue.closed = true
	l.state.Store(int32(ShutDown))
	l.queue.mu.Unlock()

	l.beginTurn()
	for _, t := range l.tenants {
		t.Phase = max(t.Phase, DrainDialed)
	}
	for l.runTasks() {
		l.settle()
	}
	l.advance(AbortAll)
	l.settle()
	l.settle() // for the connections that an OnClose dialed
	l.cancelScheduled(nil)
	l.flushLog()
	if l.Poller != nil {
		l.Poller.Close()
	}
	for _, t := range l.tenants {
		t.exit()
	}
	l.endTurn(true)
	l.state.Store(int32(Terminated))
	if l.Group.alive.Add(-1) == 0 {
		close(l.Group.done)
	}
}
