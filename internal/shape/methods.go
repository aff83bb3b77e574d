package shape

import (
	"go/types"

	"github.com/loopgen/loopgen/internal/gotype"
)

var (
	integer = Exactly(types.Typ[types.Int])
	bytes   = Exactly(gotype.Bytes)
	addr    = Named("net", "Addr")
)

func event(name string) Shape {
	return Shape{name, "(c loop.Conn[Out]) error", []Slot{Conn}, []Slot{Error}}
}

// The methods of a handler.
var (
	Decode = Shape{"Decode", "(in []byte, atEOF bool) (msg In, n int, err error)",
		[]Slot{bytes, Exactly(types.Typ[types.Bool])}, []Slot{Next, integer, Error}}
	Encode   = Shape{"Encode", "(dst []byte, msg Out) ([]byte, error)", []Slot{bytes, Reply}, []Slot{bytes, Error}}
	Stage    = Shape{"OnMessage", "(c loop.Conn[Out], msg In) (Next, error)", []Slot{Conn, In}, []Slot{Next, Error}}
	Write    = Shape{"OnWrite", "(msg Reply) (Out, error)", []Slot{Reply}, []Slot{Out, Error}}
	Last     = Shape{"OnMessage", "(c loop.Conn[Out], msg In) error", []Slot{Conn, In}, []Slot{Error}}
	Replying = Shape{"OnMessage", "(r loop.Reply[Out], msg In) error", []Slot{ReplyHandle, In}, []Slot{Error}}
	Serve    = Shape{"Serve", "(ctx context.Context, msg In) (Out, error)", []Slot{Context, In}, []Slot{Out, Error}}
	OneWay   = Shape{"Serve", "(ctx context.Context, msg In) error", []Slot{Context, In}, []Slot{Error}}

	Events = []Shape{
		event("OnOpen"),
		{"OnIdle", "(c loop.Conn[Out], kind loop.Idle) error", []Slot{Conn, Named(gotype.Loop, "Idle")}, []Slot{Error}},
		event("OnWritable"), event("OnEOF"), event("OnShutdown"),
		{"OnError", "(c loop.Conn[Out], err error) error", []Slot{Conn, Error}, []Slot{Error}},
		{"OnClose", "(c loop.Conn[Out], cause error)", []Slot{Conn, Error}, nil},
	}
	// Handler has a shape for each name.
	Handler = append([]Shape{Decode, Encode, Last, Write, Serve}, Events...)
)

// The methods of a type of the user's in a protocol's message.
var (
	AppendBinary    = Shape{"AppendBinary", "(b []byte) ([]byte, error)", []Slot{bytes}, []Slot{bytes, Error}}
	UnmarshalBinary = Shape{"UnmarshalBinary", "(b []byte) error", []Slot{bytes}, []Slot{Error}}
	UnmarshalAt     = Shape{"UnmarshalAt", "(message []byte, at int) (end int, err error)", []Slot{bytes, integer}, []Slot{integer, Error}}
)

// The methods of state, and of the other types that a spec names.
var (
	Run     = Shape{"Run", "(ctx context.Context) error", []Slot{Context}, []Slot{Error}}
	Ready   = Shape{"Ready", "(ctx context.Context) error", []Slot{Context}, []Slot{Error}}
	Close   = []Shape{{"Close", "() error", nil, []Slot{Error}}, {"Close", "()", nil, nil}}
	Chooser = Shape{"Choose", "(g *loop.Group, peer netip.AddrPort) int", []Slot{PointerTo(gotype.Loop, "Group"), Named("net/netip", "AddrPort")}, []Slot{integer}}
	Reject  = Shape{"Reject", "(l loop.Loop, task func()) error",
		[]Slot{Named(gotype.Loop, "Loop"), Exactly(types.NewSignatureType(nil, nil, nil, nil, nil, false))}, []Slot{Error}}
	Acceptor = []Shape{
		{"OnListen", "(local net.Addr) error", []Slot{addr}, []Slot{Error}},
		{"OnAccept", "(remote net.Addr) error", []Slot{addr}, []Slot{Error}},
		{"OnClose", "(cause error)", []Slot{Error}, nil},
	}
)
