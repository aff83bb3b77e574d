package protocols

import (
	"encoding"
	"fmt"
	"reflect"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/protocols/fixture"
	"github.com/loopgen/loopgen/internal/e2e/protocols/fixture/tables"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/wire"
)

// start serves on one loop, so that a task waits for the whole of a read.
func start(t *testing.T, gate fixture.Gate) *fixture.Server {
	testkit.NoLeaks(t)
	s, err := fixture.New(fixture.Config{Threads: 1, Gate: gate, Logger: testkit.NewLog(t).Logger()})
	testkit.Must(t, err)
	testkit.Start(t, s)
	return s
}

// rows have the same shape for each n and other content, so any that are overwritten show.
func rows(n uint16) []tables.Row {
	return []tables.Row{
		{Name: fmt.Appendf(nil, "first %03d", n), Values: []uint16{n, n + 1, n + 2}},
		{Name: fmt.Appendf(nil, "second %03d", n), Values: []uint16{^n}},
	}
}

func echo(n uint16) tables.Request {
	return tables.Request{ID: n, Body: tables.Echo{Rows: rows(n)}.RequestBody()}
}

func table(n uint16) tables.Response {
	return tables.Response{ID: n, Op: 1, Body: tables.Table{Rows: rows(n)}.ResponseBody()}
}

func marshal(t *testing.T, m encoding.BinaryMarshaler) string {
	t.Helper()
	b, err := m.MarshalBinary()
	testkit.Must(t, err)
	return string(b)
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// dial returns a client, and a function that checks its next response.
func dial(t *testing.T, s *fixture.Server) (*testkit.Client, func(tables.Response)) {
	c := testkit.Dial(t, s.StreamAddr())
	responses := wire.NewReader(c, new(tables.ClientCodec).Decode)
	return c, func(want tables.Response) {
		t.Helper()
		got, err := responses.Read()
		testkit.Must(t, err)
		same(t, got, want)
	}
}
