package protoplan

import "math/big"

func exactly(n int) Span { return Span{int64(n), int64(n)} }

var anySize = Span{0, Unbounded}

func (s Span) plus(t Span) Span {
	return Span{min(s.Min+t.Min, Unbounded), min(s.Max+t.Max, Unbounded)}
}

func (s Span) times(t Span) Span { return Span{product(s.Min, t.Min), product(s.Max, t.Max)} }

// both returns what is in each, which may be nothing.
func (s Span) both(t Span) Span { return Span{max(s.Min, t.Min), min(s.Max, t.Max)} }

func (s Span) either(t Span) Span { return Span{min(s.Min, t.Min), max(s.Max, t.Max)} }

func (s Span) empty() bool { return s.Min > s.Max }

func product(a, b int64) int64 {
	if a != 0 && b > Unbounded/a {
		return Unbounded
	}
	return a * b
}

func saturated(v *big.Int) int64 { return least(v, big.NewInt(Unbounded)).Int64() }
