package protoplan

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/loopgen/loopgen/spec"
)

// bounded reads a whole number. If v is not there, the error is at pos.
func (c *checker) bounded(v spec.Value, pos position, what string, low, high int64) (int64, bool) {
	n, err := v.Int()
	if v.Pos.IsValid() {
		pos = v.Pos
	}
	if err != nil || n < low || n > high {
		c.errs.Errorf(pos, "%s must be a number from %d to %d", what, low, high)
		return 0, false
	}
	return n, true
}

// literal reads a value that n allows, or returns nil.
func (c *checker) literal(v spec.Value, n *Number) *big.Int {
	return c.literalText(v, v.Quoted(), n, n.Min, n.Max)
}

// literalText reads a value of n from low to high: a number, a quoted character or a name of n's enum.
func (c *checker) literalText(v spec.Value, quoted bool, n *Number, low, high *big.Int) *big.Int {
	value, err := parseLiteral(v, quoted, n)
	switch {
	case err != nil:
		d := c.errs.Errorf(v.Pos, "%v", err)
		if len(v.Text) == 1 && !quoted {
			d.Hintf("for the character, write '%s'", v.Text)
		}
		if n.Enum != nil && len(n.Enum.Values) > 0 {
			d.Suggest(v.Text, n.Enum.names())
		}
		return nil
	case !within(value, low, high):
		c.errs.Errorf(v.Pos, "%s does not fit this %s, which is from %v to %v", v.Text, n.Name, low, high)
		return nil
	}
	return value
}

func parseLiteral(v spec.Value, quoted bool, n *Number) (*big.Int, error) {
	if n.Bool {
		set, err := v.Bool()
		if set {
			return big.NewInt(1), nil
		}
		return new(big.Int), err
	}
	if n.Enum != nil {
		for _, named := range n.Enum.Values {
			if named.Name == v.Text {
				return named.Value, nil
			}
		}
	}
	if quoted && len(v.Text) == 1 {
		if strings.Contains("0123456789", v.Text) {
			return nil, fmt.Errorf("%q could be a number or a character: write 0x0%s for the one, or %#x for the other", v.Text, v.Text, v.Text[0])
		}
		n.characters = true
		return big.NewInt(int64(v.Text[0])), nil
	}
	n.hex = n.hex || strings.HasPrefix(strings.ToLower(v.Text), "0x")
	if u, err := v.Uint(); err == nil {
		return new(big.Int).SetUint64(u), nil
	}
	i, err := v.Int()
	return big.NewInt(i), err
}

// bytesLiteral reads text, one byte or a list of bytes, or returns nil.
func (c *checker) bytesLiteral(v spec.Value) []byte {
	items := v.Items
	if _, err := v.Uint(); v.Kind == spec.Scalar && !v.Quoted() && err == nil {
		items = []spec.Value{v}
	}
	var out []byte
	for _, item := range items {
		b, ok := c.byteLiteral(item)
		if !ok {
			return nil
		}
		out = append(out, b)
	}
	if items == nil {
		out = []byte(v.Text)
	}
	switch {
	case len(out) == 0 || len(out) > 256:
		c.errs.Errorf(v.Pos, "expected 1 to 256 bytes").Hintf(`write them as text or as a list, as in "\r\n" or [0x0d, 0x0a]`)
	case items == nil && strings.ContainsFunc(v.Text, func(r rune) bool { return r >= 0x80 && r <= 0xff }):
		c.errs.Errorf(v.Pos, "%q has a character that could be one byte, or two in UTF-8", v.Text).Hintf("write a list of bytes, as in [0xc0]")
	case items == nil && strings.Contains(v.Text, `\`) && len(v.Text) > 1:
		c.errs.Errorf(v.Pos, "%s has a backslash, which is an escape only in double quotes", v.Text).Hintf("put it in double quotes, or write a list of bytes")
	default:
		return out
	}
	return nil
}

func (c *checker) byteLiteral(v spec.Value) (byte, bool) {
	if n, err := v.Uint(); err == nil && n > 0xff {
		c.errs.Errorf(v.Pos, "%s is more than one byte", v.Text).Hintf("write a list of bytes, as in [0x0d, 0x0a]")
		return 0, false
	}
	b := c.literal(v, builtinNumber("u8", false))
	if b == nil {
		return 0, false
	}
	return byte(b.Uint64()), true
}
