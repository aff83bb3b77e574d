package jsonplan

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
)

var (
	marshaler       = oneMethod("MarshalJSON", nil, gotype.Bytes, gotype.Error)
	textMarshaler   = oneMethod("MarshalText", nil, gotype.Bytes, gotype.Error)
	unmarshaler     = oneMethod("UnmarshalJSON", []types.Type{gotype.Bytes}, gotype.Error)
	textUnmarshaler = oneMethod("UnmarshalText", []types.Type{gotype.Bytes}, gotype.Error)
	validator       = oneMethod("Validate", nil, gotype.Error)
	hasStatus       = oneMethod("HTTPStatus", nil, types.Typ[types.Int])
	zeroer          = oneMethod("IsZero", nil, types.Typ[types.Bool])
)

func oneMethod(name string, params []types.Type, results ...types.Type) *types.Interface {
	tuple := func(of []types.Type) *types.Tuple {
		var vars []*types.Var
		for _, t := range of {
			vars = append(vars, types.NewParam(token.NoPos, nil, "", t))
		}
		return types.NewTuple(vars...)
	}
	method := types.NewFunc(token.NoPos, nil, name, types.NewSignatureType(nil, nil, nil, tuple(params), tuple(results), false))
	return types.NewInterfaceType([]*types.Func{method}, nil).Complete()
}

func readBy(t types.Type) Method    { return methodOf(t, unmarshaler, textUnmarshaler) }
func writtenBy(t types.Type) Method { return methodOf(t, marshaler, textMarshaler) }

func methodOf(t types.Type, json, text *types.Interface) Method {
	switch {
	case types.Implements(t, json):
		return ByJSON
	case types.Implements(t, text):
		return ByText
	}
	return ByKind
}

// HasIsZero reports whether omitzero asks a method of the type, or of its pointer.
func (t *Type) HasIsZero() bool {
	return types.Implements(t.Go, zeroer) || types.Implements(types.NewPointer(t.Go), zeroer)
}

// NeedsAddress reports whether a value is written differently as that of a map, where
// encoding/json cannot take its address and so misses the methods of its pointer.
func (t *Type) NeedsAddress() bool {
	switch {
	case t.Writes != ByKind:
		return writtenBy(t.Go) != t.Writes
	case t.Kind == Array:
		return t.Elem.NeedsAddress()
	}
	return slices.ContainsFunc(t.Fields, func(f *Field) bool { return !f.Indirect && f.Type.NeedsAddress() })
}

// ReadsInPlace is Reads for a value that is not reached through a pointer, where
// encoding/json looks for methods only if the type has a name.
func (t *Type) ReadsInPlace() Method {
	if _, named := types.Unalias(t.Go).(*types.Named); !named {
		return ByKind
	}
	return t.Reads
}
