package gotype

import (
	"go/constant"
	"go/token"
	"go/types"
)

// Fits reports whether v is of t's kind, and in its range.
func Fits(v constant.Value, t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	switch {
	case !ok:
		return false
	case basic.Info()&types.IsInteger == 0:
		return (v.Kind() == constant.String) == (basic.Info()&types.IsString != 0) && v.Kind() != constant.Unknown
	}
	least, most := IntegerRange(basic)
	return v.Kind() == constant.Int && constant.Compare(least, token.LEQ, v) && constant.Compare(v, token.LEQ, most)
}

// IntegerRange returns the least and the greatest value of t.
func IntegerRange(t *types.Basic) (least, most constant.Value) {
	bits, one := uint(8*types.SizesFor("gc", "amd64").Sizeof(t)), constant.MakeInt64(1)
	least = constant.MakeInt64(0)
	if t.Info()&types.IsUnsigned == 0 {
		bits--
		least = constant.UnaryOp(token.SUB, constant.Shift(one, token.SHL, bits), 0)
	}
	return least, constant.BinaryOp(constant.Shift(one, token.SHL, bits), token.SUB, one)
}

// IsBool reports whether t is a boolean type.
func IsBool(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsBoolean != 0
}
