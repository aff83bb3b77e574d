package reply

import (
	"github.com/loopgen/loopgen/runtime/internal/buffer"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/loop"
)

// keptBytes is the largest buffer that a slot keeps for its next use.
const keptBytes = 512

// early is the output of a slot that is not yet the first.
type early struct {
	bytes    []byte
	messages []func() error // with Config.HoldsMessages; each writes one
	size     int
}

// Admit implements conn.Turns.
func (q *Requests) Admit(tag conn.Tag) error {
	s := q.find(tag)
	q.addressee = s
	switch {
	case s != nil && s == q.inHand && s.failure != nil: // an OnError is writing
	case q.expired.has(tag):
		return loop.ErrAnswered
	case s != nil:
		s.begun = true
	}
	return nil
}

// Intercepts reports whether a Conn's write has to go through [Write].
func (q *Requests) Intercepts() bool { return q.first != nil && !q.overlap.writing }

// Write sends msg through w, in its turn if it answers something.
func Write[Out any](q *Requests, w conn.Writer[Out], msg Out) error {
	return writeFor(q, q.slotFor(q.addressee), w, &msg)
}

// slotFor returns the slot that a write is part of, or nil for a push. Own is that of its handle, or nil.
func (q *Requests) slotFor(own *slot) *slot {
	switch {
	case own != nil:
		return own
	case q.inHand != nil && !q.inHand.gone:
		return q.inHand
	case !q.scope.Handling:
		return nil
	case q.last.counted: // ordinary routes in a row share a slot
		s := q.newSlot()
		s.Tag, s.done, s.reusable = q.tagFor(conn.Tag{}), true, true
		q.link(s)
	}
	return q.last
}

// Early implements conn.Turns.
func (q *Requests) Early(tag conn.Tag) bool {
	if !q.config.Ordered {
		return false
	}
	s := q.find(tag)
	return s != nil && s != q.first
}

// writeFor runs the encoders for a slot, or with nil for a push.
func writeFor[Out any](q *Requests, s *slot, w conn.Writer[Out], msg *Out) error {
	if q.overlap == nil {
		return w.Write(*msg)
	}
	defer q.endWrite(q.beginWrite(s))
	switch {
	case s == nil || s == q.first || !q.config.Ordered:
		return w.Write(*msg)
	case s.size > q.scope.Transport().Site.MaxWriteBuffer:
		q.scope.Ask(conn.Abort, conn.Tag{}, loop.ErrWriteOverflow)
		return loop.ErrWriteOverflow
	case q.config.HoldsMessages:
		own := w.Clone(*msg)
		s.messages = append(s.messages, func() error { return w.Write(own) })
		q.resize(s, s.size+weigh(&own))
	default:
		if err := encodeInto(q, s, w, msg); err != nil {
			return err
		}
	}
	return q.checkBudget()
}

func encodeInto[Out any](q *Requests, s *slot, w conn.Writer[Out], msg *Out) error {
	defer q.restore(s, q.divert(s))
	return w.Write(*msg)
}

// checkBudget refuses early output as the connection does any other.
func (q *Requests) checkBudget() error {
	t := q.scope.Transport()
	if q.scope.Work().Backlog <= conn.TinyHolding || !t.OverBudget() {
		return nil
	}
	t.ReportEviction()
	q.scope.Ask(conn.Abort, conn.Tag{}, loop.ErrOverBudget)
	return loop.ErrOverBudget
}

func (q *Requests) beginWrite(s *slot) (nested bool) {
	nested, q.overlap.writing = q.overlap.writing, true
	if w := q.scope.Work(); s != nil {
		w.Answering, w.Owed = s.Tag.Serial(), s.sending || s.counted && s.done && s == q.first
	}
	return nested
}

func (q *Requests) endWrite(nested bool) {
	w := q.scope.Work()
	q.overlap.writing, w.Answering, w.Owed = nested, 0, false
}

// divert has the encoders append to the slot, and returns the connection's own output.
func (q *Requests) divert(s *slot) (own *buffer.Output) {
	t, aside := q.scope.Transport(), &q.overlap.aside
	aside.Tail = s.bytes
	if s.bytes == nil {
		aside.Tail = s.short[:0]
	}
	own, t.Out = t.Out, aside
	return own
}

func (q *Requests) restore(s *slot, own *buffer.Output) {
	aside := &q.overlap.aside
	q.scope.Transport().Out = own
	if !s.gone { // as it is if an encoder has closed the connection
		s.bytes = aside.Tail
		q.resize(s, len(s.bytes))
	}
	aside.Tail = nil
}

func (q *Requests) resize(s *slot, size int) {
	change := size - s.size
	s.size = size
	q.scope.Work().Early += change
	q.keep(change)
	if q.backedUp() {
		q.scope.Hold(conn.HoldRequests)
	}
}

func (q *Requests) backedUp() bool {
	return q.scope.Work().Early > q.scope.Transport().Site.HighWatermark
}

// advance sends all that has become due.
func (q *Requests) advance() {
	for s := q.first; s != nil; s = q.first {
		if s.size > 0 {
			q.flush(s)
		}
		q.endIfDue()
		if s != q.first || !s.done { // a close has taken it
			break
		}
		q.unlink(s)
		q.scope.SignalRoom()
	}
}

func (q *Requests) flush(s *slot) {
	size, encoded, messages := s.size, s.bytes, s.messages
	s.bytes = encoded[:0]
	if cap(encoded) > keptBytes {
		s.bytes = nil
	}
	s.messages = nil
	q.resize(s, 0)
	if q.scope.WritesShut() {
		q.scope.Transport().Lose(nil).Output += size
		return
	}
	defer q.endWrite(q.beginWrite(s))
	if len(encoded) > 0 {
		_ = q.scope.Commit(append(q.scope.Buffer(), encoded...)) // which has aborted, if need be
	}
	for _, write := range messages {
		err := executor.Try(write)
		if conn.IsFailure(err) { // those behind it would be taken for its answer
			q.scope.Report("cannot encode an answer", err)
			q.scope.Close(err)
			return
		}
	}
}
