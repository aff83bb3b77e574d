package conn

import (
	"github.com/loopgen/loopgen/runtime/internal/buffer"
)

type pressure uint8

const (
	writable   pressure = iota
	unwritable          // above the high watermark, and not yet below the low
	refilled            // and OnWritable has made it so
)

// Buffer returns the tail of the output, for an encoder to append to.
func (s *Scope) Buffer() []byte {
	if s.transport.Out == nil {
		s.transport.BeginOutput()
	}
	return s.transport.Out.Tail
}

// Commit queues b, which is Buffer with one more message.
func (s *Scope) Commit(b []byte) error {
	if len(b) > s.transport.Out.Room {
		return s.queue(b)
	}
	s.transport.Out.Tail = b
	return nil
}

//go:noinline
func (s *Scope) queue(b []byte) error { return s.transport.channel.Queue(b) }

// BeginOutput makes sure of an Out, and so of a flush.
func (t *Transport) BeginOutput() {
	if t.Out != nil {
		return
	}
	t.Loop.RefuseStranger()
	t.Out = t.Worker.Buffers.NewOutput()
	t.Out.Room = min(t.Site.HighWatermark, buffer.SegmentSize)
	if t.Datagrams() {
		t.Out.Room = -1
	}
	t.Wake()
}

// Recipient returns whom the datagram that is being written is for.
func (t *Transport) Recipient() Sender { return t.extras.recipient }

// Unsent returns the bytes of output that the kernel has yet to take.
func (t *Transport) Unsent() int {
	if l := t.Layer(); l != nil {
		return t.Out.Len() + l.Unsent()
	}
	return t.Out.Len()
}

// written is Unsent with the output that waits for its turn.
func (s *Scope) written() int {
	if s.work == nil {
		return s.transport.Unsent()
	}
	return s.transport.Unsent() + s.work.Early
}

// Unwritable reports whether the output has passed the high watermark, and is not yet below the low.
func (t *Transport) Unwritable() bool { return t.pressure != writable }

// Writable reports whether the peer is keeping up.
func (s *Scope) Writable() bool {
	return s != nil && !s.WritesShut() && !s.transport.Unwritable() && s.transport.Flow != Broken
}

// Queue implements Channel.
func (t *Transport) Queue(tail []byte) error {
	t.Out.Commit(tail)
	return t.LimitOutput()
}

// LimitOutput applies the limits to output that has grown. One message that could
// overflow a writable connection does not count, since no peer could avoid that.
func (t *Transport) LimitOutput() (err error) {
	unsent := t.Unsent()
	t.Out.Room = min(t.Site.HighWatermark-unsent+len(t.Out.Tail), buffer.SegmentSize)
	if t.Flow == Blocked { // no Settle is coming to count a tail that has grown
		t.Out.Room = min(t.Out.Room, cap(t.Out.Tail))
	}
	t.ApplyPressure()
	if size, left := t.Out.Largest(); size > t.Site.MaxWriteBuffer-t.Site.HighWatermark {
		unsent -= min(size, left+unsent-t.Out.Len()) // with what a layer has taken of it
	}
	if w := t.scope.work; w != nil && w.Owed && t.scope.HeldBy(HoldPressure) {
		t.extra().owed = unsent
	}
	if t.extras != nil {
		t.extras.owed = min(t.extras.owed, unsent)
		unsent -= t.extras.owed
	}
	switch {
	case unsent > t.Site.MaxWriteBuffer:
		err = ErrWriteOverflow
	case t.OverBudget():
		err = ErrOverBudget
		t.ReportEviction()
	default:
		return nil
	}
	t.channel.Abort(err)
	t.Out.Clear() // now, since the others may write as much before the turn ends
	t.recount()
	return err
}

// ApplyPressure follows output that has grown.
func (t *Transport) ApplyPressure() {
	if t.Unsent() <= t.Site.HighWatermark {
		return
	}
	if t.pressure == writable {
		t.pressure = unwritable
		t.NoteMoved() // the peer has had nothing to take until now
	}
	if w := t.scope.work; t.Site.PauseOnUnwritable && (w == nil || !w.Duplex) {
		t.scope.Hold(HoldPressure)
	}
}

// Relieve ends the pressure if the output is below the low watermark, and reports whether it did.
func (t *Transport) Relieve() bool {
	if n := t.Unsent(); n > 0 && n >= t.Site.LowWatermark {
		return false
	}
	if b := t.scope.backlog(); b != nil {
		b.Resume()
		return false
	}
	t.pressure = writable
	t.scope.Release(HoldPressure)
	t.scope.SignalRoom()
	return true
}

// Room returns nil unless a write for a tag had better wait, and then a channel that is
// closed when it is worth asking again.
func (s *Scope) Room(tag Tag) <-chan struct{} {
	w := s.Work()
	if s.WritesShut() || !s.transport.Unwritable() && (!s.hasTurns() || !w.turns.Early(tag)) {
		return nil
	}
	if w.room == nil {
		w.room = make(chan struct{})
	}
	return w.room
}

// SignalRoom wakes those who wait for Room.
func (s *Scope) SignalRoom() {
	if s.work != nil && s.work.room != nil {
		close(s.work.room)
		s.work.room = nil
	}
}

// NoteSent records n bytes that the kernel has taken.
func (t *Transport) NoteSent(n int) {
	t.BytesOut += n
	t.scope.NoteTraffic(EventWriteIdle)
	t.NoteMoved()
}

// EndFlush gives back an output that is empty, and leaves any other to the poller.
func (t *Transport) EndFlush() {
	if t.Out.Len() == 0 && (t.extras == nil || t.Unsent() == 0) {
		t.freeOutput()
	} else {
		t.Flow = Blocked
	}
}

func (t *Transport) freeOutput() {
	t.Worker.Buffers.FreeOutput(t.Out)
	t.Out = nil
}

// Undelivered returns the output that has yet to reach the peer, with that which the kernel has taken.
func (t *Transport) Undelivered() int {
	if t.fd < 0 {
		return t.Unsent()
	}
	return t.Unsent() + t.Loop.Kernel.Unsent(t.FD())
}
