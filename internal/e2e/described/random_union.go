package described

import (
	"math/big"
	"slices"
)

// distinct returns up to n values of a number, in order.
func (m *maker) distinct(of *number, n int) (values []*big.Int) {
	for range n {
		values = append(values, m.allowed(of))
	}
	slices.SortFunc(values, (*big.Int).Cmp)
	return slices.CompactFunc(values, func(a, b *big.Int) bool { return a.Cmp(b) == 0 })
}

// earlier returns a field to depend on, which it adds if need be.
func (b *builder) earlier(suits func(*field) bool) *field {
	among := slices.DeleteFunc(slices.Clone(b.visible), func(f *field) bool { return f.sizes != nil || !suits(f) })
	if len(among) == 0 || b.oneIn(4) {
		return b.data(b.restrict(b.wholeInteger()))
	}
	return pick(b.dice, among...)
}

func (b *builder) tag() *field {
	shared := b.oneIn(2)
	return b.earlier(func(f *field) bool { return f.when == nil && (!shared || f.unions != nil) })
}

func (b *builder) condition() *condition {
	c := &condition{on: b.earlier(func(*field) bool { return true }), not: b.oneIn(3)}
	if !c.on.number.boolean() {
		c.op, c.operand = pick(b.dice, "", "==", "!=", "<", "<=", ">", ">=", "&"), b.allowed(c.on.number)
	}
	return c
}

// union returns one for a tag. If it is exact, it has no range and no default.
func (b *builder) union(tag *field, p place, exact bool) *value {
	v := &value{kind: "union", tag: tag}
	values := b.distinct(tag.number, b.from(1, 4))
	for len(values) > 0 {
		r := [2]*big.Int{values[0], values[0]}
		if values = values[1:]; len(values) > 0 && !exact && !tag.number.boolean() && b.oneIn(3) {
			r[1], values = values[0], values[1:]
		}
		a := b.arm(v, p)
		a.ranges = append(a.ranges, r)
	}
	switch {
	case exact || tag.unions == nil && b.oneIn(2):
	case p.greedy && p.lead == 0 && b.maxFrame > 0 && b.oneIn(2):
		v.cases = append(v.cases, &arm{isDefault: true})
	default:
		b.arm(v, p).isDefault = true
	}
	tag.unions = append(tag.unions, v)
	return v
}

// arm returns a case of v, which is usually new.
func (b *builder) arm(v *value, p place) *arm {
	if len(v.cases) > 0 && b.oneIn(5) {
		return pick(b.dice, v.cases...)
	}
	r := b.maker.record(p)
	if i := slices.IndexFunc(v.cases, func(a *arm) bool { return a.record == r }); i >= 0 {
		return v.cases[i]
	}
	v.cases = append(v.cases, &arm{record: r})
	return v.cases[len(v.cases)-1]
}
