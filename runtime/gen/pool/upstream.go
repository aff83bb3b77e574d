package pool

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/server"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Dials pause once too many connections in a row have ended without a reply. Meanwhile
// calls fail at once, so that a dead upstream holds up nobody.
const (
	quickDials = 3 // for an upstream that cannot be reached
	// quickConnections is for one that can, where the fault may lie with a few requests.
	quickConnections = 10
	firstPause       = 20 * time.Millisecond
	longestPause     = 500 * time.Millisecond
	// keepFailures is how long an address with no connection is remembered for them.
	keepFailures = 10 * time.Second
)

// An upstream is one address, as one loop sees it. It is forgotten soon after its last link closes.
type upstream[Req, Rep any] struct {
	*local[Req, Rep]
	addr      string
	datagrams bool

	active  []*Link[Req, Rep] // those that take calls; at most PerLoop
	ahead   *Link[Req, Rep]   // a retired link whose calls the next must not overtake
	links   int               // that have yet to close, retired or not
	pending int               // calls that wait on them
	full    error             // made at the first refusal, since they come in floods

	lost     bool          // a link has failed, and none has been dialed since
	failures int           // links in a row that ended without a reply
	cause    error         // of the last of those
	retryAt  time.Duration // when the next may be dialed
	expiry   executor.Timer
}

func newUpstream[Req, Rep any](o *local[Req, Rep], addr string) *upstream[Req, Rep] {
	network, _, _ := server.SplitAddress(addr, "tcp") // whose error the dial reports
	u := &upstream[Req, Rep]{local: o, addr: addr, datagrams: server.IsUDP(network)}
	u.expiry.Fire = func() { o.forget(u) }
	return u
}

func (u *upstream[Req, Rep]) failure(what string, kind, cause error) error {
	return u.pool.failure(u.addr, what, kind, cause)
}

// call returns an error for a call that it has not taken.
func (u *upstream[Req, Rep]) call(req *Req, done func(Rep, error)) error {
	k, err := u.pick()
	if err != nil {
		return err
	}
	err = k.send(req, done)
	if u.ahead == nil {
		k.begin() // last, so that a dial which fails at once gives the call its cause
	}
	return err
}

// pick returns the link with the fewest calls. It adds one only if all are busy.
func (u *upstream[Req, Rep]) pick() (*Link[Req, Rep], error) {
	if u.pending >= u.pool.MaxPending {
		if u.full == nil {
			u.full = u.failure(fmt.Sprintf("%d calls are waiting, which is max_pending", u.pending), loop.ErrFull, nil)
		}
		return nil, u.full
	}
	best := u.leastBusy()
	for best != nil && !best.usable() {
		u.lost = true
		best.retire()
		best = u.leastBusy()
	}
	paused := u.loop.Now < u.retryAt
	switch {
	case best != nil && (len(u.active) >= u.pool.PerLoop || best.load() == 0 || paused):
		return best, nil
	case paused:
		return nil, u.cause
	case u.datagrams && !u.pool.byID():
		u.forget(u) // which has never had a link
		return nil, u.failure("datagrams can be lost or reordered, so a UDP address needs a pool whose match names an id field", nil, nil)
	}
	return u.addLink()
}

func (u *upstream[Req, Rep]) leastBusy() (best *Link[Req, Rep]) {
	for _, k := range u.active {
		if best == nil || k.load() < best.load() {
			best = k
		}
	}
	return best
}

// addLink returns a link that has yet to begin its dial.
func (u *upstream[Req, Rep]) addLink() (*Link[Req, Rep], error) {
	u.loop.Timers.Disarm(&u.expiry)
	if m := u.meter(); m != nil && u.lost {
		m.Reconnected()
	}
	u.lost = false
	u.links++
	k, err := newLink(u)
	if err != nil {
		k.retired = true
		k.begin() // which only closes it
		return nil, u.failure("a handler's constructor failed", nil, err)
	}
	u.active = append(u.active, k)
	return k, nil
}

// withdraw gives k no more calls.
func (u *upstream[Req, Rep]) withdraw(k *Link[Req, Rep]) {
	u.active = slices.DeleteFunc(u.active, func(other *Link[Req, Rep]) bool { return other == k })
	if u.pool.keepsOrder() && u.ahead == nil && k.waiting.len > 0 {
		u.ahead = k
	}
}

// emptied follows the last call of a retired link, which the next one may have waited for.
func (u *upstream[Req, Rep]) emptied(k *Link[Req, Rep]) {
	if u.ahead != k {
		return
	}
	u.ahead = nil
	for _, next := range u.active {
		next.begin()
	}
}

// backOff follows a link that failed before any reply. Jitter keeps the loops, and the
// other servers, from all dialing at once.
func (u *upstream[Req, Rep]) backOff(reached bool, cause error) {
	u.failures++
	u.cause = cause
	excess := u.failures - quickDials
	if reached {
		excess = u.failures - quickConnections
	}
	if excess >= 0 {
		pause := min(firstPause<<min(excess, 10), longestPause)
		u.retryAt = u.loop.Now + pause - rand.N(pause/2)
	}
}

// closed comes last for each link.
func (u *upstream[Req, Rep]) closed() {
	u.links--
	switch {
	case u.links > 0:
	case u.lost:
		u.loop.Timers.Arm(&u.expiry, u.loop.Now+keepFailures)
	default:
		u.forget(u)
	}
}
