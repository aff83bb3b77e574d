package generate_test

import (
	"fmt"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/testkit"
)

const requestsHandlers = `package app

import (
	"context"
	"crypto/cipher"
	"net/http"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

type (
	Plain struct {
		Name string
		At   time.Time
	}
	Borrowed struct{ Parts [][]byte }

	Now              struct{}
	Later[In, O any] struct{}
	Blocks[T any]    struct{}
	Web              struct{}
	Embeds           struct{ resp.Codec }
	To[T any]        struct{}
	Numbers[T any]   struct{ n int }
	Seals            struct{ stream cipher.Stream }
	Empty            struct{}
	Watches          struct{}

	ToPlain         = To[Plain]
	ToBorrowed      = To[Borrowed]
	BlocksBorrowed  = Blocks[Borrowed]
	NumbersBytes    = Numbers[[]byte]
	NumbersPlain    = Numbers[Plain]
	NumbersBorrowed = Numbers[Borrowed]
)

func (Now) OnMessage(loop.Conn[[]byte], []byte) error           { return nil }
func (Later[In, O]) OnMessage(loop.Reply[O], In) error          { return nil }
func (Later[In, O]) OnError(_ loop.Conn[O], err error) error    { return err }
func (Blocks[T]) Serve(context.Context, T) ([]byte, error)      { return nil, nil }
func (Web) Later(loop.Reply[http1.Response], http1.Request) error { return nil }
func (Web) Std(http.ResponseWriter, *http.Request)              {}
func (To[T]) OnMessage(loop.Conn[[]byte], []byte) (T, error)    { return *new(T), nil }
func (*Numbers[T]) OnWrite(T) ([]byte, error)                   { return nil, nil }
func (Seals) OnWrite(msg []byte) ([]byte, error)                { return msg, nil }
func (*Empty) OnWrite(msg []byte) ([]byte, error)               { return msg, nil }
func (Watches) OnError(_ loop.Conn[[]byte], err error) error    { return err }
`

func TestRequestsOfAPipeline(t *testing.T) {
	t.Parallel()
	const tcp, udp, eight = "tcp", "udp", "in_flight: 8"
	one, ordered := &plan.Requests{InFlight: 1}, &plan.Requests{InFlight: 8, Ordered: true}
	holding := &plan.Requests{InFlight: 8, Ordered: true, HoldsMessages: true}
	tests := []struct {
		name, network, replies, handlers string
		want                             *plan.Requests
		cancels, origins                 bool
	}{
		{name: "none", network: tcp, handlers: "codec: line, type: Now"},
		{name: "only on_eof", network: tcp, replies: "on_eof: cancel", handlers: "codec: line, type: Now", cancels: true},
		{name: "reply", network: tcp, handlers: "codec: line, type: Later", want: one},
		{name: "ordered", network: tcp, replies: eight, handlers: "codec: line, type: Later", want: ordered},
		{name: "any order", network: tcp, replies: "in_flight: 8, order: any, timeout: 2s", handlers: "type: NumbersBytes, type: Later",
			want: &plan.Requests{InFlight: 8, Timeout: 2 * time.Second}},
		{name: "two OnErrors", network: tcp, handlers: "codec: line, type: Watches, type: Later", want: one, origins: true},

		{name: "resp", network: tcp, replies: eight, handlers: "codec: resp, type: Later", want: ordered, cancels: true, origins: true},
		{name: "embedded resp", network: tcp, replies: eight, handlers: "type: Embeds, type: Later", want: ordered, cancels: true, origins: true},
		{name: "resp finishes", network: tcp, replies: "on_eof: finish", handlers: "codec: resp, type: Later", want: one, origins: true},
		{name: "http", network: tcp, handlers: "codec: http1, {type: Web, routes: {GET /: Later}}", want: one, cancels: true},
		{name: "net http", network: tcp, handlers: "codec: http1, {type: Web, routes: {GET /: Std}}", cancels: true},

		{name: "udp reply", network: udp, handlers: "type: Later", want: &plan.Requests{InFlight: 65536, Refuses: true, Timeout: 30 * time.Second}},
		{name: "udp untimed", network: udp, replies: "timeout: 0", handlers: "type: Later", want: &plan.Requests{InFlight: 65536, Refuses: true}},
		{name: "udp resp", network: udp, handlers: "codec: resp, type: Later", want: &plan.Requests{InFlight: 65536, Refuses: true, Timeout: 30 * time.Second}, origins: true},
		{name: "udp blocks", network: udp, handlers: "type: Blocks", want: &plan.Requests{InFlight: 256, Clone: plan.CloneBytes}},

		{name: "blocks alone", network: tcp, handlers: "codec: line, type: ToBorrowed, type: Blocks", want: one, origins: true},
		{name: "blocks on values", network: tcp, replies: eight, handlers: "codec: line, type: ToPlain, type: Blocks", want: ordered, origins: true},
		{name: "blocks on json", network: tcp, replies: eight, handlers: "codec: line, codec: json_decoder, type: BlocksBorrowed",
			want: &plan.Requests{InFlight: 8, Ordered: true, Weighs: true}, origins: true},
		{name: "blocks on slices", network: tcp, replies: eight, handlers: "codec: line, type: ToBorrowed, type: Blocks",
			want: &plan.Requests{InFlight: 8, Ordered: true, CopiesInput: true}, origins: true},

		{name: "numbered bytes", network: tcp, replies: eight, handlers: "type: NumbersBytes, type: Later", want: holding},
		{name: "numbered values", network: tcp, replies: eight, handlers: "type: NumbersPlain, type: Later", want: holding},
		{name: "numbered slices", network: tcp, replies: eight, handlers: "type: NumbersBorrowed, type: Later", want: ordered},
		{name: "sealed", network: tcp, replies: eight, handlers: "type: Seals, type: Later", want: holding},
		{name: "no state", network: tcp, replies: eight, handlers: "type: Empty, type: Later", want: ordered},
	}
	source := "version: 1\nname: app\nlisteners:\n"
	for i, test := range tests {
		source += fmt.Sprintf("  - {name: %s, address: '%s://:%d', replies: {%s}, handlers: [%s]}\n", test.name, test.network, i+1, test.replies, test.handlers)
	}
	dir := testkit.Module(t, txtar.File{Name: "loopgen.yaml", Data: []byte(source)}, txtar.File{Name: "app.go", Data: []byte(requestsHandlers)})
	file, err := generate.Generate(filepath.Join(dir, "loopgen.yaml"))
	testkit.Must(t, err)

	for i, test := range tests {
		p := file.Plan.Listeners[i].Pipeline
		if !reflect.DeepEqual(p.Requests, test.want) {
			t.Errorf("%s: got %+v, want %+v", test.name, p.Requests, test.want)
		}
		if p.CancelOnEOF != test.cancels || p.Origins != test.origins {
			t.Errorf("%s: CancelOnEOF is %t and Origins %t, want %t and %t", test.name, p.CancelOnEOF, p.Origins, test.cancels, test.origins)
		}
	}
}
