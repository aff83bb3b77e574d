package generate_test

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/generate"
	"github.com/loopgen/loopgen/internal/testkit"
)

const traitsModule = `
-- loopgen.yaml --
version: 1
name: traits
listeners:
  - {name: builtin, address: ":1", handlers: [codec: resp, type: ./h.Commands]}
  - {name: alias, address: ":2", handlers: [type: ./h.Alias, type: ./h.Commands]}
  - {name: embeds, address: ":3", handlers: [type: ./h.Embeds, type: ./h.Commands]}
  - {name: wraps, address: ":4", handlers: [type: ./h.Wraps, type: ./h.Commands]}
  - {name: replaces, address: ":5", handlers: [type: ./h.Replaces, type: ./h.Bytes]}
  - {name: line, address: ":6", handlers: [codec: line, type: ./h.Lines]}
  - {name: none, address: ":7", handlers: [type: ./h.Lines]}
-- h/h.go --
package h

import (
	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

type (
	Alias    = resp.Codec
	Embeds   struct{ resp.Codec }
	Wraps    struct{ Embeds }
	Replaces struct{ resp.Codec }
	Commands struct{}
	Bytes    struct{}
	Lines    struct{}
)

func (w *Wraps) Decode(in []byte, atEOF bool) (resp.Command, int, error) { return w.Codec.Decode(in, atEOF) }
func (*Replaces) Decode(in []byte, _ bool) ([]byte, int, error)          { return in, len(in), nil }
func (Commands) OnMessage(loop.Conn[resp.Reply], resp.Command) error     { return nil }
func (Bytes) OnMessage(loop.Conn[resp.Reply], []byte) error              { return nil }
func (Lines) OnMessage(loop.Conn[[]byte], []byte) error                  { return nil }
`

func TestAPipelineHasTheTraitsOfItsCodec(t *testing.T) {
	t.Parallel()
	dir := testkit.Module(t, txtar.Parse([]byte(traitsModule)).Files...)
	file, err := generate.Generate(filepath.Join(dir, "loopgen.yaml"))
	testkit.Must(t, err)

	readsAhead := map[string]bool{"builtin": true, "alias": true, "embeds": true, "wraps": true}
	for _, p := range file.Plan.Pipelines() {
		if got, want := p.Traits.ReadAhead, readsAhead[p.Name]; got != want {
			t.Errorf("%s: ReadAhead is %t, want %t", p.Name, got, want)
		}
	}
}
