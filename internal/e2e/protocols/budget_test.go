package protocols

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/loopgen/loopgen/internal/e2e/protocols/fixture"
	"github.com/loopgen/loopgen/internal/e2e/protocols/fixture/tables"
	"github.com/loopgen/loopgen/internal/testkit"
)

func TestARequestThatBlocksCountsByItsLists(t *testing.T) {
	const requests, emptyRows = 16, 255 // of two bytes each
	gate := make(fixture.Gate)
	s := start(t, gate)
	defer close(gate)
	c, _ := dial(t, s)
	c.Send(strings.Repeat(marshal(t, tables.Request{Body: tables.Hold{Rows: make([]tables.Row, emptyRows)}.RequestBody()}), requests))
	testkit.Eventually(t, "the lists to count", func() bool {
		return s.Stats().Memory.Used >= requests*emptyRows*int64(unsafe.Sizeof(tables.Row{}))-64<<10 // the count lags by that
	})
}
