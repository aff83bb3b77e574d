package nethttp

import (
	"bufio"
	"cmp"
	"errors"
	"net"
	"net/http"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/loop"
)

var errEngaged = errors.New("nethttp: cannot hijack a connection that a stage is switching, or awaits on")

// A hijack is a handler's wish for its connection. The loop fills it in.
type hijack struct {
	tunnel  *tunnel
	refusal error
}

// Hijack first sends what has been written, as net/http does.
func (w *writer) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	if !exchange.Request(w.request).Head().Version.Serial {
		return nil, nil, http.ErrNotSupported
	}
	part := offer{hijack: new(hijack)}
	switch {
	case w.switches():
		part.Response = http1.Response{Status: w.head.status, Header: w.head.fields, Body: w.buffer}
	case w.head.status != 0:
		w.Flush()
	}
	if w.err != nil {
		return nil, nil, w.err
	}
	err := w.x.send(&part)
	if part.hijack.tunnel == nil {
		return nil, nil, cmp.Or(part.hijack.refusal, err)
	}
	w.hijacked, w.begun, w.buffer, w.err = true, true, nil, http.ErrHijacked
	c := newHijacked(part.hijack.tunnel)
	return c, bufio.NewReadWriter(bufio.NewReader(c), bufio.NewWriter(c)), nil
}

// handOver writes the head and switches in one step, since the codec refuses input
// that comes between the two.
func (x *call) handOver(part *offer) error {
	scope := gen.ScopeOf(x.conn)
	if scope.HeldBy(conn.HoldAwait | conn.HoldSwitch) {
		part.hijack.refusal = errEngaged
		return nil
	}
	t := newTunnel(x.conn.LocalAddr(), x.conn.RemoteAddr())
	if x.timed != nil {
		t.cancel = x.timed.free()
	} else {
		t.cancel = x.task.Request.TakeContext()
	}
	defer func() { // a stage's OnWrite may fail, or panic
		if x.tunnel == nil {
			t.cancel()
		}
	}()
	if part.Status != 0 {
		if err := x.write(&part.Response); err != nil {
			return err
		}
	}
	if scope.Closing() {
		x.End(cmp.Or(scope.Cause(), loop.ErrClosed))
		return nil
	}
	x.exchange.Hijacked()

	x.mu.Lock()
	t.in.add(x.in.data.Bytes()) // what the handler has left of a body
	x.tunnel, x.ended, x.in.closed = t, http.ErrHijacked, true
	x.mu.Unlock()
	t.out = append(t.out, part.Body...)
	part.hijack.tunnel = t
	x.vacate()
	t.open(scope)
	return nil
}
