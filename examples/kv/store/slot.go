package store

import (
	"bytes"
	"container/heap"
)

// Never is the deadline of a key that does not expire.
const Never = 0

const (
	entryCost = 128 // about what an entry and its place in the map take
	slack     = 64  // unused bytes that are never worth a new buffer
)

type entry struct {
	value    []byte
	deadline int64
	key      string
	place    int // in its shard's deadlines, if it has one
}

// A Slot is the place of one key, which may be empty. It is valid while locked.
type Slot struct {
	shard *shard
	entry *entry
}

// Unlock ends the use of a slot from [Store.Lock].
func (s *Slot) Unlock() { s.shard.mu.Unlock() }

// Exists reports whether the key has a value.
func (s *Slot) Exists() bool { return s.entry != nil }

// Value returns the value of a key that exists. The next Set overwrites those
// bytes, so use or copy them before the slot is unlocked.
func (s *Slot) Value() []byte { return s.entry.value }

// Set stores a copy of value under key, which is the slot's, and keeps any
// deadline. It allocates nothing when the old value's buffer fits.
func (s *Slot) Set(key, value []byte) {
	if s.entry == nil {
		s.entry = &entry{key: string(key)}
		s.shard.entries[s.entry.key] = s.entry
		s.shard.used.Add(int64(entryCost + len(key)))
	}
	e := s.entry
	if room := cap(e.value); len(value) > room || room-len(value) > len(value)+slack {
		e.value = bytes.Clone(value)
		s.shard.used.Add(int64(cap(e.value) - room))
		return
	}
	e.value = e.value[:len(value)]
	copy(e.value, value)
}

// Deadline returns the last millisecond of the key's life, or Never.
func (s *Slot) Deadline() int64 {
	if s.entry == nil {
		return Never
	}
	return s.entry.deadline
}

// SetDeadline changes the deadline of a key that exists.
func (s *Slot) SetDeadline(deadline int64) {
	e, old := s.entry, s.entry.deadline
	switch e.deadline = deadline; {
	case deadline == old:
	case old == Never:
		heap.Push(&s.shard.expiring, e)
	case deadline == Never:
		heap.Remove(&s.shard.expiring, e.place)
	default:
		heap.Fix(&s.shard.expiring, e.place)
	}
}

// Delete empties the slot, and reports whether it had a value.
func (s *Slot) Delete() bool {
	e := s.entry
	if e == nil {
		return false
	}
	s.SetDeadline(Never)
	delete(s.shard.entries, e.key)
	s.shard.used.Add(-int64(entryCost + len(e.key) + cap(e.value)))
	s.entry = nil
	return true
}
