package looptest_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/loop"
	"github.com/loopgen/loopgen/runtime/looptest"
)

// A packet has borrowed memory where only a deep copy finds it.
func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

type packet struct {
	op   string
	args [][]byte
}

func op(name string, args ...string) packet {
	p := packet{op: name}
	for _, arg := range args {
		p.args = append(p.args, []byte(arg))
	}
	return p
}

type conn = loop.Conn[packet]

var errBad = errors.New("bad op")

type device struct {
	kept   packet
	events []string
}

func (d *device) OnMessage(c conn, p packet) error {
	switch p.op {
	case "echo":
		return c.Write(p)
	case "keep":
		d.kept = p
		return nil
	case "kept":
		return c.Write(d.kept)
	case "ref":
		return c.Ref().Send(p)
	case "later":
		c.After(time.Second, func(c conn) error { return c.Write(op("tick")) })
		return nil
	case "await":
		d.kept = p
		return c.Await(func(context.Context) error { time.Sleep(time.Second); return nil },
			func(c conn, _ error) error { return c.Write(p) })
	}
	return errBad
}

func (d *device) note(event string) error { d.events = append(d.events, event); return nil }

func (d *device) OnOpen(conn) error                   { return d.note("open") }
func (d *device) OnIdle(_ conn, kind loop.Idle) error { return d.note(kind.String()) }
func (d *device) OnWritable(conn) error               { return d.note("writable") }
func (d *device) OnEOF(conn) error                    { return d.note("EOF") }
func (d *device) OnShutdown(conn) error               { return d.note("shutdown") }
func (d *device) OnError(c conn, err error) error     { return errors.Join(err, c.Write(op("error"))) }
func (d *device) OnClose(conn, error)                 { _ = d.note("close") }

func TestHandlerEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := new(device)
		h := looptest.Handler(t, d, looptest.Idle(loop.WriteIdle, time.Minute), looptest.Watermarks(2, 4))
		h.Stall()
		h.Send(op("echo", "12345"), op("later"))
		h.Advance(time.Minute)
		h.Expect()
		h.Unstall()
		h.Expect(op("echo", "12345")) // and only now was the second decoded
		h.Advance(time.Second)
		h.Expect(op("tick"))
		h.CloseWrite()
		h.Shutdown()
		h.Do(func(c conn) { c.Close(io.ErrNoProgress) })
		equal(t, h.Cause(), io.ErrNoProgress)
		equal(t, strings.Join(d.events, ", "), "open, write idle, writable, EOF, shutdown, close")
	})
}

func TestHandlerCauses(t *testing.T) {
	type harness = *looptest.Harness[packet, packet]
	for want, provoke := range map[error]func(harness){
		errBad:                func(h harness) { h.Send(op("?"), op("echo")); h.Expect(op("error")) },
		syscall.ECONNRESET:    func(h harness) { h.Reset() },
		syscall.EPIPE:         func(h harness) { h.Send(op("later")); h.Close(); h.Advance(time.Second) },
		loop.ErrWriteOverflow: func(h harness) { h.Stall(); h.Send(op("echo", "123456"), op("echo", "789")) },
		loop.ErrCloseTimeout: func(h harness) {
			h.Stall()
			h.Send(op("echo"))
			h.Do(func(c conn) { c.Close(nil) })
			h.Advance(2*time.Minute + time.Second)
			h.Unstall()
			h.Expect()
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := looptest.Handler(t, new(device), looptest.Watermarks(1, 2), looptest.PauseOnUnwritable(false), looptest.MaxWriteBuffer(10))
			if provoke(h); !errors.Is(h.Cause(), want) {
				t.Errorf("closed with %v, want %v", h.Cause(), want)
			}
		})
	}
}

func TestLoanLastsThroughAwait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, first := looptest.Handler(t, new(device)), op("await", "a", "", "bc")
		h.Send(first, op("echo"), op("kept"))
		h.Expect()
		h.Advance(time.Second)
		h.Expect(op("await", "a", "", "bc"), op("echo"), op("await", "\xdb", "", "\xdb\xdb"))
		equal(t, string(first.args[0]), "a")
	})
}

type byPointer struct{ kept []byte }

func (b *byPointer) OnMessage(c loop.Conn[string], p *packet) error {
	defer func() { b.kept = p.args[0] }()
	return c.Write(string(b.kept))
}

type misfit struct{ device }

func (misfit) OnOpen(loop.Conn[string]) error { return nil }

type halfValue struct{}

func (halfValue) OnMessage(conn, packet) error { return nil }
func (*halfValue) OnOpen(conn) error           { return nil }

func TestHandlerFailures(t *testing.T) {
	const poisoned = "0xDB is what borrowed memory holds"
	for _, c := range []struct {
		want string
		test func(testing.TB)
	}{
		{poisoned, func(t testing.TB) {
			h := looptest.Handler(t, new(device))
			h.Send(op("keep", "x"))
			h.Send(op("kept", "x"))
			h.Expect(op("keep", "x"))
		}},
		{poisoned, func(t testing.TB) { // a packet has no Clone
			h := looptest.Handler(t, new(device))
			h.Send(op("ref", "x"))
			h.Expect(op("ref", "x"))
		}},
		{poisoned, func(t testing.TB) {
			h, p := looptest.Handler(t, new(byPointer)), op("", "x")
			h.Send(&p, &p)
			h.Expect("", "x")
		}},
		{"must be a func(loop.Conn[", func(t testing.TB) { looptest.Handler(t, new(misfit)) }},
		{"pass a pointer", func(t testing.TB) { looptest.Handler(t, halfValue{}) }},
		{"no cause yet", func(t testing.TB) { _ = looptest.Handler(t, new(device)).Cause() }},
	} {
		synctest.Test(t, func(t *testing.T) { testkit.MustFail(t, c.want, c.test) })
	}
}

type slowUpper struct{}

func (slowUpper) Serve(_ context.Context, word []byte) (string, error) {
	time.Sleep(time.Duration(len(word)) * time.Second)
	return string(bytes.ToUpper(word)), nil
}

func TestServe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := looptest.Serve(t, slowUpper{}, looptest.Idle(loop.ReadIdle, time.Minute))
		h.Send([]byte("abc"), []byte("d"))
		h.Advance(3 * time.Second)
		h.Expect("ABC")
		h.Advance(time.Second + time.Minute)
		h.Expect("D")
		equal(t, h.Cause(), loop.ErrIdle)
	})
}

// A gate looks something up before it lets the first message through.
type gate struct{ open bool }

func (g *gate) OnMessage(c loop.Conn[string], word []byte) (packet, error) {
	switch {
	case len(word) == 0:
		return packet{}, loop.Drop
	case g.open:
		return packet{"word", [][]byte{word}}, nil
	}
	return packet{}, c.Await(func(context.Context) error { time.Sleep(time.Second); return nil },
		func(c loop.Conn[string], _ error) error { g.open = true; return c.Write("welcome") })
}

func TestStage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := looptest.Stage(t, new(gate))
		h.Send([]byte("a"), nil, []byte("b"))
		h.ExpectPassed()
		h.Advance(time.Second)
		h.Expect("welcome")
		h.ExpectPassed(op("word", "a"), op("word", "b"))
	})
}

func TestCodec(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := looptest.Codec(t, &codec.Line{MaxFrame: 3})
		h.Trickle("a\r\nbc")
		h.Send("\n\n")
		h.ExpectPassed([]byte("a"), []byte("bc"), []byte{})
		h.Send("long")
		equal(t, errors.Is(h.Cause(), codec.ErrTooLong), true)

		h = looptest.Codec(t, new(codec.Line))
		h.Send("cut")
		h.CloseWrite()
		equal(t, errors.Is(h.Cause(), io.ErrUnexpectedEOF), true)
	})
}

// A hoarder keeps the input of a frame that is not whole yet.
type hoarder struct{ kept []byte }

func (h *hoarder) Decode(in []byte, _ bool) (string, int, error) {
	if h.kept == nil {
		h.kept = in
		return "", 0, nil
	}
	return string(h.kept), len(in), nil
}

func TestCodecThatKeepsItsInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := looptest.Codec(t, new(hoarder))
		h.Trickle("ab")
		h.ExpectPassed("\xdb")
	})
}
