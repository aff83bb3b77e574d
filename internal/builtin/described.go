package builtin

import (
	"go/token"
	"go/types"
	"path/filepath"
)

// ProtocolFile is the file that the generator writes for each protocol of a spec.
const ProtocolFile = "protocol_gen.go"

// Described has the traits of every codec in such a file.
var Described = Traits{Scratch: true, Bounded: true}

// IsDescribed reports whether f, which may be nil, is declared in a ProtocolFile. That
// may be another spec's, or another module's.
func IsDescribed(fset *token.FileSet, f *types.Func) bool {
	return f != nil && InProtocolFile(fset, f.Pos())
}

// InProtocolFile is IsDescribed for a position.
func InProtocolFile(fset *token.FileSet, pos token.Pos) bool {
	file := fset.File(pos)
	return file != nil && filepath.Base(file.Name()) == ProtocolFile
}
