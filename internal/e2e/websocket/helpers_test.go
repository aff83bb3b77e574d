package websocket_test

import (
	"errors"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loopgen/loopgen/internal/e2e/websocket/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/wstest"
	"github.com/loopgen/loopgen/runtime/codec/websocket"
	"github.com/loopgen/loopgen/runtime/looptest"
)

type (
	Conn    = fixture.Conn
	Hooks   = fixture.Hooks
	Message = websocket.Message
)

const (
	final = wstest.Final
	more  = wstest.Continuation
	text  = wstest.Text
	data  = wstest.Binary
	bye   = wstest.Close
	ping  = wstest.Ping
	pong  = wstest.Pong
)

var (
	fragment = wstest.Client // with no final bit, unless it is given
	reply    = wstest.Server
	status   = wstest.Status
	repeat   = strings.Repeat
)

func frame(opcode byte, payload string) string { return wstest.Client(final|opcode, payload) }

// A rig is the generated server on looptest's network.
type rig struct {
	*looptest.Network[*fixture.Server]
	t      *testing.T
	log    *testkit.Log
	causes []error
}

// simulate runs test in a bubble. The hooks must not hold channels made outside it.
func simulate(t *testing.T, hooks Hooks, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, log: testkit.NewLog(t)}
		hooks.Close = func(cause error) { r.causes = append(r.causes, cause) }
		r.Network = looptest.Start(t, fixture.New, fixture.Config{Hooks: &hooks, Logger: r.log.Logger()})
		test(r)
	})
}

func (r *rig) open() *looptest.Peer { return r.openAt(r.Server.PlainAddr(), "/") }

// tuned has max_message 1000, pings every 10s, pong_timeout 25s, close_timeout 2s,
// and goes on reading from a peer that does not.
func (r *rig) tuned() *looptest.Peer { return r.openAt(r.Server.TunedAddr(), "/") }

func (r *rig) openAt(addr net.Addr, path string) *looptest.Peer {
	r.t.Helper()
	p := r.DialTo(addr)
	p.Send(wstest.Handshake(path))
	p.Expect(wstest.Accepted + "\r\n")
	return p
}

// cause takes the cause of the one connection that has closed.
func (r *rig) cause() error {
	r.t.Helper()
	if len(r.causes) != 1 {
		r.t.Fatalf("the causes so far are %v, want one", r.causes)
	}
	cause := r.causes[0]
	r.causes = nil
	return cause
}

func (r *rig) expectCause(want websocket.CloseError) {
	r.t.Helper()
	cause := r.cause()
	if got, ok := errors.AsType[*websocket.CloseError](cause); !ok || *got != want {
		r.t.Errorf("closed with %v, want %v", cause, &want)
	}
}

func (r *rig) expectCauseIs(want error) {
	r.t.Helper()
	if cause := r.cause(); !errors.Is(cause, want) {
		r.t.Errorf("closed with %v, want %v", cause, want)
	}
}

func (r *rig) expectOpen(p *looptest.Peer) {
	r.t.Helper()
	if p.Closed() || len(r.causes) > 0 {
		r.t.Fatalf("the connection has closed: %v", r.causes)
	}
}

func (r *rig) expectLogged(text string, want int) {
	r.t.Helper()
	if n := strings.Count(r.log.String(), text); n != want {
		r.t.Errorf("the log has %q %d times, want %d", text, n, want)
	}
}

// expectFailure expects before, then a Close frame with that code, then the end.
func (r *rig) expectFailure(p *looptest.Peer, before string, code uint16) {
	r.t.Helper()
	out := p.Output()
	last, ok := strings.CutPrefix(out, before)
	if !ok || len(last) < 4 || last != reply(bye, status(code, last[4:])) {
		r.t.Fatalf("got %.300q, want %.300q and then a close with %d", out, before, code)
	}
	p.ExpectEOF()
}
