package executor

import "log/slog"

// A Tenant is one server's part of a loop, which several servers may share. It belongs
// to the loop's goroutine.
type Tenant struct {
	Journal
	Phase  Phase
	AtExit []func()
}

// Join makes t a tenant of l, whose lines go to log.
func (t *Tenant) Join(l *Loop, log *slog.Logger) {
	t.Loop, t.Log = l, log.With("loop", l.Name)
	l.tenants = append(l.tenants, t)
}

// Advance takes the tenant's channels to phase p.
func (t *Tenant) Advance(p Phase) {
	if p <= t.Phase {
		return
	}
	t.Phase = p
	for _, c := range t.Loop.Channels {
		if c != nil && c.Tenant() == t {
			c.Shutdown(p)
		}
	}
}
