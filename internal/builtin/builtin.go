// Package builtin lists the handlers that a spec names with codec:, for the
// planner and the JSON Schema alike.
package builtin

import (
	"maps"
	"slices"

	"github.com/loopgen/loopgen/internal/gotype"
)

// A Type is an ordinary handler, which has a short name too.
type Type struct{ Path, Name string }

// Types are by their short names.
var Types = map[string]Type{
	"line":         {gotype.Codec, "Line"},
	"delimiter":    {gotype.Codec, "Delimiter"},
	"fixed_length": {gotype.Codec, "FixedLength"},
	"varint":       {gotype.Codec, "Varint"},
	"length_field": {gotype.Codec, "LengthField"},
	"http1":        {gotype.HTTP1, "Codec"},
	"websocket":    {gotype.Codec + "/websocket", "Codec"},
	"resp":         {gotype.Codec + "/resp", "Codec"},

	"log":            {gotype.Codec, "Log"},
	"binary":         {gotype.Codec, "Binary"},
	"binary_decoder": {gotype.Codec, "BinaryDecoder"},
	"binary_encoder": {gotype.Codec, "BinaryEncoder"},
	"json":           {gotype.Codec + "/json", "Stage"},
	"json_decoder":   {gotype.Codec + "/json", "Decoder"},
	"json_encoder":   {gotype.Codec + "/json", "Encoder"},

	"websocket_text":   {gotype.Codec + "/websocket", "TextStage"},
	"websocket_binary": {gotype.Codec + "/websocket", "BinaryStage"},
}

// Names returns the short names in order.
func Names() []string { return slices.Sorted(maps.Keys(Types)) }
