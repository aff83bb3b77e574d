package stub

import (
	"go/token"
	"go/types"
	"path"
	"slices"
)

// placeholder stands for a type of a package that need not be loaded. It has that
// type's name, which is all that a shape and a signature's text ask for.
func placeholder(pkg, name string, args ...types.Type) types.Type {
	t := types.NewNamed(types.NewTypeName(token.NoPos, types.NewPackage(pkg, path.Base(pkg)), name, nil), types.NewStruct(nil, nil), nil)
	if len(args) == 0 {
		return t
	}
	params := make([]*types.TypeParam, len(args))
	for i := range params {
		params[i] = types.NewTypeParam(types.NewTypeName(token.NoPos, nil, "T", nil), types.NewInterfaceType(nil, nil))
	}
	t.SetTypeParams(params)
	instance, _ := types.Instantiate(nil, t, args, false) // it fails only in validation
	return instance
}

func variable(name string, t types.Type) *types.Var { return types.NewParam(token.NoPos, nil, name, t) }

func signature(receiver *types.Var, params []*types.Var, results ...types.Type) *types.Signature {
	var unnamed []*types.Var
	for _, t := range results {
		unnamed = append(unnamed, variable("", t))
	}
	return types.NewSignatureType(receiver, nil, nil, types.NewTuple(params...), types.NewTuple(unnamed...), false)
}

// addField extends a struct that is new.
func addField(t *types.Named, name string, typ types.Type) {
	fields := slices.Collect(t.Underlying().(*types.Struct).Fields())
	t.SetUnderlying(types.NewStruct(append(fields, types.NewField(token.NoPos, t.Obj().Pkg(), name, typ, false)), nil))
}
