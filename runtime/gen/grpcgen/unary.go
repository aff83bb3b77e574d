package grpcgen

import (
	"context"
	"sync"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// A unary is a call that runs on the blocking pool. It takes no place there until its
// request has arrived, so a slow client holds no worker.
type unary struct {
	call
	job       conn.Request
	in        *buffer // a body that was pending
	body      []byte  // that, or the request's own, which stays where it is while the job is open
	submitted bool
}

func (u *unary) start(r exchange.Request) error {
	u.job.Caller = u.scope().Caller(u.tag())
	if r.BodyPending() {
		r.Pull()
		return nil
	}
	u.body = r.Body()
	return u.submit()
}

// Body implements exchange.Stream, as do Writable and End. It stops at the first sign of a bad
// request, and leaves it to the worker to say what is wrong.
func (u *unary) Body(data []byte, last bool) (more bool, err error) {
	if u.submitted || u.over {
		return false, nil
	}
	u.in = u.in.withPart(data, announced(u.in.bytes()), u.spare())
	u.count(u.in.memory())
	size := announced(u.in.bytes())
	if !last && size <= int64(u.method.maxMessage) && (size < 0 || int64(u.in.size()) <= prefixSize+size) {
		return true, nil
	}
	u.body = u.in.bytes()
	if err := u.submit(); err != nil { // which is not the input's fault, and this is no place to run handlers from
		u.scope().After(0, u.tag(), func() error { return u.fail(err) })
	}
	return false, nil
}

func (u *unary) submit() error {
	s, caller := u.scope(), u.job.Caller
	if err := s.Reserve(&u.job, u, caller.Tag, false); err != nil {
		return err
	}
	u.job.Caller, u.submitted = caller, true
	s.Transport().Site.Pool.Submit(&u.job)
	return nil
}

func (*unary) Writable() {}

func (u *unary) End(error) {
	u.end()
	if u.job.Open() {
		u.job.End()
	} else {
		u.job.CancelContext()
	}
	if !u.submitted {
		u.release()
	}
}

func (u *unary) release() {
	u.in.free()
	u.in, u.body = nil, nil
	u.count(0)
}

// Canceled implements conn.Job, as do Run and Done.
func (u *unary) Canceled() { u.end() }

func (u *unary) Run(context.Context) error {
	u.serve(u.invoke)
	return nil
}

func (u *unary) Done(err error) {
	u.release()
	u.scope().Call(u.job.Caller, func() error {
		switch {
		case executor.AsPanic(err) != nil:
			return u.crashed(err)
		case err != nil: // it has not run
			return u.abort(asStatus(err))
		}
		return u.flush()
	})
	u.job.End()
}

func (u *unary) invoke() error {
	m, d := u.method, decoders.Get().(*decoder)
	d.call, d.unread = &u.call, u.body
	reply, err := m.unary(m.impl, u.ctx, d.decode, m.server.unary)
	d.call, d.unread = nil, nil
	decoders.Put(d)
	if err != nil {
		return err
	}
	return u.send(reply)
}

// A decoder spares each call the allocation of the function that its handler takes.
type decoder struct {
	call   *call
	unread []byte
	decode func(any) error
}

var decoders = sync.Pool{New: func() any {
	d := new(decoder)
	d.decode = func(v any) error { return d.call.receive(v, d.next) }
	return d
}}

func (d *decoder) next() (m message, err error) {
	if d.call.received && len(d.unread) > 0 { // a second one, of which the loop has not waited for the rest
		return m, nil
	}
	m, d.unread, err = cutMessage(d.unread, d.call.method.maxMessage)
	return m, err
}
