package pool

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"syscall"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/wire"
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/calls"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
	"github.com/loopgen/loopgen/runtime/internal/verdict"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Link is the last handler of a pool's connection. It takes calls until it is retired,
// and closes once it is retired and they have ended.
type Link[Req, Rep any] struct {
	upstream  *upstream[Req, Rep]
	conn      loop.Conn[Req]
	transport *conn.Transport
	dial      func() // nil once it has begun

	waiting queue[Rep]
	owed    int          // replies to calls that have timed out; with match: order, they come first
	ids     idTable[Rep] // with match: ID
	shuffle shuffle      // from those ids to the ones that are sent

	// The output was queued bytes long after the last call, and none of the last fresh calls had left.
	queued, fresh int

	timer   executor.Timer
	used    time.Duration // when a call last began or ended
	heard   time.Duration // when a reply last came, or the wait for one began
	resumed time.Duration // the earliest that any wait counts from; see deadline.go
	excused bool          // the timer has been put off for a stall

	opened   bool
	answered bool // some reply has come
	retired  bool
}

func newLink[Req, Rep any](u *upstream[Req, Rep]) (*Link[Req, Rep], error) {
	k := &Link[Req, Rep]{upstream: u, used: u.loop.Now}
	k.timer.Fire = k.timeUp
	if u.pool.byID() {
		k.ids.max = u.pool.maxID()
	}
	if u.datagrams {
		k.shuffle = newShuffle(k.ids.max)
	}
	c, err := u.pool.build(opaque.Wrap[loop.Loop](u.loop), k)
	scope := gen.ScopeOf(c)
	k.dial = u.pool.client.Prepare(u.loop, scope, u.addr, err)
	k.conn, k.transport = c, scope.Transport()
	if u.started() {
		k.arm()
	} else {
		u.place.Worker.Tell(k.start)
	}
	return k, err
}

// begin dials, the first time.
func (k *Link[Req, Rep]) begin() {
	if dial := k.dial; dial != nil {
		k.dial = nil
		dial()
	}
}

// load counts the replies that the upstream has yet to send.
func (k *Link[Req, Rep]) load() int { return k.waiting.len + k.owed }

// OnOpen follows a dial that has succeeded.
func (k *Link[Req, Rep]) OnOpen(loop.Conn[Req]) error {
	k.opened, k.heard = true, k.upstream.loop.Now
	k.arm()
	if k.upstream.datagrams {
		return nil
	}
	return k.greetFirst()
}

// OnMessage ends the call that reply answers.
func (k *Link[Req, Rep]) OnMessage(_ loop.Conn[Req], reply Rep) error {
	u := k.upstream
	c, asked := k.match(&reply)
	if !asked && !u.datagrams {
		return errUnasked
	}
	if asked {
		k.noteReply()
	}
	if c != nil {
		u.count(calls.Answered, u.loop.Now-c.since)
		k.end(c, &reply, nil)
		return nil
	}
	if asked {
		k.owed--
	}
	if m := u.meter(); m != nil {
		m.ReplyIgnored()
	}
	return nil
}

func (k *Link[Req, Rep]) noteReply() {
	k.heard, k.answered, k.upstream.failures = k.upstream.loop.Now, true, 0
}

// match returns the call that reply is for, which is nil if that has timed out.
func (k *Link[Req, Rep]) match(reply *Rep) (c *call[Rep], asked bool) {
	switch p := k.upstream.pool; {
	case p.byID():
		return k.ids.take(k.shuffle.undo(p.ID(*reply)))
	case k.owed > 0:
		return nil, true
	case k.waiting.len == 0 || k.nothingSent():
		return nil, false
	}
	return k.waiting.first, true
}

// nothingSent reports whether every waiting call was made in this turn and has yet to
// leave, so that what has arrived cannot be its reply.
func (k *Link[Req, Rep]) nothingSent() bool {
	return k.waiting.first.since == k.upstream.loop.Now && k.waiting.len <= k.fresh && k.transport.Out.Len() == k.queued
}

// end runs a call's done. That comes last, since it may call again.
func (k *Link[Req, Rep]) end(c *call[Rep], reply *Rep, err error) {
	u := k.upstream
	done := k.waiting.remove(c)
	u.pending--
	u.addWaiting(-1)
	k.used = u.loop.Now
	if k.retired {
		k.closeIfEmpty()
	}
	u.run(u.addr, done, reply, err)
}

// OnEOF closes at once, since no reply can come any more.
func (k *Link[Req, Rep]) OnEOF(loop.Conn[Req]) error {
	if k.load() > 0 {
		k.conn.Abort(errHungUp)
	} else {
		k.conn.Close(nil)
	}
	return nil
}

// OnError gives up a stream where the next reply can no longer be found or, without ids,
// told from one that was skipped. A bad datagram is only logged, but a refusal says that
// nothing listens there.
func (k *Link[Req, Rep]) OnError(_ loop.Conn[Req], err error) error {
	survives := k.upstream.pool.byID() && !conn.IsDecodeError(err)
	switch {
	case survives && errors.Is(err, verdict.ErrBadMessage):
		k.badReply(err)
		return nil
	case survives && errors.Is(err, verdict.ErrNoise):
	case !k.upstream.datagrams || errors.Is(err, syscall.ECONNREFUSED):
		k.conn.Abort(withoutHeader(err))
	}
	return err
}

// withoutHeader keeps a bad reply from passing for a bad request. A caller may return its
// call's error, and its OnError would then answer the client with the upstream's id.
func withoutHeader(err error) error {
	if cause, ok := errors.AsType[*wire.Error](err); ok && errors.Is(err, verdict.ErrBadMessage) {
		return fmt.Errorf("%w: %w", verdict.ErrBadMessage, cause)
	}
	return err
}

// badReply fails the call that a bad message answers. If that has no id to go by, its
// call is left to time out.
func (k *Link[Req, Rep]) badReply(err error) {
	u := k.upstream
	if bad, ok := errors.AsType[*wire.MessageError[Rep]](err); ok {
		if c, asked := k.match(&bad.Header); c != nil {
			k.noteReply()
			u.count(calls.Failed, 0)
			k.end(c, new(Rep), u.failure("bad reply", nil, withoutHeader(err)))
			return
		} else if asked {
			k.owed--
		}
	}
	k.transport.Scope().Report("bad reply", err)
}

// OnShutdown keeps the connection open for its calls. The loop's local retires it.
func (k *Link[Req, Rep]) OnShutdown(loop.Conn[Req]) error { return nil }

// OnClose fails the calls that are left.
func (k *Link[Req, Rep]) OnClose(_ loop.Conn[Req], cause error) {
	u := k.upstream
	defer u.closed() // after the dones, which may use u again
	u.loop.Timers.Disarm(&k.timer)
	k.begin() // so that every close is counted with a dial

	// A link that the pool has closed was retired and empty.
	if !k.retired || k.waiting.len > 0 {
		k.fail(cause)
	} else if !k.opened && errors.Is(cause, errOwing) {
		k.logUnreached(errSlowDial)
	}
}

// logUnreached tells the operator, since a caller may keep its error to itself.
func (k *Link[Req, Rep]) logUnreached(cause error) {
	if u := k.upstream; !errors.Is(cause, loop.ErrShutdown) {
		*k.transport.Lose(nil) = conn.Loss{} // the calls fail, so their requests need no report of their own
		u.place.Worker.Report("cannot connect", cause, u.pool.client.Site.Label, slog.String("address", u.addr))
	}
}

func (k *Link[Req, Rep]) fail(cause error) {
	u := k.upstream
	what := "the connection closed before the reply"
	reached := k.opened && !errors.Is(cause, syscall.ECONNREFUSED)
	if !reached {
		what = "cannot connect"
		k.logUnreached(cmp.Or(cause, errHungUp))
	}
	err := u.failure(what, loop.ErrClosed, cmp.Or(cause, errHungUp))
	if !k.retired {
		u.lost = true
	}
	if !k.answered && (!reached || k.waiting.len > 0) {
		u.backOff(reached, err)
	}
	k.retire()
	var none Rep
	for k.waiting.len > 0 {
		u.count(calls.Failed, 0)
		k.end(k.waiting.first, &none, err)
	}
}

// retire lets the link finish its calls, and then close.
func (k *Link[Req, Rep]) retire() {
	if !k.retired {
		k.retired = true
		k.upstream.withdraw(k)
		k.closeIfEmpty()
	}
}

// closeIfEmpty is for a retired link. It resets one with requests that nobody waits for,
// which also tells the upstream to drop them.
func (k *Link[Req, Rep]) closeIfEmpty() {
	switch {
	case k.waiting.len > 0:
		return
	case k.owed > 0 || k.conn.Unsent() > 0:
		k.conn.Abort(errOwing)
	default:
		k.conn.Close(nil)
	}
	k.upstream.emptied(k)
}
