package generate_test

import (
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopgen/loopgen/internal/testkit"
)

func TestAServerThatOnlyWritesJSONLinksNoGzip(t *testing.T) {
	t.Parallel()
	dir := testkit.Module(t, txtar.Parse([]byte(`-- loopgen.yaml --
version: 1
name: app
listeners: [{address: 0, handlers: [codec: http1, {type: API, routes: {/: Get}}]}]
-- app.go --
package app

import (
	"context"

	"github.com/loopgen/loopgen/runtime/codec/http1"
)

type API struct{}

func (API) Get(context.Context, http1.Request) (int, error) { return 1, nil }
`)).Files...)
	mustGenerate(t, dir)
	if deps := testkit.Go(t, dir, "list", "-deps"); strings.Contains(deps, "compress/") || !strings.Contains(deps, "encoding/json") {
		t.Errorf("it imports:\n%s", deps)
	}
}
