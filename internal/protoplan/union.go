package protoplan

import (
	"math/big"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/spec"
)

// tag returns the field that f's switch names, or nil.
func (c *checker) tag(f spec.Field, at place) *Field {
	if at.in == nil {
		c.errs.Errorf(f.Switch.Pos, "an item of a list has no earlier field to switch on").Hintf("declare a struct with the tag and the switch, and list that")
		return nil
	}
	tag := at.in.earlier(f.Switch)
	switch {
	case tag == nil:
	case tag.If != nil:
		c.errs.Errorf(f.Switch.Pos, "%s is not always there, so it cannot be a tag", tag.Name).Hintf("move it and this field to a struct, and put the if on that")
	case len(f.Cases) == 0:
		c.errs.Errorf(f.Switch.Pos, "this switch has no cases").Hintf("add them, as in cases: {1: Ping, 2: Pong}")
	default:
		return tag
	}
	return nil
}

func (c *checker) union(f spec.Field, at place) *Value {
	tag := c.tag(f, at)
	if tag == nil || !c.onlyKeys(f, "a switch", append(sizeKeys(f), "switch", "cases", "default", "by_pointer")...) {
		return nil
	}
	u := &Union{Name: at.name}
	v := &Value{Kind: KindUnion, Union: u, Tag: tag, Shape: Shape{Size: Span{Unbounded, 0}, memory: 8}}
	c.declare(u.Name, f.Name.Pos, "the union "+f.Name.Value)
	c.declare(u.Name+"Case", f.Name.Pos, "the type of the cases of "+f.Name.Value)
	ok := true
	var all []taken
	for _, arm := range f.Cases {
		values, valid := c.values(arm.Key, tag.Number)
		one := c.caseOf(v, spec.Text{Value: arm.Value.Text, Pos: arm.Value.Pos}, at.lead, false)
		if ok = ok && valid && one != nil; ok {
			one.Values = append(one.Values, values)
			all = append(all, taken{values, arm.Key})
		}
	}
	if has(f, "default") {
		one := c.caseOf(v, f.Default, at.lead, true)
		if ok = ok && one != nil; ok {
			one.Default = true
		}
	}
	if !ok || !c.distinct(all) || !c.byPointer(f, v) {
		return nil
	}
	return c.ended(f, v)
}

// byPointer marks the cases that are read into the codec's memory, as the items of a list are.
func (c *checker) byPointer(f spec.Field, v *Value) bool {
	var names []string
	for _, s := range v.structs() {
		names = append(names, s.Name)
	}
	for _, name := range f.ByPointer {
		if !slices.Contains(names, name.Value) {
			c.errs.Errorf(name.Pos, "%s is not a type among the cases", name.Value).Suggest(name.Value, names)
			return false
		}
		v.Union.Cases[slices.IndexFunc(v.Union.Cases, func(one *Case) bool { return one.Name == name.Value })].ByPointer = true
		v.Borrows, v.HasLists = true, true
	}
	return true
}

// caseOf returns the case of v that has the named type, and adds it if need be.
func (c *checker) caseOf(v *Value, name spec.Text, lead int, isDefault bool) *Case {
	u, raw := v.Union, isDefault && name.Value == "bytes"
	one := &Case{Union: u, Name: name.Value}
	shape := Shape{Size: anySize, Greedy: true, Borrows: true, memory: sliceSize, longest: name.Pos}
	switch i := slices.IndexFunc(u.Cases, func(one *Case) bool { return one.Name == name.Value }); {
	case i >= 0:
		return u.Cases[i]
	case raw && lead != 0:
		c.errs.Errorf(name.Pos, "bytes cannot begin after %d bits of a byte", lead).Hintf("declare a type for the default, as in [flags: u%d, data: bytes]", 8-lead)
		return nil
	case raw:
		one.Name = "Default"
	case slices.Contains([]string{"Case", "Default", "Clone", "String"}, name.Value):
		c.errs.Errorf(name.Pos, "a case cannot be called %s, which is a name that its union has in Go", name.Value).Hintf("rename the type")
		return nil
	case c.entries[name.Value] == nil && (builtinNumber(name.Value, false) != nil || slices.Contains(builtinNames, name.Value)):
		c.errs.Errorf(name.Pos, "a case is one of the protocol's types, so that it has a name").Hintf("declare one, as in Name: [value: %s]", name.Value)
		return nil
	default:
		if one.Struct = c.structNamed(name, lead); one.Struct == nil {
			return nil
		}
		shape, one.Struct.Cases, one.Struct.Nested = one.Struct.Shape, append(one.Struct.Cases, one), true
	}
	if shape.Size.Max >= v.Size.Max && !v.Greedy || shape.Greedy {
		v.longest = shape.longest
	}
	v.Size, v.Greedy = v.Size.either(shape.Size), v.Greedy || shape.Greedy
	v.include(shape)
	u.Cases = append(u.Cases, one)
	c.declare(one.Const(), name.Pos, "the constant for this case")
	return one
}

// include adds the Go value of a part to that of s.
func (s *Shape) include(part Shape) {
	s.Borrows, s.HasLists = s.Borrows || part.Borrows, s.HasLists || part.HasLists
	s.memory = min(s.memory+part.memory, Unbounded)
}

// values reads a key of cases: one value, or low..high.
func (c *checker) values(key spec.Value, n *Number) (Values, bool) {
	low, high, isRange := strings.Cut(key.Text, "..")
	if !isRange {
		v := c.literal(key, n)
		if v != nil && n.Enum != nil && n.Enum.Strict && n.Enum.Named(v) == nil {
			c.errs.Errorf(key.Pos, "%s is not a value of %s, which is strict", key.Text, n.Enum.Name)
			return Values{}, false
		}
		return Values{v, v}, v != nil
	}
	values := Values{c.operand(low, key.Pos, n, n.Min, n.Max), c.operand(high, key.Pos, n, n.Min, n.Max)}
	if values.Low == nil || values.High == nil {
		return values, false
	}
	if values.Low.Cmp(values.High) > 0 || n.Bool {
		c.errs.Errorf(key.Pos, "the range %s has no values", key.Text).Hintf("write two numbers, the lower first")
		return values, false
	}
	return values, true
}

// operand reads a value that is a part of some text, with any quotes of its own.
func (c *checker) operand(text string, pos position, n *Number, low, high *big.Int) *big.Int {
	text = strings.TrimSpace(text)
	quoted := len(text) == 3 && text[0] == text[2] && (text[0] == '\'' || text[0] == '"')
	if quoted {
		text = text[1:2]
	}
	return c.literalText(spec.Value{Kind: spec.Scalar, Text: text, Pos: pos}, quoted, n, low, high)
}

// A taken is the values of one key of cases.
type taken struct {
	Values
	key spec.Value
}

func (c *checker) distinct(all []taken) bool {
	slices.SortStableFunc(all, func(a, b taken) int { return a.Low.Cmp(b.Low) })
	for i := 1; i < len(all); i++ {
		if first, second := all[i-1], all[i]; second.Low.Cmp(first.High) <= 0 {
			c.errs.Errorf(second.key.Pos, "%v is in two cases: %s and %s", second.Low, first.key.Text, second.key.Text).
				Notef(first.key.Pos, "%s is here", first.key.Text).Hintf("remove it from one")
			return false
		}
	}
	return true
}

// widths reads a size whose type depends on a tag.
func (c *checker) widths(f spec.Field, at place) *Value {
	tag := c.tag(f, at)
	if tag == nil || !c.onlyKeys(f, "a size with a switch", "switch", "cases", "adjust", "min", "max") {
		return nil
	}
	if tag.Word == nil || tag.Number.Encoding != Binary || tag.Sizes != nil {
		c.errs.Errorf(f.Switch.Pos, "%s cannot select this width", tag.Name).Hintf("that takes a plain integer or a flag, which selects no other")
		return nil
	}
	v := &Value{Kind: KindWidths, Tag: tag, Shape: Shape{Size: Span{Unbounded, 0}, longest: f.Pos}}
	var all []taken
	for _, arm := range f.Cases {
		values, ok := c.values(arm.Key, tag.Number)
		n := builtinNumber(arm.Value.Text, c.little)
		if !ok {
			return nil
		}
		if values.Low != values.High || n == nil || n.Encoding != Binary || n.Bits%8 != 0 {
			c.errs.Errorf(arm.Key.Pos, "a case of a size is one value, and an integer of whole bytes").Hintf("write them as in {0x7878: u8, 0x7979: u16}")
			return nil
		}
		if !c.clamp(f, n) {
			return nil
		}
		length := c.length(f, n, arm.Value.Pos)
		if length == nil {
			return nil
		}
		v.Widths, v.Size = append(v.Widths, Width{values.Low, length}), v.Size.either(n.size())
		all = append(all, taken{values, arm.Key})
	}
	if !c.distinct(all) {
		return nil
	}
	return v
}

// clamp gives one of the widths of f as much of f's min and max as it can hold.
func (c *checker) clamp(f spec.Field, n *Number) bool {
	var v Value
	if !c.bounds(f, &v) {
		return false
	}
	n.Min, n.Max = big.NewInt(v.Bounds.Min), least(n.Max, big.NewInt(v.Bounds.Max))
	return true
}
