package executor

import "log/slog"

// A Tenant is one server's part of a loop, which several servers may share. It belongs
// to the loop's goroutine, but for the methods that queue a task.
type Tenant struct {
	Journal
	Phase   Phase
	Started bool    // false in the constructors of the server's state
	Timers  *Timers // the loop's, but for a guest's that has yet to start
	Meter   Meter   // nil without admin
	OnPhase []func(Phase)
	AtExit  []func()

	// The loop's queue guards these.
	stage stage
	early []task // of a guest that is waiting
}

// A stage says what becomes of a tenant's tasks.
type stage uint8

const (
	admitted stage = iota // the loop queues them
	waiting               // the tenant keeps them
	gone                  // they are refused
)

// Init makes t a tenant of l, whose lines go to log. A loop that is open already is
// another's, and there t is a guest: the loop knows nothing of it until Admit.
func (t *Tenant) Init(l *Loop, log *slog.Logger) {
	t.Loop, t.Log = l, log.With("loop", l.Name)
	if l.IsOpen() {
		t.stage, t.Timers = waiting, new(Timers)
		return
	}
	t.Timers, l.tenants = &l.Timers, append(l.tenants, t)
}

func (t *Tenant) start() {
	t.Started = true
	if t.Meter != nil {
		t.Loop.meters = append(t.Loop.meters, t.Meter)
	}
}

// IsOpen reports whether the server has started, from any goroutine.
func (t *Tenant) IsOpen() bool {
	q := &t.Loop.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.opened && t.stage != waiting
}

// Tell is the loop's, for a task that must wait for the server's start, or not follow its stop.
func (t *Tenant) Tell(f func()) bool { return t.Loop.post(task{f, t, false}, false) == nil }

// TryExecute is the loop's, from the server's start until its stop.
func (t *Tenant) TryExecute(f func()) error { return t.Loop.post(task{f, t, true}, true) }

// ForceExecute is to TryExecute as the loop's is.
func (t *Tenant) ForceExecute(f func()) error { return t.Loop.post(task{f, t, true}, false) }

// Advance takes the tenant's channels to phase p.
func (t *Tenant) Advance(p Phase) {
	if p <= t.Phase {
		return
	}
	t.Phase = p
	for _, f := range t.OnPhase {
		f(p)
	}
	for _, c := range t.Loop.Channels {
		if c != nil && c.Tenant() == t {
			c.Shutdown(p)
		}
	}
}

func (t *Tenant) exit() {
	t.flushLog()
	for _, f := range t.AtExit {
		f()
	}
}
