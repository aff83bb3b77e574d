package builtin

import (
	"go/types"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
)

// FuncTraits are what vet must know of a function of a built-in's package, whose
// body it does not read.
type FuncTraits struct {
	Wraps bool // its result holds its first argument, and no copy
	Keeps int  // which argument it keeps after it returns, from 1

	Pattern  bool // it returns the key of the route that took its receiver
	Wildcard bool // it takes the name of a wildcard in that key
}

// A function is one of a package, or a method of a type.
type function struct {
	Symbol
	method string
}

var functions = map[function]FuncTraits{
	{Symbol: Symbol{respPath, "Bulk"}}:         {Wraps: true},
	{Symbol: Symbol{websocketPath, "Binary"}}:  {Wraps: true},
	{Symbol: Symbol{websocketPath, "Upgrade"}}: {Keeps: 4},
	{Request, "Pattern"}:                       {Pattern: true},
	{Request, "PathValue"}:                     {Wildcard: true},
}

// OfFunc returns the traits of f, which may be nil.
func OfFunc(f *types.Func) FuncTraits {
	switch {
	case f == nil:
		return FuncTraits{}
	case f.Signature().Recv() == nil:
		return functions[function{Symbol: symbolOf(f)}]
	}
	return functions[function{receiverOf(f), f.Name()}]
}

// Declares reports whether f, which may be nil, is of a built-in's package.
func Declares(f *types.Func) bool {
	return f != nil && f.Pkg() != nil && strings.HasPrefix(f.Pkg().Path()+"/", gotype.Codec+"/")
}
