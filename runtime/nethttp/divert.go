package nethttp

import (
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
	"github.com/loopgen/loopgen/runtime/loop"
)

// maxDiverted bounds the body that an OnError may stream to middleware, which gets it in one piece.
const maxDiverted = 16 << 20

// A diversion has the loop answer something, and brings the answer back for the middleware.
// It is the loop's from when it is asked for until it is delivered.
type diversion struct {
	step      func() error
	response  http1.Response
	answered  bool
	delivered bool // under the call's lock
}

// divert runs step as the route's callback, so that its error goes to the OnErrors, the codec
// and the log as any does. It returns what is then written, unless the request is over.
func (x *call) divert(step func() error) (_ http1.Response, diverted bool) {
	d := &diversion{step: step}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.asked = d
	x.task.Wake()
	for !d.delivered && x.ended == nil && x.outcome == nil {
		x.changed.Wait()
	}
	x.asked = nil
	if !d.delivered {
		return http1.Response{}, false
	}
	return d.response, true
}

// deliver ends a diversion that has its answer, or that nobody waits for. The callback that
// wrote the answer has returned. The caller has the lock.
func (x *call) deliver() {
	switch d := x.diversion; {
	case d == nil:
	case d.answered:
		d.delivered, x.diversion, x.asked = true, nil, nil
		x.changed.Broadcast()
	case x.outcome != nil:
		x.diversion = nil
	}
}

func (x *call) beginDiversion(d *diversion) error {
	x.diversion = d
	x.exchange.BeginDiversion()
	return d.step()
}

// Diverting is part of exchange.Diversion, as are Take and Postpone.
func (x *call) Diverting() (diverting, answered bool) {
	if x.diversion == nil || x.writing {
		return false, false
	}
	return true, x.diversion.answered
}

func (x *call) Take(part httpmsg.Response) {
	d, r := x.diversion, httpmsg.CastResponse[http1.Response](&part)
	switch {
	case d.answered:
		return
	case r.Part >= http1.More && len(d.response.Body)+len(r.Body) > maxDiverted:
		x.conn.Report("aborting a response that is too long for middleware", loop.ErrWriteOverflow)
		x.conn.Abort(loop.ErrWriteOverflow)
		return
	case r.Part >= http1.More:
		d.response.Body = append(d.response.Body, r.Body...)
	case r.Status != 0 && r.Status < 200:
		return
	default:
		d.response = r.Clone()
	}
	if r.Part == http1.Whole || r.Part == http1.Last {
		d.answered = true
		x.task.Wake()
	}
}

func (x *call) Postpone(end func()) { x.postponed = append(x.postponed, end) }

// endAsAsked carries out the closes that were waiting for the response.
func (x *call) endAsAsked() {
	for _, end := range x.postponed {
		if !gen.ScopeOf(x.conn).Closing() {
			end()
		}
	}
}
