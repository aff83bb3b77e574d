package pool

import (
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/calls"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	// maxUpstreams bounds the addresses that one loop has in use.
	maxUpstreams = 1 << 16
	// retryPause keeps a done that calls again whenever it is refused from spinning its loop.
	retryPause = time.Millisecond
	// lastRounds is how often such a done is still run once its loop has stopped.
	lastRounds = 100
)

// A local is a pool's part on one loop.
type local[Req, Rep any] struct {
	pool  *pool[Req, Rep]
	loop  *executor.Loop
	place *conn.Place

	upstreams map[string]*upstream[Req, Rep]
	recent    [4]*upstream[Req, Rep] // which are found without hashing
	replaced  uint8                  // counts the changes to recent
	waiting   int                    // calls, on all the links
	peeked    [1]byte                // here, since it would escape from the stack

	refusals []refusal[Rep]
	refuser  executor.Timer
	refusing bool // their dones are running

	_ [64]byte // keeps another loop's local off these cache lines
}

// A refusal is a call that was not sent, and whose done must wait until Call has returned.
type refusal[Rep any] struct {
	addr string
	done func(Rep, error)
	err  error
}

func newLocal[Req, Rep any](p *pool[Req, Rep], place *conn.Place) *local[Req, Rep] {
	o := &local[Req, Rep]{pool: p, loop: place.Loop, place: place, upstreams: map[string]*upstream[Req, Rep]{}}
	o.refuser.Fire = o.deliverRefusals
	o.place.Worker.OnPhase = append(o.place.Worker.OnPhase, o.shutdown)
	o.place.Worker.AtExit = append(o.place.Worker.AtExit, o.exit)
	return o
}

func (o *local[Req, Rep]) call(addr string, req *Req, done func(Rep, error)) {
	if o.place.Worker.Phase >= executor.DrainDialed {
		o.refuse(addr, done, o.pool.shuttingDown(addr))
		return
	}
	u := o.find(addr)
	if u == nil && hasLogin(addr) {
		const what = "an address cannot have a user or a password: give host:port, and log in from a stage's OnOpen"
		o.refuse(withoutLogin(addr), done, o.pool.failure(addr, what, nil, nil))
		return
	}
	if u == nil {
		o.refuse(addr, done, o.pool.failure(addr, "the loop has too many addresses in use", loop.ErrFull, nil))
		return
	}
	if err := u.call(req, done); err != nil {
		o.refuse(u.addr, done, err)
	}
}

// find returns the upstream at addr, or nil if there is no room for a new one or
// its dials would log a password.
func (o *local[Req, Rep]) find(addr string) *upstream[Req, Rep] {
	for _, u := range &o.recent {
		if u != nil && u.addr == addr {
			return u
		}
	}
	u := o.upstreams[addr]
	if u == nil {
		if len(o.upstreams) >= maxUpstreams || hasLogin(addr) {
			return nil
		}
		u = newUpstream(o, strings.Clone(addr))
		o.upstreams[u.addr] = u
	}
	o.recent[int(o.replaced)%len(o.recent)] = u
	o.replaced++
	return u
}

func (o *local[Req, Rep]) forget(u *upstream[Req, Rep]) {
	delete(o.upstreams, u.addr)
	for i := range o.recent {
		if o.recent[i] == u {
			o.recent[i] = nil
		}
	}
}

// started is false in a constructor of state.
func (o *local[Req, Rep]) started() bool { return o.place.Worker.Started }

// refuse ends a call that was not sent.
func (o *local[Req, Rep]) refuse(addr string, done func(Rep, error), err error) {
	if o.loop.State() == executor.Terminated { // so there is no loop left to run it
		var none Rep
		go done(none, err)
		return
	}
	o.refusals = append(o.refusals, refusal[Rep]{addr, done, err})
	switch {
	case len(o.refusals) > 1:
	case !o.started():
		o.place.Worker.Tell(o.deliverRefusals)
	case o.refusing:
		o.loop.Timers.Arm(&o.refuser, o.loop.Now+retryPause)
	default:
		o.loop.Timers.Arm(&o.refuser, o.loop.Now)
	}
}

func (o *local[Req, Rep]) deliverRefusals() {
	var none Rep
	batch := o.refusals
	o.refusals, o.refusing = nil, true
	for _, r := range batch {
		result := calls.Failed
		if e, ok := errors.AsType[*callError](r.err); ok && e.Is(loop.ErrFull) {
			result = calls.Refused
		}
		o.count(result, 0)
		o.run(r.addr, r.done, &none, r.err)
	}
	o.refusing = false
}

// exit delivers the refusals whose timer will not fire any more, and takes the pool's timers
// off a loop that may run on.
func (o *local[Req, Rep]) exit() {
	for i := 0; i < lastRounds && len(o.refusals) > 0; i++ {
		o.deliverRefusals()
	}
	o.refusals = nil
	o.loop.Timers.Disarm(&o.refuser)
	for _, u := range o.upstreams {
		o.loop.Timers.Disarm(&u.expiry)
	}
}

// run calls a done, whose panic is no fault of the connection's.
func (o *local[Req, Rep]) run(addr string, done func(Rep, error), reply *Rep, err error) {
	var panicked error
	defer func() {
		if panicked != nil {
			o.report("a call's done panicked", addr, panicked)
		}
	}()
	defer executor.Catch(&panicked)
	o.place.Enter()
	done(*reply, err)
}

func (o *local[Req, Rep]) report(msg, addr string, err error) {
	o.place.Worker.Report(msg, err, o.place.Site.Label, slog.String("address", addr))
}

// meter is nil without admin.
func (o *local[Req, Rep]) meter() calls.Meter {
	m, _ := o.place.Meter.(calls.Meter)
	return m
}

func (o *local[Req, Rep]) count(r calls.Result, took time.Duration) {
	if m := o.meter(); m != nil {
		m.CallEnded(r, took)
	}
}

func (o *local[Req, Rep]) addWaiting(n int) {
	o.waiting += n
	if m := o.meter(); m != nil {
		m.SetWaiting(o.waiting)
	}
}

// shutdown has each link close once its calls have ended. OnShutdown would not reach a
// connection that is still being made.
func (o *local[Req, Rep]) shutdown(p executor.Phase) {
	if p < executor.DrainDialed {
		return
	}
	for _, u := range o.upstreams {
		for len(u.active) > 0 {
			k := u.active[0]
			k.begin() // which fails at once if it was still waiting for its turn
			k.retire()
		}
	}
}
