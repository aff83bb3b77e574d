// Package store is a map of strings that expire, shared by all the loops.
//
// A command locks the keys that it names and then works on their slots, so it is
// atomic. A loop may take these locks because nothing blocks while holding one.
package store

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"
)

// DefaultMaxMemory is the limit of a store that is given none.
const DefaultMaxMemory = 1 << 30

// A Store is safe for any goroutine.
type Store struct {
	shards    [64]shard // one for each bit of Shards
	seed      maphash.Seed
	maxMemory int64
	used      atomic.Int64
}

type shard struct {
	mu       sync.Mutex
	entries  map[string]*entry
	expiring deadlines
	used     *atomic.Int64 // the store's
	_        [80]byte      // keeps the next lock off this one's cache line
}

// NewStore returns a store that is full at maxMemory bytes; 0 for the default.
func NewStore(maxMemory int64) (*Store, error) {
	if maxMemory < 0 {
		return nil, fmt.Errorf("the memory limit must not be negative, but is %d", maxMemory)
	}
	s := &Store{seed: maphash.MakeSeed(), maxMemory: cmp.Or(maxMemory, DefaultMaxMemory)}
	for i := range s.shards {
		s.shards[i].entries, s.shards[i].used = map[string]*entry{}, &s.used
	}
	return s, nil
}

// Memory returns the bytes that keys and values take, and their limit.
func (s *Store) Memory() (used, limit int64) { return s.used.Load(), s.maxMemory }

// Full reports whether writes should be refused. As in Redis, the write that
// crosses the limit succeeds.
func (s *Store) Full() bool { return s.used.Load() > s.maxMemory }

// Len counts the keys, with any that have expired and are yet to be removed.
func (s *Store) Len() (n int) {
	tx := s.Begin(^Shards(0))
	defer tx.End()
	for i := range s.shards {
		n += len(s.shards[i].entries)
	}
	return n
}

// Lock returns the slot of a command's only key. The caller must Unlock it.
func (s *Store) Lock(key []byte) Slot {
	sh := &s.shards[s.index(key)]
	sh.mu.Lock()
	e := sh.entries[string(key)]
	if e != nil && e.deadline != Never { // most keys are spared a look at the clock
		e = sh.live(e, Now())
	}
	return Slot{sh, e}
}

// Put gives key a copy of value, and no deadline.
func (s *Store) Put(key, value []byte) {
	sh := &s.shards[s.index(key)]
	sh.mu.Lock()
	slot := Slot{sh, sh.entries[string(key)]} // expired or not, its memory will do
	slot.Set(key, value)
	if slot.Deadline() != Never {
		slot.SetDeadline(Never)
	}
	sh.mu.Unlock()
}

// Shards is a set of shards. Combine sets with |.
type Shards uint64

// ShardOf returns the set of the one shard that holds key.
func (s *Store) ShardOf(key []byte) Shards { return 1 << s.index(key) }

func (s *Store) index(key []byte) uint64 { return maphash.Bytes(s.seed, key) % uint64(len(s.shards)) }

// A Tx sees several keys at one instant.
type Tx struct {
	store  *Store
	locked Shards
	now    int64
}

// Begin locks shards until End. All take them in the same order, so none deadlock.
func (s *Store) Begin(shards Shards) Tx {
	for rest := shards; rest != 0; rest &= rest - 1 {
		s.first(rest).mu.Lock()
	}
	return Tx{s, shards, Now()}
}

// Slot returns the slot of a key in one of the locked shards. End unlocks it.
func (tx Tx) Slot(key []byte) Slot {
	sh := &tx.store.shards[tx.store.index(key)]
	return Slot{sh, sh.live(sh.entries[string(key)], tx.now)}
}

// End unlocks the shards.
func (tx Tx) End() {
	for rest := tx.locked; rest != 0; rest &= rest - 1 {
		tx.store.first(rest).mu.Unlock()
	}
}

func (s *Store) first(of Shards) *shard { return &s.shards[bits.TrailingZeros64(uint64(of))] }

// Now is the time as deadlines have it, in Unix milliseconds.
func Now() int64 { return time.Now().UnixMilli() }
