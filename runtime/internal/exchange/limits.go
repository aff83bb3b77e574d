package exchange

import (
	"context"
	"fmt"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// The defaults of the codecs' settings.
const (
	DefaultMaxHeader     = 64 << 10
	DefaultMaxBody       = 16 << 20
	DefaultHeaderTimeout = 10 * time.Second
	DefaultBodyTimeout   = 30 * time.Second
	DefaultIdleTimeout   = 2 * time.Minute
)

// These are the same in every version.
const (
	// MaxEager is the largest body that is waited for before the stages run.
	MaxEager = 64 << 10
	// BodyStride is how much of a body earns another BodyTimeout. A deadline for
	// the whole would refuse slow networks, and one for each byte would refuse nobody.
	BodyStride = 16 << 10
	// StoppingGrace lets a request that is on its way at a shutdown be answered.
	StoppingGrace = 100 * time.Millisecond
)

var errTimeout = fmt.Errorf("no answer within the route's timeout: %w", context.DeadlineExceeded)

// MaxBody returns the max_body of r's route, or else that of the codec that read it.
func (r Request) MaxBody() int {
	if limit := r.RouteMaxBody(); limit > 0 {
		return limit
	}
	return r.h.exchange.Driver.BodyLimit()
}

// RouteMaxBody returns the max_body of r's route, or 0 if that has none.
func (r Request) RouteMaxBody() int { return r.h.entry().MaxBody }

// Exceeds reports whether r announces a body over the max_body of its route.
func (r Request) Exceeds() bool {
	limit := r.RouteMaxBody()
	return limit > 0 && r.h.Length > int64(limit)
}

// WithoutBody returns r as if its body had not come with its head.
func (r Request) WithoutBody() Request { return Request{r.raw[:r.h.Fields.End:r.h.Fields.End], r.h} }

// A watch is the one timer for the timeouts of an exchange's requests. One that is
// answered in time does not touch it: it finds out when it fires whether it was early.
type watch struct {
	timer  *conn.Timer
	fires  time.Duration // on the loop's clock; 0 unless it is armed
	failed uint32        // the serial of the last request to time out
}

func (x *Exchange) startTimeout(timeout time.Duration) {
	x.SetDeadline(executor.Later(x.scope.Transport().Loop.Now, timeout))
	if x.watch == nil {
		x.scope.Enter(0) // its error is for all the handlers
		x.watch = &watch{timer: x.scope.After(timeout, conn.Tag{}, x.checkTimeout), fires: x.head.deadline}
	} else if x.watch.fires == 0 || x.head.deadline < x.watch.fires {
		x.arm()
	}
}

func (x *Exchange) arm() {
	x.watch.fires = x.head.deadline
	x.watch.timer.Reset(x.head.deadline - x.scope.Transport().Loop.Clock())
}

func (x *Exchange) checkTimeout() error {
	x.watch.fires = 0
	if x.overdue() {
		return x.timeOut()
	}
	if x.timed() {
		x.arm()
	}
	return nil
}

// timed reports whether a request is in hand, with a timeout that has yet to fail it.
func (x *Exchange) timed() bool {
	return x.watch != nil && x.head.deadline != 0 && x.watch.failed != x.head.serial && x.Driver.Progress() != Idle && !x.lagging()
}

func (x *Exchange) overdue() bool {
	return x.timed() && x.scope.Transport().Loop.Clock() >= x.head.deadline
}

// timeOut ends a stage's Await, which would otherwise pass the request on.
func (x *Exchange) timeOut() error {
	x.watch.failed = x.head.serial
	if a := x.scope.Awaited(); a != nil && a.Open() && !a.Answers {
		a.Cancel()
	}
	return errTimeout
}

// CatchUp fails the request in hand if its time is up. Work that has stopped because its
// context ended can be back on the loop before the timer fires, and must not pass for done.
// No callback may be running.
func (x *Exchange) CatchUp() {
	if x.overdue() {
		x.scope.Call(conn.Caller{}, x.timeOut)
	}
}
