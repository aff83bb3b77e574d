package nethttp

import (
	"sync"
	"time"
)

// A deadline wakes those that wait on a condition, whose lock guards it.
type deadline struct {
	at    time.Time // zero for none
	timer *time.Timer
}

func (d *deadline) passed() bool { return !d.at.IsZero() && !time.Now().Before(d.at) }

func (d *deadline) set(at time.Time, c *sync.Cond) {
	if d.timer != nil {
		d.timer.Stop()
	}
	d.at = at
	if at.IsZero() {
		return
	}
	left := time.Until(at)
	d.at = time.Now().Add(left) // on the timer's clock, even if at has only a wall time
	if d.timer != nil {
		d.timer.Reset(left)
		return
	}
	d.timer = time.AfterFunc(left, func() {
		c.L.Lock()
		defer c.L.Unlock()
		c.Broadcast()
	})
}

func (x *call) setDeadline(d *deadline, at time.Time) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.outcome != nil {
		return errReturned
	}
	d.set(at, &x.changed)
	return nil
}
