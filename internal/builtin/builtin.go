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

// Traits are what a built-in's methods do not say about where it can stand.
type Traits struct {
	TakesFrames bool     // each message must be a whole frame
	NoClient    string   // if it is only a server's side, what a client does instead
	ALPN        []string // the protocols that it speaks, the best first; nil if they have no names
}

var httpALPN = []string{"http/1.1", "http/1.0"}

var traits = map[Type]Traits{
	Types["http1"]:          {ALPN: httpALPN, NoClient: "to send requests, use net/http's client in a blocking route"},
	Types["websocket"]:      {ALPN: httpALPN, NoClient: "dial with a WebSocket library, from a goroutine or a blocking route"},
	Types["resp"]:           {NoClient: "it reads commands and writes replies; give the client a codec of your own that does the reverse"},
	Types["binary_decoder"]: {TakesFrames: true},
	Types["json_decoder"]:   {TakesFrames: true},
}

// TraitsOf returns those of the type that declares a handler's Decode or OnMessage.
func TraitsOf(path, name string) Traits { return traits[Type{path, name}] }

// Names returns the short names in order.
func Names() []string { return slices.Sorted(maps.Keys(Types)) }
