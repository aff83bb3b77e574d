package pool

import (
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/sys/peek"
	"github.com/loopgen/loopgen/runtime/loop"
)

// usable reports whether a request that is written now could be answered.
func (k *Link[Req, Rep]) usable() bool {
	t := k.transport
	if scope := t.Scope(); scope.WritesShut() || scope.Draining() || t.Flow == conn.Broken {
		return false
	}
	return k.load() > 0 || !k.opened || k.upstream.datagrams || !k.hungUp()
}

// hungUp reports whether the upstream has closed an idle stream, and the loop has yet to
// hear of that. A request could not be sent again, so this is worth a system call.
func (k *Link[Req, Rep]) hungUp() bool {
	t := k.transport
	n, errno := peek.Of(t.Loop.Kernel).Peek(t.FD(), k.upstream.peeked[:])
	if errno != 0 {
		return !conn.WouldBlock(errno)
	}
	return n == 0 || t.Layer() != nil // under TLS, a close begins with a record
}

// send writes a request. If it returns an error, nothing was written and no other call is harmed.
func (k *Link[Req, Rep]) send(req *Req, done func(Rep, error)) error {
	u, now := k.upstream, k.upstream.loop.Now
	if err := k.checkRoom(); err != nil {
		return err
	}
	var id uint64
	if u.pool.byID() {
		id = k.ids.next()
		if id == 0 {
			return u.failure("every id is in use", loop.ErrFull, nil)
		}
	}

	before := k.transport.Out.Len()
	if err := k.write(req, id); err != nil {
		if executor.AsPanic(err) != nil {
			u.report("encoding a request panicked", u.addr, err)
		}
		return u.failure("cannot send the request", nil, err)
	}
	after := k.transport.Out.Len()
	if after == before {
		return u.failure("a handler dropped the request", nil, nil)
	}
	if before != k.queued {
		k.fresh = 0
	}
	k.queued, k.fresh = after, k.fresh+1

	if k.load() == 0 {
		k.heard = now
	}
	c := k.waiting.push(done, now)
	if id != 0 {
		c.id = id
		k.ids.add(c)
	}
	k.used = now
	u.pending++
	u.addWaiting(1)
	if k.timer.When > now+u.pool.Timeout {
		k.arm()
	}
	return nil
}

func (k *Link[Req, Rep]) write(req *Req, id uint64) (err error) {
	defer executor.Catch(&err)
	if id != 0 {
		return k.conn.Write(k.upstream.pool.SetID(*req, k.shuffle.apply(id)))
	}
	return k.conn.Write(*req)
}

// checkRoom refuses a call for what is queued before it. The size of its own request is
// not known yet, and the largest one does not count, so that any request can be sent.
func (k *Link[Req, Rep]) checkRoom() error {
	u, t := k.upstream, k.transport
	if !k.opened && k.owed >= u.pool.maxOwed {
		return u.failure("too many calls have timed out while it connects", loop.ErrFull, nil)
	}
	if t.Out == nil {
		return nil
	}
	_, largest := t.Out.Largest()
	backlog, budget := t.Out.Len()-largest, &t.Site.Budget
	switch {
	case backlog >= u.pool.maxUnsent:
		return u.failure("the requests that wait to be sent have reached max_write_buffer", loop.ErrFull, nil)
	case backlog > conn.SmallHolding/2 && budget.Used() > budget.Limit/2: // ahead of the budget, which would stop reading or abort
		return u.failure("the requests that wait to be sent have no more room in max_buffered", loop.ErrFull, nil)
	}
	return nil
}

// greetFirst moves the requests that were queued during the dial behind what the other
// handlers have written in OnOpen, such as a password.
func (k *Link[Req, Rep]) greetFirst() error {
	out, scope := k.transport.Out, k.transport.Scope()
	if k.queued == 0 || out.Len() <= k.queued {
		return nil
	}
	requests := make([]byte, 0, k.queued)
	for len(requests) < k.queued {
		front := out.Front()
		n := min(len(front), k.queued-len(requests))
		requests = append(requests, front[:n]...)
		out.Advance(n)
	}
	k.queued += out.Len()
	return scope.Commit(append(scope.Buffer(), requests...))
}
