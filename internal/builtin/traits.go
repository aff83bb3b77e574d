package builtin

import (
	"go/types"

	"github.com/loopgen/loopgen/internal/gotype"
	"github.com/loopgen/loopgen/internal/stagerule"
)

// A Protocol names a family of codecs that one planner serves.
type Protocol string

// HTTP is that of the codecs whose messages are Request and Response.
const HTTP Protocol = "HTTP"

// The messages of HTTP, in every version.
var (
	Request  = Symbol{gotype.HTTP1, "Request"}
	Response = Symbol{gotype.HTTP1, "Response"}
)

// Traits are what a built-in's methods do not say about it. A handler of the
// user's own has the zero value.
type Traits struct {
	// Of a codec.
	Protocol      Protocol
	Message       Symbol   // what Decode yields, if that is a type of its own
	Reply         Symbol   // what Encode takes, likewise
	Carried       bool     // a stage may pass a Message on in a field with the Message's name
	ALPN          []string // the protocols that it speaks, the best first; nil if they have no names
	NoClient      string   // if it is only a server's side, what a client does instead
	NoServer      string   // if it is only a client's side, what a listener does instead
	StreamOnly    bool     // it cannot serve datagrams
	AlwaysReplies bool     // a message gets a reply even if its method gives none
	ReadAhead     bool     // its clients may write a whole pipeline before they read
	Scratch       bool     // a message may point into memory of its own, which it reuses
	Bounded       bool     // a setting that is left out has the max of its tag
	CancelOnEOF   bool     // a client that ends its input has left
	OneAtATime    bool     // a connection has at most one request open
	Multiplexes   bool     // each stream of a connection gets a pipeline; its method Accept has the connection itself
	InOrder       bool     // its replies have no id, and are matched by their order
	ReadBuffer    int      // a client's default max_read_buffer, if its replies can be longer than the usual one
	Pooled        string   // a method that tells it that its client has a pool

	// Of a stage.
	TakesFrames bool   // each message must be a whole frame
	Copies      bool   // what it yields shares no bytes with its input
	JSON        bool   // generated code reads or writes its messages for it
	ReadsBy     string // the method of a message that it gives its input to
	WritesBy    string // the method of a message that it gets its output from
	Prefers     string // and one that it calls instead, if the message has it

	// Of a stage of HTTP.
	Preflights bool         // it answers the OPTIONS that a browser sends ahead of a request
	Common     bool         // it keeps nothing for a connection, so the server builds one for all
	Check      SettingCheck // and then its method Prepare does the same when the server is built
	Imports    bool         // its package needs modules that the rest of the runtime does not

	Stub Stub
}

// Stub says how loopgen stub writes a method that follows the codec.
type Stub struct {
	Param string // the name of a parameter that takes the Message
	// A new method tells the client that it is not implemented by returning Error, or
	// else by writing Reply.
	Error, Reply Expr
}

// An Expr is Go source. Format takes the qualified Symbol, and then a message.
type Expr struct {
	Symbol
	Format string
}

var httpALPN = []string{"http/1.1", "http/1.0"}

func httpTraits(multiplexes bool, alpn []string) Traits {
	return Traits{
		Protocol: HTTP, Message: Request, Reply: Response, Carried: true, ALPN: alpn, StreamOnly: true, AlwaysReplies: true,
		CancelOnEOF: true, OneAtATime: true, InOrder: true, Multiplexes: multiplexes,
		NoClient: "to send requests, use net/http's client in a blocking route",
		Stub:     Stub{Param: "r", Error: Expr{Symbol{gotype.HTTP1, "Error"}, `&%s{Status: 501, Message: "%s"}`}},
	}
}

var traits = map[Symbol]Traits{
	Types["http1"]: httpTraits(false, httpALPN),
	Types["http"]:  httpTraits(true, append([]string{"h2"}, httpALPN...)),
	Types["websocket"]: {
		Scratch:  true,
		ALPN:     httpALPN,
		NoClient: "dial with a WebSocket library, from a goroutine or a blocking route",
	},
	Types["resp"]: {
		Message: Symbol{respPath, "Command"}, Reply: Symbol{respPath, "Reply"}, ReadAhead: true, Scratch: true, CancelOnEOF: true, InOrder: true,
		NoClient: "write codec: resp_client, which sends commands and reads replies",
		Stub:     Stub{Param: "cmd", Reply: Expr{Symbol{respPath, "Error"}, `%s("ERR %s")`}},
	},
	Types["resp_client"]: {
		Message: Symbol{respPath, "Reply"}, Reply: Symbol{respPath, "Command"}, StreamOnly: true, ReadBuffer: 1 << 30, Pooled: "Pooled",
		NoServer: "write codec: resp, which reads commands and sends replies",
		Stub:     Stub{Param: "reply"},
	},
	Types["cors"]:           {Common: true, Check: checkCORS, Preflights: true},
	Types["request_id"]:     {Common: true, Check: only("header", stagerule.CheckIDField)},
	Types["compress"]:       {Common: true, Check: only("types", stagerule.CheckMediaTypes), Imports: true},
	Types["trace"]:          {Common: true, Imports: true},
	Types["binary_decoder"]: {TakesFrames: true, ReadsBy: "UnmarshalBinary"},
	Types["binary_encoder"]: {WritesBy: "MarshalBinary", Prefers: "AppendBinary"},
	Types["json_decoder"]:   {TakesFrames: true, Copies: true, JSON: true},
	Types["json_encoder"]:   {JSON: true},
}

// OfMethod returns the traits of the built-in that declares f, which may be nil.
// A type that embeds a built-in so has its traits for each method that it inherits.
func OfMethod(f *types.Func) Traits { return traits[receiverOf(f)] }

// OfType returns the traits of the built-in that t is. A type that embeds one has none.
func OfType(t *types.Named) Traits { return traits[symbolOf(t.Obj())] }

// OfCodec returns the traits of the built-in that a codec is or embeds.
//
// A Decode of the codec's own keeps them if it yields the built-in's messages. It
// may read another wire format, though, so it loses ALPN, NoClient and NoServer.
func OfCodec(codec types.Type) Traits {
	decode := gotype.Method(codec, "Decode")
	if decode == nil || decode.Signature().Results().Len() == 0 {
		return Traits{}
	}
	if t, ok := traits[receiverOf(decode)]; ok {
		return t
	}
	yields := decode.Signature().Results().At(0).Type()
	for _, embedded := range gotype.Embedded(codec) {
		if t := traits[symbolOf(embedded)]; t.Message.Is(yields) {
			t.ALPN, t.NoClient, t.NoServer = nil, "", ""
			return t
		}
	}
	return Traits{}
}

// OfMessage returns the traits of a codec whose Message is t, or is carried by t.
func OfMessage(t types.Type) Traits {
	return find(func(codec Traits) bool {
		_, ok := codec.MessageIn(t)
		return ok
	})
}

// OfReply returns the traits of a codec whose Reply is t.
func OfReply(t types.Type) Traits {
	return find(func(codec Traits) bool { return codec.Reply.Is(t) })
}

// Yielding returns the short name of the codec whose Message is t, or "".
func Yielding(t types.Type) string {
	return findName(func(codec Traits) bool { return codec.Message.Is(t) })
}

// Accepting returns the short name of the codec whose Reply is t, or "".
func Accepting(t types.Type) string {
	return findName(func(codec Traits) bool { return codec.Reply.Is(t) })
}

func find(matches func(Traits) bool) Traits { return traits[Types[findName(matches)]] }

func findName(matches func(Traits) bool) string {
	for _, name := range Names() {
		if matches(traits[Types[name]]) {
			return name
		}
	}
	return ""
}

// MessageIn reports whether t is the codec's Message or carries it, and returns the
// fields that lead to it.
func (codec Traits) MessageIn(t types.Type) (fields []string, ok bool) {
	fields, ok = gotype.PathByName(t, codec.Message.Name, codec.Message.Is)
	return fields, ok && (codec.Carried || fields == nil)
}

// StubImports lists the packages that the Expr of some Stub names.
func StubImports() (paths []string) {
	for _, name := range Names() {
		stub := traits[Types[name]].Stub
		for _, e := range []Expr{stub.Error, stub.Reply} {
			if e.Path != "" {
				paths = append(paths, e.Path)
			}
		}
	}
	return paths
}
