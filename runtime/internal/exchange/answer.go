package exchange

import (
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
)

// Handles do not say which request they are for, so a late response would be taken for
// the next request's. This file sees when one comes in place of another that may follow.

// Scope returns the runtime's side of the connection.
func (x *Exchange) Scope() *conn.Scope { return gen.ScopeOf(x.Conn) }

// Prompt reports whether the response comes from the handling of its request, with no
// Ref about, so that Contested need not be asked.
func (x *Exchange) Prompt() bool {
	s := x.Scope()
	return s.Occasion() == conn.Handling && !s.HasRef(conn.RefNew)
}

// Contested is called as a response begins, and reports whether another may still come.
// If only a blocking route could give that, the route is canceled and its result dropped.
func (x *Exchange) Contested(status int) bool {
	s := x.Scope()
	newRef := s.HasRef(conn.RefNew)
	if newRef {
		s.ForgetNewRef()
	}
	result := status < 400 && status != 202 && status != 204 && status != 304
	gaveUp := status == 408 || status == 503 || status == 504
	switch why, job := s.Occasion(), s.Job(); {
	case why == conn.Handling:
		return (gaveUp || status >= 500) && newRef
	case job != nil && job.Route:
		s.AbandonJob()
		return false
	case why == conn.Posted:
		return gaveUp || s.HasRef(conn.RefOfStage)
	case why == conn.Alarm:
		return !result || s.InStage() || s.HasRef(conn.RefTaken) || s.Working()
	}
	return true
}

// unattended reports whether the connection is open, and has no work under way and no
// new Ref from which a response could come.
func (x *Exchange) unattended() bool {
	s := x.Scope()
	return !s.Closing() && !s.Working() && !s.HeldBy(conn.HoldSwitch) && !s.HasRef(conn.RefNew)
}
