package protocol

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/loopgen/loopgen/internal/protoplan"
)

// code is Go source with a part in place of each $.
func code(source string, parts ...jen.Code) *jen.Statement {
	s := jen.Null()
	for i, text := range strings.Split(source, "$") {
		if i > 0 {
			s.Add(parts[i-1])
		}
		if text != "" {
			s.Op(text)
		}
	}
	return s
}

func wiregen(name string) *jen.Statement { return jen.Qual(protoplan.Runtime, name) }

func decimal(n int64) *jen.Statement { return jen.Op(strconv.FormatInt(n, 10)) }

func hexByte(b byte) *jen.Statement { return jen.Op(fmt.Sprintf("%#02x", b)) }

// rawString is a string constant of any bytes.
func rawString(b []byte) *jen.Statement {
	if protoplan.IsText(b) {
		return jen.Op(strconv.QuoteToASCII(string(b)))
	}
	return hexString(b)
}

func hexString(b []byte) *jen.Statement {
	var escaped strings.Builder
	for _, c := range b {
		fmt.Fprintf(&escaped, `\x%02x`, c)
	}
	return jen.Op(`"` + escaped.String() + `"`)
}

// offset is base plus n.
func offset(base jen.Code, n int64) *jen.Statement {
	switch {
	case n < 0:
		return code("$ - $", base, decimal(-n))
	case n > 0:
		return code("$ + $", base, decimal(n))
	}
	return jen.Add(base)
}

// outside tests v for being out of a range, or returns nil if it is known to be within one that is not wider.
func outside(v jen.Code, low, high, knownLow, knownHigh *big.Int) jen.Code {
	below, above := code("$ < $", v, jen.Op(low.String())), code("$ > $", v, jen.Op(high.String()))
	switch checkLow, checkHigh := low.Cmp(knownLow) > 0, high.Cmp(knownHigh) < 0; {
	case checkLow && checkHigh && low.Cmp(high) == 0:
		return code("$ != $", v, jen.Op(low.String()))
	case checkLow && checkHigh:
		return code("$ || $", below, above)
	case checkLow:
		return below
	case checkHigh:
		return above
	}
	return nil
}

// wireValue is a value of n.
func wireValue(n *protoplan.Number, v *big.Int) jen.Code {
	if named := n.Enum.Named(v); named != nil {
		return jen.Id(named.Const)
	}
	if n.Bool {
		return jen.Lit(v.Sign() != 0)
	}
	return jen.Op(n.Literal(v))
}

// holds is the test of a condition, whose field has that value.
func holds(c *protoplan.Condition, value jen.Code) jen.Code {
	switch test, n := c.Test(), c.Field.Number; test {
	case "", "!":
		return code(test+"$", value)
	case "&":
		return code("$ & $ != 0", value, wireValue(n, c.Operand))
	case "!&":
		return code("$ & $ == 0", value, wireValue(n, c.Operand))
	default:
		return code("$ "+test+" $", value, wireValue(n, c.Operand))
	}
}

// among tests a tag for having one of some values.
func among(tag jen.Code, n *protoplan.Number, values []protoplan.Values) jen.Code {
	var tests []jen.Code
	goLow, goHigh := n.GoRange()
	for _, v := range values {
		from, to := code("$ >= $", tag, wireValue(n, v.Low)), code("$ <= $", tag, wireValue(n, v.High))
		switch {
		case v.Low.Cmp(v.High) == 0:
			tests = append(tests, code("$ == $", tag, wireValue(n, v.Low)))
		case v.Low.Cmp(goLow) == 0:
			tests = append(tests, to)
		case v.High.Cmp(goHigh) == 0:
			tests = append(tests, from)
		default:
			tests = append(tests, code("$ && $", from, to))
		}
	}
	return jen.Custom(jen.Options{Separator: " || "}, tests...)
}

// checkNumber refuses a value of n's Go type that n does not allow. It is known to be from low to high.
func checkNumber(g *jen.Group, n *protoplan.Number, v jen.Code, low, high *big.Int, refuse func(expected string) jen.Code) {
	if n.Bool || n.Encoding == protoplan.Float {
		return
	}
	if test := outside(v, n.Min, n.Max, low, high); test != nil {
		g.If(test).Block(refuse(protoplan.Between(n.Min, n.Max)))
	}
	if n.Enum != nil && n.Enum.Strict {
		g.If(code("!$.known()", v)).Block(refuse("a value of " + n.Enum.Name))
	}
}

// checkLength refuses an int n, which is not negative, unless it is in a span.
func checkLength(g *jen.Group, n jen.Code, allowed protoplan.Span, label string, at jen.Code, fail func(err jen.Code) jen.Code) {
	test := outside(widened(n, allowed), big.NewInt(allowed.Min), big.NewInt(allowed.Max), new(big.Int), big.NewInt(protoplan.Unbounded))
	if test == nil {
		return
	}
	high := jen.Code(decimal(allowed.Max))
	if allowed.Max >= protoplan.Unbounded {
		high = jen.Qual("math", "MaxInt32")
	}
	g.If(test).Block(fail(wiregen("WrongLength").Call(jen.Lit(label), at, widened(n, allowed), decimal(allowed.Min), high)))
}

// widened lets an int be compared with a limit that it cannot hold on every platform.
func widened(n jen.Code, allowed protoplan.Span) jen.Code {
	if allowed.Max >= 1<<31 && allowed.Max < protoplan.Unbounded {
		return code("int64($)", n)
	}
	return n
}

func byteOrder(little bool) *jen.Statement {
	if little {
		return jen.Qual("encoding/binary", "LittleEndian")
	}
	return jen.Qual("encoding/binary", "BigEndian")
}

func unsigned(bits int) string { return fmt.Sprint("uint", protoplan.Holding(bits)) }

// byteShift is the place of the ith of a number's bytes.
func byteShift(i, bytes int, little bool) int {
	if little {
		return 8 * i
	}
	return 8 * (bytes - 1 - i)
}

func shifted(v jen.Code, op string, bits int) jen.Code {
	if bits == 0 {
		return v
	}
	return code("$ "+op+" $", v, jen.Lit(bits))
}

// asType is v, which has the type from, as the type to.
func asType(to, from string, v jen.Code) jen.Code {
	if to == from {
		return v
	}
	return jen.Id(to).Call(v)
}

func mask(bits, shift int) jen.Code {
	return jen.Op(fmt.Sprintf("%#x", (^uint64(0)>>(64-bits))<<shift))
}

// numberType is the Go type of a field of Data.
func numberType(n *protoplan.Number) string {
	if n.Enum != nil {
		return n.Enum.Name
	}
	return n.GoType()
}
