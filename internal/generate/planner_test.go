package generate_test

import (
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/builtin"
	"github.com/loopgen/loopgen/internal/diag"
	"github.com/loopgen/loopgen/internal/plan"
	"github.com/loopgen/loopgen/internal/shape"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/spec"
)

const plannedModule = `
-- loopgen.yaml --
version: 1
name: planned
listeners:
  - {name: routed, address: ":1", handlers: [type: ./h.Codec, {type: ./h.Routed, routes: {"a*": Count}}]}
  - {name: staged, address: ":2", handlers: [codec: line, codec: json_decoder, type: ./h.Numbers]}
-- h/h.go --
package h

import "github.com/loopgen/loopgen/runtime/loop"

type (
	Codec   struct{}
	Routed  struct{}
	Numbers struct{}
)

func (Codec) Decode(in []byte, _ bool) (string, int, error) { return string(in), len(in), nil }
func (Routed) Count(msg string) int                         { return len(msg) }
func (Numbers) OnMessage(loop.Conn[[]byte], int) error      { return nil }
`

// globPlanner routes the messages of h.Codec, to methods of a shape of its own.
type globPlanner struct{}

type globs []string

func (globPlanner) Matches(h *plan.Draft) bool { return h.Label == "h.Codec" }
func (globPlanner) CheckRoutes(*plan.Draft)    {}

func (globPlanner) RouteShapes(spec.Handler) []plan.RouteShape {
	counter := shape.Shape{Params: []shape.Slot{shape.In}, Results: []shape.Slot{shape.Value}}
	return []plan.RouteShape{{Shape: counter, Call: plan.Call{Blocks: true}}}
}

func (globPlanner) Plan(_ *plan.Pipeline, handlers []*plan.Draft) plan.Extension {
	last := handlers[len(handlers)-1]
	key := last.Entry.Routes[0].Key.Text
	last.Router = &plan.Router{Routes: []plan.Route{{Call: last.RouteCalls[0]}}}
	return globs{key}
}

// stagePlanner notes the type that a stage has been found to yield.
type stagePlanner struct{}

type yields string

func (stagePlanner) Matches(h *plan.Draft) bool {
	return builtin.OfMethod(h.Method("OnMessage")).Copies
}

func (stagePlanner) Plan(p *plan.Pipeline, _ []*plan.Draft) plan.Extension {
	return yields(p.Last().In.String())
}

func TestPlannersExtendOnlyWhatTheyMatch(t *testing.T) {
	t.Parallel()
	files := txtar.Parse([]byte(plannedModule)).Files
	dir := testkit.Module(t, files...)
	s, err := spec.Parse(files[0].Name, files[0].Data)
	testkit.Must(t, err)
	var errs diag.List
	paths := plan.Paths{Dir: dir, Output: filepath.Join(dir, "generated", "server_gen.go")}
	p, err := plan.Build(s, paths, []plan.Planner{globPlanner{}, stagePlanner{}}, &errs)
	testkit.Must(t, err)
	testkit.Must(t, errs.Err(files[0].Name, files[0].Data))

	routed, staged := p.Listeners[0].Pipeline, p.Listeners[1].Pipeline
	if got, want := routed.Last().Calls(), []plan.Call{{Method: "Count", Blocks: true}}; !slices.Equal(got, want) {
		t.Errorf("the calls are %v, want %v", got, want)
	}
	if g, y := plan.ExtensionOf[globs](routed), plan.ExtensionOf[yields](routed); !slices.Equal(g, globs{"a*"}) || y != "" {
		t.Errorf("routed has %q and %q", g, y)
	}
	if g, y := plan.ExtensionOf[globs](staged), plan.ExtensionOf[yields](staged); g != nil || y != "int" {
		t.Errorf("staged has %q and %q", g, y)
	}
}
