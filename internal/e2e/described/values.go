package described

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
)

// A filler gives random values to the types of a generated package. Most are valid, and
// the encoder says which.
type filler struct {
	dice
	// It makes mistakes on purpose: of any kind, or only in numbers and text, which bytes can say.
	careless, sloppy bool
}

func (f filler) slip() bool { return f.careless && f.oneIn(12) }

func (f filler) smudge() bool { return f.slip() || f.sloppy && f.oneIn(4) }

// members pairs the fields of data with those of the Go struct.
func (r *record) members(v reflect.Value) map[*field]reflect.Value {
	members := map[*field]reflect.Value{}
	for _, f := range r.fields {
		if f.role == data {
			members[f] = v.Field(len(members))
		}
	}
	return members
}

func getInteger(v reflect.Value) *big.Int {
	switch {
	case v.CanInt():
		return big.NewInt(v.Int())
	case v.CanUint():
		return new(big.Int).SetUint64(v.Uint())
	case v.Bool():
		return integer(1)
	}
	return integer(0)
}

func setInteger(v reflect.Value, n *big.Int) {
	switch {
	case v.CanInt():
		v.SetInt(n.Int64())
	case v.CanUint():
		v.SetUint(n.Uint64())
	default:
		v.SetBool(n.Sign() != 0)
	}
}

func (f filler) record(r *record, v reflect.Value) {
	members := r.members(v)
	var filledIn []reflect.Value
	for _, one := range r.fields {
		member := members[one]
		switch {
		case one.role != data, one.when != nil && !one.when.holds(getInteger(members[one.when.on])) && !f.slip():
		case one.sizes != nil && !f.oneIn(4):
			setInteger(member, pick(f.dice, one.sizes.widths...).tag)
		case one.unions != nil && !f.slip():
			setInteger(member, f.tag(one))
		case one.kind == "union":
			i := one.caseFor(getInteger(members[one.tag]))
			if f.slip() {
				i = f.IntN(len(one.cases)+1) - 1
			}
			if member.Field(0).SetUint(uint64(i + 1)); i < 0 {
				continue
			}
			if a := one.cases[i]; a.record == nil {
				member.Field(i + 1).SetBytes(f.bytes(f.IntN(5)))
			} else if f.record(a.record, member.Field(i+1)); a.single() && f.oneIn(2) {
				filledIn = append(filledIn, members[one.tag])
			}
		default:
			f.value(one.value, member)
		}
	}
	for _, tag := range filledIn {
		tag.SetZero()
	}
}

// tag tries for a value that all of a tag's unions have a case for.
func (f filler) tag(of *field) (v *big.Int) {
	for range 10 {
		v = f.allowed(of.number)
		if a := pick(f.dice, pick(f.dice, of.unions...).cases...); a.ranges != nil && (!a.isDefault || f.oneIn(2)) {
			r := pick(f.dice, a.ranges...)
			v = f.within(r[0], r[1])
		}
		if of.number.allows(v) && !slices.ContainsFunc(of.unions, func(u *value) bool { return u.caseFor(v) < 0 }) {
			break
		}
	}
	return v
}

func (f filler) length(t *value) int {
	low, high := t.min, t.min+3
	if t.prefix != nil {
		low = max(low, t.prefix.adjust)
	}
	if t.flags() {
		high = 20
	} else if (t.kind != "list" || t.item.kind == "number") && f.oneIn(12) {
		high = 300 // for sizes of more than a byte
	}
	switch {
	case t.count > 0:
		low, high = t.count, t.count
	case t.pad != nil:
		high = t.size
	case t.size > 0 && t.flags():
		low, high = 8*t.size-7, 8*t.size
	case t.size > 0 && t.kind == "list":
		low = t.size / (t.item.number.bits / 8)
		high = low
	case t.size > 0:
		low, high = t.size, t.size
	}
	if t.max > 0 {
		high = min(high, t.max)
	}
	if f.slip() {
		return pick(f.dice, max(low-1, 0), high+1)
	}
	return f.from(low, high)
}

func (f filler) value(t *value, v reflect.Value) {
	if t.prefix != nil && t.prefix.absent != nil && f.oneIn(4) {
		return
	}
	switch t.kind {
	case "number":
		f.number(t.number, v)
	case "struct":
		f.record(t.record, v)
	case "list":
		n := f.length(t)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			f.value(t.item, v.Index(i))
		}
	case "name":
		v.Field(0).SetString(string(f.text(max(0, f.length(t)-1))))
	case "blob":
		if n := f.length(t); n > 0 {
			v.Field(0).SetBytes(f.bytes(n))
		}
	default:
		b := f.text(f.length(t))
		if t.kind == "bytes" && t.until == nil || f.smudge() {
			b = f.bytes(len(b))
		}
		v.Set(reflect.ValueOf(b).Convert(v.Type()))
	}
}

func (f filler) number(n *number, v reflect.Value) {
	switch {
	case n.kind == "f":
		v.SetFloat(pick(f.dice, 0, math.Copysign(0, -1), math.Inf(1), f.NormFloat64(), f.NormFloat64()*1e30))
	case f.slip(), (n.strict || n.min != nil || n.max != nil) && f.smudge():
		low, high := n.bounds()
		setInteger(v, pick(f.dice, add(low, -1), add(high, 1), f.within(low, high)))
	default:
		setInteger(v, f.allowed(n))
	}
}

// dump appends all of v, so that only equal values look the same.
func dump(b []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		b = append(b, '{')
		for i := range v.NumField() {
			b = append(dump(b, v.Field(i)), ' ')
		}
		return append(b, '}')
	case kind == reflect.Slice && v.IsNil():
		return append(b, "nil"...)
	case kind == reflect.Slice:
		b = append(b, '[')
		for i := range v.Len() {
			b = append(dump(b, v.Index(i)), ' ')
		}
		return append(b, ']')
	case kind == reflect.String:
		return strconv.AppendQuote(b, v.String())
	case v.CanFloat():
		return fmt.Append(b, v.Float())
	case v.CanUint():
		return strconv.AppendUint(b, v.Uint(), 10)
	}
	return getInteger(v).Append(b, 10)
}
