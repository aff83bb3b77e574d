// Package reply sees that each request which takes a loop.Reply, or goes to a blocking route,
// gets one answer, in its turn and in its time. It is for generated code.
//
// It knows no protocol, and leaves contexts, the blocking pool and closing to package conn.
//
// Each request has a slot, in the order of arrival, into which an early answer is
// encoded. One atomic word in the slot decides between an answer, a timeout and a
// close, from whichever goroutine. Slots are used again, and a serial tells a stale
// Reply from the current one.
package reply

import (
	"math"
	"time"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/buffer"
	"github.com/loopgen/loopgen/runtime/internal/conn"
)

// Config is a spec's replies.
type Config struct {
	InFlight int
	Blocking int  // how many of those may be work for the pool; 0 for all
	Ordered  bool // answers leave in the order of their requests, though those overlap
	Timeout  time.Duration
	// HoldsMessages keeps an early answer as a copy and not as bytes, for encoders that
	// must see messages in the order in which they are sent.
	HoldsMessages bool
	// Weighs counts a blocking route's message by its memory, which is all its own, and
	// may be many times what arrived.
	Weighs bool
	// ShedsLoad fails a blocking route when the pool is full, rather than hold its connection.
	ShedsLoad bool
}

// Requests are those of one connection, or of one UDP socket.
type Requests struct {
	// Size is that of the message in hand, as it arrived.
	Size int

	scope       *conn.Scope
	config      *Config
	first, last *slot // in the order of arrival, until they have been sent
	inHand      *slot // whose method or OnError is running
	addressee   *slot // of the handle that is writing
	count       int32 // of the places in InFlight that are taken
	ownSerials  bool  // the codec gives none
	spare       run
	timer       *conn.Timer
	expired     *expired
	overlap     *overlap // nil with one in flight
}

// overlap is what only requests that overlap need.
type overlap struct {
	crowded *slot            // has taken the pool past its capacity
	working int              // the blocking routes that have yet to return
	writing bool             // an encoder is running, and its place is settled
	arrived uint64           // counts the slots
	index   map[uint32]*slot // by serial; nil until a search has been long
	slots   int              // the memory of those that the budget knows of
	aside   buffer.Output    // stands in for the connection's while an early answer is encoded
	input   []byte
	ending  *ending
}

// Bind comes before the connection opens.
func (q *Requests) Bind(s *gen.Scope, config *Config) {
	q.scope, q.config = s, config
	if config.InFlight > 1 {
		q.overlap = &overlap{aside: buffer.Output{Room: math.MaxInt}}
	}
}

// add gives a request that has begun its place.
func (q *Requests) add(s *slot) {
	s.Answers, s.counted = true, true
	s.unanswered.Store(s.Tag.Serial())
	q.count++
	q.link(s)
}

func (q *Requests) link(s *slot) {
	s.requests, s.prev = q, q.last
	if o := q.overlap; o != nil {
		o.arrived++
		s.position = o.arrived
		if o.index != nil {
			o.index[s.Tag.Serial()] = s
		}
	}
	if q.last == nil {
		q.first = s
	} else {
		q.last.next = s
	}
	q.last = s
}

func (q *Requests) unlink(s *slot) {
	if s.prev == nil {
		q.first = s.next
	} else {
		s.prev.next = s.next
	}
	if s.next == nil {
		q.last = s.prev
	} else {
		s.next.prev = s.prev
	}
	if o := q.overlap; o != nil && o.index != nil {
		delete(o.index, s.Tag.Serial())
		if q.first == nil {
			o.index = nil
		}
	}
	s.prev, s.next, s.gone = nil, nil, true
	q.release(s)
}

// longSearch is the number of slots from which a search is worth an index.
const longSearch = 32

// find returns the slot of the request that a handle came with, if that has yet to be sent.
func (q *Requests) find(tag conn.Tag) *slot {
	serial := tag.Serial()
	if serial == 0 || q.first == nil {
		return nil
	}
	if q.count < longSearch {
		s := q.first
		for s != nil && s.Tag.Serial() != serial {
			s = s.next
		}
		return s
	}
	if q.overlap.index == nil {
		q.overlap.index = map[uint32]*slot{}
		for s := q.first; s != nil; s = s.next {
			q.overlap.index[s.Tag.Serial()] = s
		}
	}
	return q.overlap.index[serial]
}

// release frees the place of a request that has been sent, and whose work has returned.
func (q *Requests) release(s *slot) {
	if !s.gone || s.working {
		return
	}
	if s.counted {
		q.count--
	}
	if s.reusable && s != q.inHand {
		q.recycle(s)
	}
}

// tagFor returns the tag of a request that has come with a handle's. A codec may have
// given it a serial already.
func (q *Requests) tagFor(tag conn.Tag) conn.Tag {
	if tag.Serial() != 0 {
		return tag
	}
	q.ownSerials = true
	return conn.NewTag(tag.Sender, q.scope.Transport().Worker.NextSerial())
}

// finish follows a request's answer, or its end without one.
func (q *Requests) finish(s *slot) {
	s.End()
	s.done = true
	if q.config.Ordered {
		q.advance()
	} else {
		q.unlink(s)
		q.endIfDue()
	}
	q.update()
}

// update brings the hold and the timer up to date.
func (q *Requests) update() {
	full := int(q.count) >= q.config.InFlight
	if o := q.overlap; o != nil {
		full = q.waitsForPlace(full) || o.crowded != nil || o.ending != nil || q.backedUp()
		if size := int(q.count) / slotsCounted * slotsCounted * slotSize; size != o.slots {
			q.keep(size - o.slots)
			o.slots = size
		}
	}
	if full {
		q.scope.Hold(conn.HoldRequests)
	} else {
		q.scope.Release(conn.HoldRequests)
	}
	if q.first == nil && q.spare.first != nil {
		q.returnRun()
	}
	if q.config.Timeout != 0 {
		q.watchTime()
	}
}

// keep counts n bytes more, or fewer, against the server's budget. The next Settle publishes it.
func (q *Requests) keep(n int) {
	w := q.scope.Work()
	w.Backlog += n
	w.Largest = min(max(w.Largest, n), w.Backlog)
}
