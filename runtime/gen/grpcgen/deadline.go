package grpcgen

import (
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// deadlines lists the calls of a loop that have a deadline and no timer. Most calls end long
// before theirs, and so never get one: only when the earliest comes are those that are left given timers.
type deadlines struct {
	first *call
	timer executor.Timer
}

func newDeadlines() *deadlines {
	d := new(deadlines)
	d.timer.Fire = d.giveTimers
	return d
}

func (d *deadlines) giveTimers() {
	for d.first != nil {
		c := d.first
		c.forgetDeadline()
		left := c.request.Deadline - c.scope().Transport().Loop.Clock()
		c.timer = c.scope().After(left, c.tag(), func() error { return c.abort(errDeadline) })
	}
}

func (c *call) deadlines() *deadlines {
	return c.method.server.deadlines[c.scope().Transport().Worker.Index]
}

func (c *call) watchDeadline() {
	at := c.request.Deadline
	if at == 0 {
		return
	}
	d := c.deadlines()
	if d.first != nil {
		d.first.prev = c
	}
	c.next, d.first, c.listed = d.first, c, true
	if !d.timer.Armed() || at < d.timer.When {
		c.scope().Transport().Worker.Timers.Arm(&d.timer, at)
	}
}

func (c *call) forgetDeadline() {
	c.timer.Stop()
	if !c.listed {
		return
	}
	if c.prev != nil {
		c.prev.next = c.next
	} else {
		c.deadlines().first = c.next
	}
	if c.next != nil {
		c.next.prev = c.prev
	}
	c.prev, c.next, c.listed = nil, nil, false
}
