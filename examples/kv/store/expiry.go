package store

import (
	"context"
	"time"
)

const (
	sweepInterval = 100 * time.Millisecond
	sweepBatch    = 128 // the keys removed under one lock, for which a loop may wait
)

// Run frees the expired keys that no command comes across. The generated server
// calls it, on a goroutine of its own.
func (s *Store) Run(ctx context.Context) error {
	for tick := time.Tick(sweepInterval); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		for now, more := Now(), true; more && ctx.Err() == nil; {
			more = false
			for i := range s.shards {
				more = s.shards[i].sweep(now) || more
			}
		}
	}
}

// sweep removes one batch, and reports whether there may be more.
func (sh *shard) sweep(now int64) bool {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	for range sweepBatch {
		if len(sh.expiring) == 0 || sh.live(sh.expiring[0], now) != nil {
			return false
		}
	}
	return true
}

// live returns e, unless its time is up. Then it deletes it, and returns nil.
func (sh *shard) live(e *entry, now int64) *entry {
	slot := Slot{sh, e}
	if deadline := slot.Deadline(); deadline != Never && deadline < now {
		slot.Delete()
	}
	return slot.entry
}

// deadlines is a heap of the entries that expire, the soonest first.
type deadlines []*entry

func (d deadlines) Len() int           { return len(d) }
func (d deadlines) Less(i, j int) bool { return d[i].deadline < d[j].deadline }

func (d deadlines) Swap(i, j int) {
	d[i], d[j] = d[j], d[i]
	d[i].place, d[j].place = i, j
}

func (d *deadlines) Push(x any) {
	e := x.(*entry)
	e.place, *d = len(*d), append(*d, e)
}

func (d *deadlines) Pop() any {
	last := len(*d) - 1
	e := (*d)[last]
	(*d)[last], *d = nil, (*d)[:last]
	return e
}
