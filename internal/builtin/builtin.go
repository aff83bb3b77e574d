// Package builtin lists the handlers that a spec names with codec:, and declares
// their traits: what the generator must know of each that its methods do not say.
//
// The planner, the templates, vet and stub ask for a trait, and never for a name,
// so a new built-in is a new entry here. The package holds facts and plans nothing.
package builtin

import (
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/loopgen/loopgen/internal/gotype"
)

// A Symbol is a name that a package of the runtime declares.
type Symbol struct{ Path, Name string }

const (
	binaryPath    = gotype.Codec + "/binarystage"
	jsonPath      = gotype.Codec + "/json"
	respPath      = gotype.Codec + "/resp"
	websocketPath = gotype.Codec + "/websocket"
)

// ForStructs is the built-in to suggest where bytes have to become a struct.
const ForStructs = "json"

// Types has the type of each built-in, which is an ordinary handler.
var Types = map[string]Symbol{
	"line":         {gotype.Codec + "/line", "Line"},
	"delimiter":    {gotype.Codec + "/delimiter", "Delimiter"},
	"fixed_length": {gotype.Codec + "/fixedlength", "FixedLength"},
	"varint":       {gotype.Codec + "/varint", "Varint"},
	"length_field": {gotype.Codec + "/lengthfield", "LengthField"},
	"http1":        {gotype.HTTP1, "Codec"},
	"http":         {gotype.Codec + "/http2", "Codec"},
	"websocket":    {websocketPath, "Codec"},
	"resp":         {respPath, "Codec"},
	"resp_client":  {respPath, "ClientCodec"},

	"log":            {gotype.Codec + "/logstage", "Log"},
	"binary":         {binaryPath, "Binary"},
	"binary_decoder": {binaryPath, "BinaryDecoder"},
	"binary_encoder": {binaryPath, "BinaryEncoder"},
	"json":           {jsonPath, "Stage"},
	"json_decoder":   {jsonPath, "Decoder"},
	"json_encoder":   {jsonPath, "Encoder"},

	"cors":       {gotype.Codec + "/cors", "CORS"},
	"request_id": {gotype.Codec + "/requestid", "RequestID"},
	"compress":   {gotype.Codec + "/compress", "Compress"},
	"trace":      {gotype.Codec + "/trace", "Trace"},

	"websocket_text":   {websocketPath, "TextStage"},
	"websocket_binary": {websocketPath, "BinaryStage"},
}

// Names returns the short names in order.
func Names() []string { return slices.Sorted(maps.Keys(Types)) }

// Owning returns the short name of the built-in in whose own package t is
// declared, or "".
func Owning(t types.Type) string {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return ""
	}
	name, ok := strings.CutPrefix(named.Obj().Pkg().Path(), gotype.Codec+"/")
	if !ok || !slices.Contains(Names(), name) {
		return ""
	}
	return name
}

// Imports reports whether a package is that of a built-in with the trait Imports.
func Imports(path string) bool {
	return slices.ContainsFunc(Names(), func(name string) bool { return Types[name].Path == path && traits[Types[name]].Imports })
}

// Is reports whether t is the type that s names.
func (s Symbol) Is(t types.Type) bool { return t != nil && gotype.Is(t, s.Path, s.Name) }

func symbolOf(obj types.Object) Symbol {
	if obj.Pkg() == nil {
		return Symbol{}
	}
	return Symbol{obj.Pkg().Path(), obj.Name()}
}

// receiverOf returns the type that declares f, or zero if f is no method.
func receiverOf(f *types.Func) Symbol {
	if f == nil || f.Signature().Recv() == nil {
		return Symbol{}
	}
	t := gotype.Named(f.Signature().Recv().Type())
	if t == nil {
		return Symbol{}
	}
	return symbolOf(t.Obj())
}
