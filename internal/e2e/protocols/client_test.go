package protocols

import (
	"errors"
	"net"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/protocols/fixture"
	"github.com/loopgen/loopgen/internal/e2e/protocols/fixture/probe"
	"github.com/loopgen/loopgen/internal/e2e/protocols/fixture/tables"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/codec/wire"
	"github.com/loopgen/loopgen/runtime/loop"
)

type pool = loop.Pool[tables.Request, tables.Response]

const calls = 50

func TestDialedClient(t *testing.T) {
	s := start(t, nil)
	l, responses := s.WorkerGroup().Loop(0), make(chan tables.Response, calls)
	testkit.Must(t, l.Execute(func() {
		c := s.DialedDialer().Dial(l, s.StreamAddr().String(), &fixture.Collector{Responses: responses})
		for n := range uint16(calls) {
			if err := c.Write(echo(n)); err != nil {
				t.Error(err)
			}
		}
	}))
	for n := range uint16(calls) {
		same(t, testkit.Receive(t, "a response", responses), table(n))
	}
}

type result struct {
	body tables.ResponseBody
	err  error
}

// callAll makes n calls in one turn.
func callAll(t *testing.T, s *fixture.Server, p pool, addr net.Addr, n uint16) []chan result {
	l, results := s.WorkerGroup().Loop(0), make([]chan result, n)
	for i := range results {
		results[i] = make(chan result, 1)
	}
	testkit.Must(t, l.Execute(func() {
		for i := range n {
			p.Call(l, addr.String(), echo(i), func(m tables.Response, err error) { results[i] <- result{m.Body.Clone(), err} })
		}
	}))
	return results
}

func TestPools(t *testing.T) {
	s := start(t, nil)
	for name, p := range map[string]pool{"by order": s.OrderedPool(), "by id": s.TaggedPool()} {
		t.Run(name, func(t *testing.T) {
			for n, done := range callAll(t, s, p, s.StreamAddr(), calls) {
				same(t, testkit.Receive(t, "a result", done), result{body: table(uint16(n)).Body})
			}

			var kept []tables.Response
			for n := range uint16(calls) {
				m, err := p.Do(t.Context(), s.StreamAddr().String(), echo(n))
				testkit.Must(t, err)
				kept = append(kept, m)
			}
			for n, m := range kept {
				same(t, m.Body, table(uint16(n)).Body)
			}

			_, err := p.Do(t.Context(), s.StreamAddr().String(), tables.Request{Body: tables.Echo{Rows: make([]tables.Row, 256)}.RequestBody()})
			if _, ok := errors.AsType[*wire.Error](err); !ok {
				t.Errorf("a request with too many rows: %v", err)
			}
		})
	}
}

// upstream makes three calls to the test, and returns the ids that came.
func upstream(t *testing.T, s *fixture.Server, p pool) (peer *testkit.Client, ids []uint16, results []chan result) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer func() { _ = listener.Close() }()
	results = callAll(t, s, p, listener.Addr(), 3)
	conn, err := listener.Accept()
	testkit.Must(t, err)
	peer = testkit.NewClient(t, conn)
	requests := wire.NewReader(peer, new(tables.Codec).Decode)
	for range results {
		m, err := requests.Read()
		testkit.Must(t, err)
		ids = append(ids, m.ID)
	}
	return peer, ids, results
}

// cut is a response whose table lacks its one row.
func cut(id uint16) string { return string([]byte{0, 4, byte(id >> 8), byte(id), 1, 1}) }

func TestBadReplyByID(t *testing.T) {
	s := start(t, nil)
	peer, ids, results := upstream(t, s, s.TaggedPool())
	peer.Send(marshal(t, table(ids[2])) + cut(ids[1]) + marshal(t, table(ids[0])))
	for _, i := range []int{0, 2} {
		same(t, testkit.Receive(t, "a result", results[i]), result{body: table(ids[i]).Body})
	}
	err := testkit.Receive(t, "a result", results[1]).err
	if _, ok := errors.AsType[*wire.Error](err); !ok || errors.Is(err, loop.ErrClosed) {
		t.Errorf("got %v, want only a bad response", err)
	}
	hasNoHeader(t, err)
}

// A proxy's OnError would take one for its own client's.
func hasNoHeader(t *testing.T, err error) {
	t.Helper()
	if bad, ok := errors.AsType[*tables.ResponseError](err); ok {
		t.Errorf("a call's error has the header %v", bad.Header)
	}
}

func TestBadReplyByOrder(t *testing.T) {
	s := start(t, nil)
	peer, _, results := upstream(t, s, s.OrderedPool())
	peer.Send(marshal(t, table(0)) + cut(1) + marshal(t, table(2)))
	same(t, testkit.Receive(t, "a result", results[0]), result{body: table(0).Body})
	for _, done := range results[1:] {
		got := testkit.Receive(t, "a result", done)
		if !errors.Is(got.err, loop.ErrClosed) || !errors.Is(got.err, codec.ErrBadMessage) {
			t.Errorf("got %v, want the end of the connection", got)
		}
		hasNoHeader(t, got.err)
	}
}

func TestPoolOfDatagrams(t *testing.T) {
	s := start(t, nil)
	var kept []probe.Probe
	for n := range uint16(calls) {
		m, err := s.ProberPool().Do(t.Context(), "udp://"+s.DatagramsAddr().String(), probe.Probe{Values: []uint16{n, ^n}})
		testkit.Must(t, err)
		kept = append(kept, m)
	}
	for n, m := range kept {
		same(t, m.Values, []uint16{uint16(n), ^uint16(n)})
	}
}
