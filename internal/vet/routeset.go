package vet

import (
	"iter"
	"math/big"
)

// A routeSet has the indexes of some routes. Its methods change nothing.
type routeSet struct{ bits *big.Int }

func routesWhere(count int, has func(i int) bool) routeSet {
	bits := new(big.Int)
	for i := count - 1; i >= 0; i-- {
		if has(i) {
			bits.SetBit(bits, i, 1)
		}
	}
	return routeSet{bits}
}

func (s routeSet) int() *big.Int {
	if s.bits == nil {
		return new(big.Int)
	}
	return s.bits
}

func (s routeSet) with(i int) routeSet     { return routeSet{new(big.Int).SetBit(s.int(), i, 1)} }
func (s routeSet) and(t routeSet) routeSet { return routeSet{new(big.Int).And(s.int(), t.int())} }
func (s routeSet) or(t routeSet) routeSet  { return routeSet{new(big.Int).Or(s.int(), t.int())} }
func (s routeSet) without(t routeSet) routeSet {
	return routeSet{new(big.Int).AndNot(s.int(), t.int())}
}
func (s routeSet) isEmpty() bool { return s.int().Sign() == 0 }

func (s routeSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		bits := s.int()
		for i := int(bits.TrailingZeroBits()); i < bits.BitLen(); i++ {
			if bits.Bit(i) == 1 && !yield(i) {
				return
			}
		}
	}
}
