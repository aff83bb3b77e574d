package conn

import (
	"context"
	"sync/atomic"
	"time"
)

// A Request is something that a scope has taken on, and that outlasts a callback: an Await,
// a blocking route, a Reply or a net/http handler. While it is open, a drain and a Switch
// wait for it. A close cancels it.
type Request struct {
	Caller
	Owner    Owner
	Deadline time.Duration // on the loop's clock; 0 for none
	Answers  bool          // it is to give the answer, so it is canceled if another does

	submitted bool  // to the pool
	waited    bool  // there, since no worker was free
	queued    bool  // under the pool's lock, as are prev and next
	place     int32 // in the scope's list, from 1; 0 unless it is open

	scope      *Scope
	context    atomic.Pointer[madeContext]
	values     context.Context // of the Subject; nil for none
	job        Job             // for the worker, since the loop may wrap Owner meanwhile
	prev, next *Request
}

// An Owner is what a Request is part of.
type Owner interface {
	// Canceled follows an end that the owner did not ask for. It runs no callback.
	Canceled()
}

// A Replier is the request behind a loop.Reply, which describes the methods. It may have
// been used again since, which the serial of c tells.
type Replier[Out any] interface {
	Send(c Handle[Out], msg Out) error
	Fail(c Handle[Out], err error)
	Context(c Handle[Out]) context.Context
	// Post is Send, or with an error Fail, for any goroutine.
	Post(c Handle[Out], msg Out, err error) error
}

// A Reply is what loop.Reply holds.
type Reply[Out any] struct {
	Conn   Handle[Out]
	To     Replier[Out]
	Serial uint32 // for ==, which skips that of Conn
}

// Begin opens r, as the running handler's.
func (s *Scope) Begin(r *Request, owner Owner, tag Tag) {
	w := s.Work()
	w.Open = append(w.Open, r)
	r.Caller, r.Owner, r.place = s.Caller(tag), owner, int32(len(w.Open))
	s.Inherit(r, tag)
	if r.Departed() {
		r.CancelContext()
	}
}

// Open reports whether r has begun and not ended.
func (r *Request) Open() bool { return r.place > 0 }

// End ends r's context, and drops its work if that has had to queue.
func (r *Request) End() {
	if !r.Open() {
		return
	}
	w := r.scope.work
	last := len(w.Open) - 1
	w.Open[r.place-1] = w.Open[last]
	w.Open[last].place = r.place
	w.Open[last], w.Open, r.place = nil, w.Open[:last], 0
	r.stop()
	r.scope.Wake()
}

// Cancel ends r over its owner's head.
func (r *Request) Cancel() {
	r.End()
	r.Owner.Canceled()
}

func (r *Request) stop() {
	r.CancelContext()
	if r.waited {
		r.scope.transport.Site.Pool.withdraw(r)
	}
}

// Departed reports whether r is for a message whose client has left.
func (r *Request) Departed() bool {
	return r.scope.Departed() && (r.handling || r.Tag.Serial() != 0) && !r.scope.Stale(r.Tag)
}

// Departed reports whether the peer has sent a FIN, and the protocol takes that for leaving.
func (s *Scope) Departed() bool { return s.CancelOnEOF && s.transport.hungUp }

// noteHangup leaves the requests open, since a peer that has closed only its side still reads.
func (t *Transport) noteHangup() {
	first := !t.hungUp
	t.hungUp = true
	if first && t.scope.Owes() {
		for _, r := range t.scope.work.Open {
			if r.Departed() {
				r.stop()
			}
		}
	}
}

// Owes reports whether a request is open.
func (s *Scope) Owes() bool { return s.work != nil && len(s.work.Open) > 0 }

// Working reports whether code off the loop may be using the handlers. OnClose waits for that.
func (s *Scope) Working() bool { return s.work != nil && s.work.Running > 0 }

// Busy reports whether the scope Owes or is Working.
func (s *Scope) Busy() bool { return s.Owes() || s.Working() }

// Unfinished reports whether a close would cut short a request, or a Ref's task.
func (s *Scope) Unfinished() bool {
	return s.Owes() || s.refs.has(refTasks) && !s.refs.has(refClosed)
}

// NextSerial returns a serial that is not 0, and not soon used again on the loop.
func (w *Worker) NextSerial() uint32 {
	w.serial = max(w.serial+1, 1)
	return w.serial
}

// SetCurrent is for a codec that answers one request at a time. It names the one in hand,
// or with 0 none, and the handles that came with any other can no longer write.
func (s *Scope) SetCurrent(serial uint32) {
	a := s.arrange()
	s.Serial, a.current = serial, serial
	if serial != 0 {
		a.latest = serial
	}
	if s.writes == writesOpen {
		s.writes = writesCurrent
	}
}

// Stale reports whether a tag is that of a request which such a codec has answered.
func (s *Scope) Stale(t Tag) bool {
	return s.writes == writesCurrent && t.Serial() != 0 && t.Serial() != s.arranged.current
}

// Turns sees to it that each of a scope's requests has one answer, in its place.
type Turns interface {
	// Admit comes before each write on a stream whose codec does not SetCurrent.
	Admit(Tag) error
	// Failed reports whether the error of a callback was a request's, and is dealt with.
	Failed(Caller, error) bool
	// Postpone reports whether it will call end later, after the output that is due first.
	Postpone(tag Tag, cause error, end func()) bool
	// Early reports whether what is written for a tag has to wait for another's answer.
	Early(Tag) bool
}

// UseTurns comes with the first request that needs them.
func (s *Scope) UseTurns(turns Turns) {
	s.Work().turns = turns
	if s.writes == writesOpen {
		s.writes = writesInTurn
	}
}

func (s *Scope) hasTurns() bool { return s.work != nil && s.work.turns != nil }

// Answering returns the serial of the overlapping request whose answer is being written, or 0.
func (s *Scope) Answering() uint32 {
	if s.work == nil {
		return 0
	}
	return s.work.Answering
}

func (s *Scope) endInTurn(tag Tag, cause error, end func()) {
	postponed := s.hasTurns() && s.work.turns.Postpone(tag, cause, end)
	if !postponed {
		end()
	}
}
