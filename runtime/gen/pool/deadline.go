package pool

import (
	"cmp"
	"context"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/calls"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A link has one timer for its calls' timeouts, its upstream's silence and its own
// idleness. Calls and replies only note the time of the turn; the timer finds out when
// it fires whether it was early.

// leastExcuse is enough for a loop with many ready sockets to get round to this one.
const leastExcuse = 5 * time.Millisecond

// start begins the time of calls that were made before the server started.
func (k *Link[Req, Rep]) start() {
	k.upstream.addWaiting(0) // for the meter, which came after them
	if !k.transport.Scope().Closing() {
		k.used, k.resumed = k.upstream.loop.Now, k.upstream.loop.Now
		k.arm()
	}
}

// deadline returns when a call times out.
func (k *Link[Req, Rep]) deadline(c *call[Rep]) time.Duration {
	return max(c.since, k.resumed) + k.upstream.pool.Timeout
}

// silentAt returns when the link is to be replaced, unless a reply comes. A dial has
// connect_timeout instead, or a short timeout would never let one finish.
func (k *Link[Req, Rep]) silentAt() time.Duration {
	if k.owed == 0 || !k.opened || k.retired {
		return never
	}
	return max(k.heard, k.resumed) + k.upstream.pool.silence
}

func (k *Link[Req, Rep]) arm() {
	l, idle := k.upstream.loop, k.upstream.pool.IdleTimeout
	next := k.used + idle
	if c := k.waiting.first; c != nil {
		next = min(k.deadline(c), l.Now+idle) // by when the link may have been idle for that long
	}
	l.Timers.Arm(&k.timer, min(next, k.silentAt()))
}

func (k *Link[Req, Rep]) timeUp() {
	u, now := k.upstream, k.upstream.loop.Now
	k.excuseStall()
	k.expire()
	if k.waiting.len == 0 && !k.retired && now-k.used >= u.pool.IdleTimeout {
		if k.load() == 0 {
			k.conn.Close(loop.ErrIdle)
		}
		k.retire()
	}
	if !k.retired || k.waiting.len > 0 {
		k.arm()
	}
}

// excuseStall keeps the server's own delays from counting against the upstream. A request
// of a slow turn left only at its end. And if the loop is late now, replies may be waiting
// to be read, so the calls get as long again as it is late, once.
func (k *Link[Req, Rep]) excuseStall() {
	l, timeout, c := k.upstream.loop, k.upstream.pool.Timeout, k.waiting.first
	if c == nil {
		k.excused = false
		return
	}
	k.resumed = max(k.resumed, l.Now-l.Waited(c.since))
	late := l.Now - k.deadline(c)
	k.excused = late >= 0 && l.Lagging && !k.excused
	if k.excused {
		k.resumed = l.Now - timeout + min(max(late, leastExcuse), timeout)
	}
}

// expire ends the calls whose time is up. It retires the link ahead of their dones, so
// that a call from one of those goes to the next link.
func (k *Link[Req, Rep]) expire() {
	u := k.upstream
	var none Rep
	var err error
	for k.waiting.len > 0 && k.deadline(k.waiting.first) <= u.loop.Now {
		c := k.waiting.first
		if err == nil {
			err = k.timeoutError()
		}
		if u.pool.byID() {
			k.ids.timeOut(c.id)
		}
		k.owed++
		if k.opened && k.owed >= u.pool.maxOwed {
			k.replace()
		}
		k.replaceIfSilent()
		u.count(calls.TimedOut, 0)
		k.end(c, &none, err)
	}
	k.replaceIfSilent()
}

func (k *Link[Req, Rep]) timeoutError() error {
	u, what := k.upstream, "no reply within "
	if !k.opened {
		what = "not connected within "
	}
	return u.failure(what+cmp.Or(u.pool.TimeoutText, u.pool.Timeout.String()), context.DeadlineExceeded, nil)
}

func (k *Link[Req, Rep]) replaceIfSilent() {
	if k.silentAt() <= k.upstream.loop.Now {
		k.replace()
	}
}

// replace fails no call: those that have time left may still get their replies.
func (k *Link[Req, Rep]) replace() {
	if !k.retired {
		k.upstream.lost = true
		k.retire()
	}
}
