package pool

import (
	"hash/maphash"
	"math/bits"
)

const (
	maxShuffledBits = 48 // which keeps an id exact for a peer that reads numbers as floats
	shuffleRounds   = 8
)

// A shuffle is a secret permutation of ids, for UDP, where anyone who can guess an id can
// answer. Unlike a random draw, it still uses every id before it repeats one, so a
// duplicated reply cannot pass for that of a later call.
//
// It is a Feistel network, and maps 0 to 0. The zero value changes nothing.
type shuffle struct {
	seed   maphash.Seed
	halves [2]uint64 // masks of the bits that it changes
	zero   uint64    // what the rounds make of 0
}

// newShuffle returns one for ids up to maxID, which is all ones.
func newShuffle(maxID uint64) shuffle {
	n := min(bits.Len64(maxID), maxShuffledBits)
	all, low := uint64(1)<<n-1, uint64(1)<<(n/2)-1
	s := shuffle{seed: maphash.MakeSeed(), halves: [2]uint64{all &^ low, low}}
	s.zero = s.apply(0)
	return s
}

// apply returns what is sent for id.
func (s *shuffle) apply(id uint64) uint64 {
	if s.halves[0] == 0 {
		return id
	}
	for i := range shuffleRounds {
		id = s.round(i, id)
	}
	return id ^ s.zero
}

// undo is the inverse of apply.
func (s *shuffle) undo(id uint64) uint64 {
	if s.halves[0] == 0 {
		return id
	}
	id ^= s.zero
	for i := shuffleRounds - 1; i >= 0; i-- {
		id = s.round(i, id)
	}
	return id
}

// round changes one half by a hash of the other, so it is its own inverse.
func (s *shuffle) round(i int, id uint64) uint64 {
	changed, kept := s.halves[i&1], s.halves[1-i&1]
	return id ^ maphash.Comparable(s.seed, id&kept|uint64(i)<<maxShuffledBits)&changed
}
