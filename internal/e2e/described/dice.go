package described

import (
	"math/big"
	"math/rand/v2"
)

type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) from(low, high int) int { return low + d.IntN(high-low+1) }

func pick[T any](d dice, among ...T) T { return among[d.IntN(len(among))] }

// within favours the ends of the range, and small numbers.
func (d dice) within(low, high *big.Int) *big.Int {
	v := pick(d, low, high, integer(d.from(-2, 9)), integer(d.from('A', 'z')), nil, nil)
	if v != nil && between(v, low, high) {
		return v
	}
	v = new(big.Int).SetUint64(d.Uint64() >> pick(d, 0, d.IntN(64)))
	return v.Add(low, v.Mod(v, add(new(big.Int).Sub(high, low), 1)))
}

func (d dice) allowed(n *number) *big.Int {
	if n.strict || n.values != nil && d.oneIn(2) {
		return pick(d, n.values...)
	}
	return d.within(n.bounds())
}

// byte favours those that descriptions give a meaning.
func (d dice) byte() byte {
	if d.oneIn(4) {
		return pick[byte](d, 0, 1, 2, '\r', '\n', ' ', 0x7d, 0x7e, 0x7f, 0x80, 0xff)
	}
	return byte(d.Uint32())
}

func (d dice) bytes(n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = d.byte()
	}
	return b
}

// text returns n bytes of UTF-8.
func (d dice) text(n int) []byte {
	b := make([]byte, 0, n)
	for len(b) < n {
		if n-len(b) >= 3 && d.oneIn(8) {
			b = append(b, pick(d, "é", "€")...)
		} else {
			b = append(b, byte(d.from(' ', '}')))
		}
	}
	return b
}
