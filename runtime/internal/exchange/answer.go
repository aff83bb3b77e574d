package exchange

import (
	"slices"

	"github.com/loopgen/loopgen/runtime/internal/conn"
)

// Scope returns the runtime's side of the connection. It is nil in a codec that a test has made.
func (x *Exchange) Scope() *conn.Scope { return x.scope }

// makeCurrent has the handles that come with the new request write only for it.
func (x *Exchange) makeCurrent() {
	if x.scope != nil {
		x.scope.SetCurrent(x.scope.Transport().Worker.NextSerial())
	}
}

// Finished follows the last byte of a response. It ends a Reply, and from then on the request's
// handles write nothing.
func (x *Exchange) Finished() {
	if x.scope.Owes() {
		x.cancel(func(r *conn.Request) bool { return r.Answers })
	}
	x.scope.SetCurrent(0)
}

// Late reports whether the running callback is of a request that has had its response.
func (x *Exchange) Late() bool { return x.scope != nil && x.scope.Stale(x.scope.Tag()) }

// endRoute follows the start of a response. That is no blocking route's, though it may be a Reply's.
func (x *Exchange) endRoute() {
	if x.scope.HasRef(conn.RefNew) {
		x.scope.ForgetNewRef()
	}
	if x.scope.Owes() {
		x.cancel(isBlockingRoute)
	}
}

func isBlockingRoute(r *conn.Request) bool {
	_, blocks := r.Owner.(conn.Job)
	return r.Answers && blocks
}

func (x *Exchange) cancel(matches func(*conn.Request) bool) {
	open := x.scope.Work().Open
	if i := slices.IndexFunc(open, matches); i >= 0 {
		open[i].Cancel()
	}
}

// unattended reports whether the connection is open, and has no open request and no
// new Ref from which a response could come.
func (x *Exchange) unattended() bool {
	s := x.scope
	return !s.Closing() && !s.Owes() && !s.HeldBy(conn.HoldSwitch) && !s.HasRef(conn.RefNew)
}
