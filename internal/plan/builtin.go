package plan

import (
	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/spec"
)

// A builtin is an ordinary handler with a short name.
type builtin struct{ path, name string }

var builtins = map[string]builtin{
	"line":         {gotype.Codec, "Line"},
	"delimiter":    {gotype.Codec, "Delimiter"},
	"fixed_length": {gotype.Codec, "FixedLength"},
	"varint":       {gotype.Codec, "Varint"},
	"length_field": {gotype.Codec, "LengthField"},
	"http1":        {gotype.HTTP1, "Codec"},
	"websocket":    {gotype.Codec + "/websocket", "Codec"},
	"resp":         {gotype.Codec + "/resp", "Codec"},

	"binary":         {gotype.Codec, "Binary"},
	"binary_decoder": {gotype.Codec, "BinaryDecoder"},
	"binary_encoder": {gotype.Codec, "BinaryEncoder"},
	"json":           {gotype.Codec + "/json", "Stage"},
	"json_decoder":   {gotype.Codec + "/json", "Decoder"},
	"json_encoder":   {gotype.Codec + "/json", "Encoder"},

	"websocket_text":   {gotype.Codec + "/websocket", "TextStage"},
	"websocket_binary": {gotype.Codec + "/websocket", "BinaryStage"},
}

// handlerRef returns the type of h, or nil for a built-in that does not exist.
func handlerRef(h spec.Handler) *spec.TypeRef {
	for name, b := range builtins {
		if h.Type == nil && spec.Fold(name) == spec.Fold(h.Codec.Value) {
			return &spec.TypeRef{Package: b.path, Name: b.name, Pos: h.Codec.Pos}
		}
	}
	return h.Type
}
