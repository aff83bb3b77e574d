package nethttp

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/background"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/kept"
	"github.com/loopgen/loopgen/runtime/loop"
)

var (
	errReturned = errors.New("nethttp: the handler has returned")
	errExited   = errors.New("the handler ended its goroutine")
)

// A call is where a handler's goroutine meets the loop. The handler leaves
// what it wants under the lock and wakes the loop, whose step does it.
type call struct {
	task       background.Task
	bridge     *Bridge
	served     served
	vacated    atomic.Bool         // its place in the bridge
	files      exchange.FileSender // nil if files have to be copied
	timed      *timed              // nil without a timeout
	wrapped    bool                // in middleware
	resultSize atomic.Int32        // see maxWhole

	// The loop's own.
	conn      loop.Conn[http1.Response]
	exchange  *exchange.Exchange
	request   exchange.Request // only while its body is pending: any other is borrowed
	expects   bool             // the client asked for a 100 Continue
	invited   bool             // to send its body, so it must get no other
	concluded bool
	cloned    int  // the size of the handler's copy of the request
	counted   int  // against the server's budget
	holding   bool // the next request, until the route has returned
	writing   bool // the handler's own output, which is not diverted
	diversion *diversion
	postponed []func()

	mu       sync.Mutex
	changed  sync.Cond
	ended    error // why nothing more can be read or written
	in       inbox
	offered  *offer   // borrows the handler's memory, so the handler waits
	encoding bool     // the loop is reading it
	coded    bool     // the response is compressed, so its files have to be copied
	deadline deadline // of writes
	timedOut bool
	outcome  *outcome
	tunnel   *tunnel // that has taken the connection; only the loop sets it
	inRoute  bool    // code is running that may use the last handler's fields
	asked    *diversion
}

// An offer is a part of the response, whose body may be in a file.
type offer struct {
	http1.Response
	file   *filePart
	hijack *hijack // comes after the part, if that has a status
}

// An outcome is what a handler leaves for the loop.
type outcome struct {
	parts     []http1.Response
	failure   error // for the OnErrors
	cut       error // closes the connection in place of the response's end
	delimited bool  // a client can tell that from the end
	mistake   error // for the log
	deserted  bool  // the context had ended by then
}

// run is the handler's goroutine.
func (x *call) run(handler http.Handler, from origin) {
	w := newWriter(x, from.request)
	var r *http.Request
	returned := false
	defer func() {
		switch v := recover(); {
		case v == http.ErrAbortHandler: //nolint:errorlint // as net/http compares it
			w.cut = http.ErrAbortHandler
		case v != nil:
			w.failure = &loop.PanicError{Value: v, Stack: debug.Stack()}
		case !returned:
			w.failure = &loop.PanicError{Value: errExited, Stack: debug.Stack()}
		}
		w.deserted = from.ctx.Err() != nil
		x.cancel()
		if r != nil && r.MultipartForm != nil {
			_ = r.MultipartForm.RemoveAll() // the handler may have moved the files
		}
		x.leave(&w.outcome)
	}()
	if r, w.failure = x.newRequest(from); w.failure == nil {
		w.ctx = r.Context()
		if from.maxBody > 0 && r.ContentLength != 0 {
			r.Body = http.MaxBytesReader(w, r.Body, int64(from.maxBody))
		}
		handler.ServeHTTP(w, r)
		w.finish()
	}
	returned = true
}

func (x *call) vacate() {
	if !x.vacated.Swap(true) {
		x.bridge.running.Add(-1)
	}
}

// leave also frees any goroutine that the handler has left reading or writing.
func (x *call) leave(o *outcome) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.outcome, x.in.closed, x.inRoute = o, true, x.inRoute && x.wrapped
	if x.tunnel != nil {
		x.tunnel.cancel()
	}
	x.timedOut = x.timedOut || x.deadline.passed()
	x.deadline.set(time.Time{}, &x.changed)
	x.in.deadline.set(time.Time{}, &x.changed)
	x.changed.Broadcast()
}

// send waits until the loop has encoded part, which it does only while the client
// is keeping up.
func (x *call) send(part *offer) (err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err = x.writeError(); err == nil {
		x.offered = part
		x.task.Wake()
		for x.offered != nil && (x.encoding || x.writeError() == nil) {
			x.changed.Wait()
		}
		if x.offered != nil || x.ended != nil {
			x.offered, err = nil, x.writeError()
		}
	}
	return err
}

// writeError makes a missed deadline final, since the response then has a gap.
func (x *call) writeError() error {
	if !x.timedOut && x.deadline.passed() {
		x.timedOut = true
		x.task.Wake()
	}
	switch {
	case x.timedOut:
		return os.ErrDeadlineExceeded
	case x.ended == nil && x.outcome != nil:
		return errReturned
	}
	return x.ended
}

// step does on the loop whatever the handler is waiting for.
func (x *call) step(closed error) error {
	if closed != nil {
		x.End(closed)
	}
	x.mu.Lock()
	x.deliver()
	asked := x.asked
	if x.holding && !x.inRoute {
		x.holding = false
		gen.ScopeOf(x.conn).Release(conn.HoldRequests)
	}
	open, pull, timedOut, part, o := x.ended == nil, x.in.wanted, x.timedOut, x.offered, x.outcome
	write := open && part != nil && o == nil && !timedOut && (part.hijack != nil || x.conn.Writable())
	x.in.wanted, x.encoding = false, write
	x.recount()
	x.mu.Unlock()

	if open && timedOut {
		open = false
		x.conn.Abort(os.ErrDeadlineExceeded)
	}
	if open && part != nil && !write && gen.ScopeOf(x.conn).Transport().Flow == conn.Broken { // and open only for its input
		open = false
		x.conn.Abort(gen.ScopeOf(x.conn).Cause())
	}
	if open && pull && o == nil {
		x.invited = true
		x.request.Pull()
	}
	switch {
	case write:
		if asked != nil {
			x.task.Wake()
		}
		return x.take(part)
	case o != nil && !x.concluded:
		x.concluded = true
		defer x.endAsAsked()
		return x.conclude(o, open)
	case open && o == nil && asked != nil && x.diversion == nil:
		return x.beginDiversion(asked)
	}
	return nil
}

func (x *call) take(part *offer) error {
	defer func() { // a stage's OnWrite may panic
		x.mu.Lock()
		defer x.mu.Unlock()
		x.offered, x.encoding = nil, false
		x.coded = x.files != nil && x.files.Coding()
		x.changed.Broadcast()
	}()
	switch {
	case part.hijack != nil:
		return x.handOver(part)
	case part.file == nil:
		return x.write(&part.Response)
	}
	part.file.queued = true
	err := x.files.SendFile(part.file, part.file.size)
	if err != nil {
		x.End(err)
	}
	return err
}

// recount tells the server's budget what the call holds, which is nothing once the
// handler has returned. It reads what the lock guards.
func (x *call) recount() {
	size := x.cloned + x.in.memory()
	switch {
	case x.outcome != nil:
		size = 0
	case x.offered != nil && !x.encoding: // the response's buffer waits for the client
		size += bufferSize
	}
	kept.Resize(gen.ScopeOf(x.conn), x.counted, size)
	x.counted = size
}

func (x *call) write(part *http1.Response) error {
	if part.Status == http.StatusContinue && x.expects {
		if x.invited { // as when ReverseProxy passes on that of its upstream
			return nil
		}
		x.invited = true
	}
	x.writing = true
	defer func() { x.writing = false }() // a stage's OnWrite may panic
	err := x.conn.Write(*part)
	if err != nil {
		x.End(err)
	}
	return err
}

func (x *call) conclude(o *outcome, open bool) error {
	if o.mistake != nil {
		x.conn.Report("net/http route", o.mistake)
	}
	if x.tunnel != nil {
		x.tunnel.returned(cmp.Or(o.failure, o.cut))
	}
	if !open {
		if o.failure != nil { // the OnErrors would answer it, perhaps to a later request
			x.conn.Report("net/http route", o.failure)
		}
		return nil
	}
	for i := range o.parts {
		if err := x.write(&o.parts[i]); err != nil {
			return err
		}
	}
	switch {
	case o.cut == nil:
		x.task.Request.End() // or an OnError that writes nothing would leave the answer to it
		return o.failure
	case o.delimited:
		x.conn.Close(o.cut)
	default:
		x.conn.Abort(o.cut)
	}
	return nil
}

// report logs from any goroutine.
func (x *call) report(msg string, err error) {
	gen.ScopeOf(x.conn).Transport().Worker.Tell(func() { x.conn.Report(msg, err) })
}

// Writable is part of [exchange.Stream], as are Body and End.
func (x *call) Writable() { x.task.Wake() }

func (x *call) cancel() { x.task.Request.CancelContext() }

func (x *call) End(cause error) {
	if undecodable, ok := errors.AsType[*loop.DecodeError](cause); ok {
		cause = undecodable.Err
	}
	switch {
	case cause == nil:
		cause = errReturned
	case errors.Is(cause, io.EOF), errors.Is(cause, io.ErrUnexpectedEOF):
		cause = io.ErrUnexpectedEOF // readers compare with ==, and would take io.EOF for the body's end
	}
	x.cancel()
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.ended == nil {
		x.ended = cause
	}
	if x.inRoute {
		x.holding = true
		gen.ScopeOf(x.conn).Hold(conn.HoldRequests)
	}
	x.changed.Broadcast()
}
