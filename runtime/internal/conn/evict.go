package conn

import (
	"cmp"
	"log/slog"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

// An evictable is a Channel that the budget may drop.
type evictable interface {
	Channel
	// Evict follows ReportEviction, and lets the handlers tell the peer if there is still a way to.
	Evict()
	embedded() *Transport
}

func (t *Transport) embedded() *Transport { return t }

// A holder is one of those, as its loop saw it when memory ran short.
type holder struct {
	transport *Transport
	size      int  // what counts against the budget
	hasPass   bool // which is not in size
	overdue   bool // it has waited for longestWait
	rank      rank
}

// A rank orders holders for eviction, before their sizes do.
type rank uint8

const (
	leaving rank = iota // its memory is about to be freed anyway
	stuck               // large, and its peer has stalled
	waiting             // large, and stalled by the budget
	active              // dropped only while the server is over its limit
	shared              // a pool's, dropped only if the others are not enough
)

// evict has every loop list its holders. The last to do so picks those that go.
func (r *Resources) evict() {
	if r.Budget.evicting.Swap(true) {
		return
	}
	var census struct {
		sync.Mutex
		holders []holder
		loops   int
	}
	for _, w := range r.Workers {
		w.Loop.Tell(func() {
			own := w.holders()
			census.Lock()
			defer census.Unlock()
			census.holders = append(census.holders, own...)
			census.loops++
			if census.loops == len(r.Workers) {
				r.dropLargest(census.holders)
			}
		})
	}
}

func (w *Worker) holders() (all []holder) {
	for _, c := range w.Loop.Channels {
		e, ok := c.(evictable)
		if !ok || e.embedded().Worker != w {
			continue
		}
		s := e.embedded()
		if s.Flow == Blocked && s.stuck() && s.behind() {
			s.catchUp() // a slow reader may have made room that the poller has yet to report
		}
		h := holder{transport: s, size: s.againstBudget(), hasPass: s.hasPass()}
		switch {
		case s.Ended():
			h.rank = leaving
		case s.Site.Pooled:
			h.rank = shared
		case s.held <= w.allowance() || !s.stuck() || s.scope.Busy() && !s.Unwritable():
			h.rank = active
		case s.scope.HeldBy(HoldMemory) && !s.Unwritable():
			h.rank, h.overdue = waiting, s.Stalled() >= longestWait
		default:
			h.rank = stuck
		}
		if h.size > 0 || h.hasPass {
			all = append(all, h)
			if s.fd == carriedFD {
				s.extra() // which keeps it from being recycled, and dropped in another request's place
			}
		}
	}
	return all
}

func (t *Transport) againstBudget() int {
	if r := t.extras; r != nil {
		return t.held - r.excused + t.Worker.Buffers.Share(r.loan)
	}
	return t.held
}

// dropLargest drops no more of the active holders than lets large messages be read again.
func (r *Resources) dropLargest(holders []holder) {
	slices.SortFunc(holders, func(a, b holder) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.size, a.size)) })
	b := &r.Budget
	var total, freed int64
	for _, h := range holders {
		total += int64(h.size)
	}
	queueMoves := slices.ContainsFunc(holders, func(h holder) bool { return h.hasPass && h.rank >= active })
	for _, h := range holders {
		drop := h.rank == leaving || h.overdue || total-freed > b.level(levelRelieved) || h.hasPass && h.rank == stuck
		if h.rank == active || h.rank == waiting && queueMoves && !h.overdue {
			drop = total > b.Limit && total-freed > b.level(levelShort) && !h.hasPass
		}
		if h.rank == shared {
			drop = total-freed > b.Limit && !h.hasPass
		}
		if drop {
			freed += int64(h.size)
			h.transport.Loop.Tell(h.evict)
		}
	}
	time.AfterFunc(retryEvery, b.trim) // by when the loops have let go
	b.evicting.Store(false)
}

// trim returns what was dropped or refused to the system, or the garbage of a flood would take the
// process to GOMEMLIMIT. It spends at most a tenth of the time on that.
func (b *Budget) trim() {
	begin, after := time.Now(), b.trimAfter.Load()
	if begin.UnixNano() >= after && b.trimAfter.CompareAndSwap(after, math.MaxInt64) {
		debug.FreeOSMemory()
		b.trimAfter.Store(begin.Add(10 * time.Since(begin)).UnixNano())
	}
}

// evict spares one that has let go of most of its memory since it was listed.
func (h holder) evict() {
	if t := h.transport; t.life == live && (t.hasPass() || t.againstBudget() > h.size/2) {
		t.ReportEviction()
		t.channel.(evictable).Evict()
	}
}

// Evict implements evictable.
func (s *Stream) Evict() {
	if s.Unsent() > 0 || s.scope.Closing() || s.Stage != Connected {
		s.Abort(ErrOverBudget)
		return
	}
	s.MidMessage = true
	s.Lose(ErrOverBudget)
	s.scope.Refuse(ErrOverBudget)
}

// ReportEviction logs that the budget is dropping the connection.
func (t *Transport) ReportEviction() {
	attrs := append(t.Identity(Sender{}), slog.Int("held_bytes", t.held))
	t.Worker.Report("dropping a connection to free memory", ErrOverBudget, attrs...)
}
