package nethttp

import (
	"context"
	"sync/atomic"
	"time"
)

// A timed is the context of a route that has a timeout, from which Hijack can free it.
// Package context has no way to lift a deadline.
type timed struct {
	context.Context                 // the values alone, so that children ask Err why it ended
	limited         context.Context // the request's own
	life            context.Context
	cancel          context.CancelFunc
	detach          func() bool
	freed           atomic.Bool
}

func newTimed(limited context.Context) *timed {
	c := &timed{Context: context.WithoutCancel(limited), limited: limited}
	c.life, c.cancel = context.WithCancel(context.Background())
	c.detach = context.AfterFunc(limited, c.cancel)
	return c
}

// free leaves the context to the caller, unless it has ended.
func (c *timed) free() context.CancelFunc {
	c.freed.Store(c.detach())
	return c.cancel
}

func (c *timed) expired() bool {
	at, limited := c.Deadline()
	return limited && !time.Now().Before(at)
}

func (c *timed) Deadline() (time.Time, bool) {
	if c.freed.Load() {
		return time.Time{}, false
	}
	return c.limited.Deadline()
}

func (c *timed) Done() <-chan struct{} { return c.life.Done() }

func (c *timed) Err() error {
	if err := c.life.Err(); err == nil || c.freed.Load() {
		return err
	}
	return c.limited.Err()
}

// AfterFunc spares each child a goroutine.
func (c *timed) AfterFunc(f func()) (stop func() bool) { return context.AfterFunc(c.life, f) }
