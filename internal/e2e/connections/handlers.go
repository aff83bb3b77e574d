// Package connections is a generated server whose handlers do what a test tells
// them. Its tests hold stream connections to their guarantees, on real sockets.
package connections

//go:generate go tool loopgen generate

import (
	"bytes"
	"context"

	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Conn is the handle of every handler here.
type Conn = loop.Conn[[]byte]

// A Script is what the handlers do. Any part may be left out.
type Script struct {
	Codec, First, Second Hooks // before Last, in the full pipeline
	Hooks                      // of the last handler

	New     func() error        // in the constructor of Plain
	Witness func(Witness) error // in its constructor
	Decode  func(line []byte) error
	Serve   func(context.Context, []byte) ([]byte, error)
	Run     func(context.Context, loop.Each[Tally]) error

	// Trace is told of each callback of the full pipeline.
	Trace func(handler, event string)
}

// Hooks are one handler's callbacks. Without them a stage passes its message
// on, the last handler echoes it, and an error is left unhandled.
type Hooks struct {
	Open, Writable, EOF, Shutdown func(Conn) error

	Message func(Conn, []byte) error
	Write   func([]byte) error
	Idle    func(Conn, loop.Idle) error
	Error   func(Conn, error) error
	Close   func(Conn, error)
}

func call[A any](hook func(A) error, a A) error {
	if hook == nil {
		return nil
	}
	return hook(a)
}

// basic has the events that do not change what the runtime does.
type basic struct {
	name  string
	hooks *Hooks
	trace func(handler, event string)
}

func (h *basic) on(event string) *Hooks {
	if h.trace != nil {
		h.trace(h.name, event)
	}
	return h.hooks
}

func (h *basic) OnOpen(c Conn) error     { return call(h.on("open").Open, c) }
func (h *basic) OnWritable(c Conn) error { return call(h.on("writable").Writable, c) }

func (h *basic) OnClose(c Conn, cause error) {
	if hook := h.on("close").Close; hook != nil {
		hook(c, cause)
	}
}

func (h *basic) answer(c Conn, msg []byte) error {
	if hook := h.on("message").Message; hook != nil {
		return hook(c, msg)
	}
	return c.Write(msg)
}

// eventful has them all.
type eventful struct{ basic }

func newEventful(name string, hooks *Hooks, script *Script) eventful {
	return eventful{basic{name, hooks, script.Trace}}
}

func (h *eventful) OnEOF(c Conn) error { return call(h.on("eof").EOF, c) }

func (h *eventful) OnShutdown(c Conn) error {
	if h.on("shutdown").Shutdown == nil && h.name == "last" {
		c.Close(nil)
	}
	return call(h.hooks.Shutdown, c)
}

func (h *eventful) OnIdle(c Conn, kind loop.Idle) error {
	if hook := h.on(kind.String()).Idle; hook != nil {
		return hook(c, kind)
	}
	return nil
}

func (h *eventful) OnError(c Conn, err error) error {
	if hook := h.on("error").Error; hook != nil {
		return hook(c, err)
	}
	return err
}

// Plain leaves EOF, idleness, errors and shutdown to the runtime.
type Plain struct{ basic }

func NewPlain(script *Script) (h Plain, err error) {
	if script.New != nil {
		err = script.New()
	}
	return Plain{basic{hooks: &script.Hooks}}, err
}

func (h *Plain) OnMessage(c Conn, msg []byte) error { return h.answer(c, msg) }

// Served answers off the loop.
type Served struct {
	basic
	script *Script
}

func NewServed(script *Script) Served { return Served{basic{hooks: &script.Hooks}, script} }

func (h *Served) Serve(ctx context.Context, msg []byte) ([]byte, error) {
	return h.script.Serve(ctx, msg)
}

// Lines is codec: line, except that one Write may hold many.
type Lines struct{ codec.Line }

func (*Lines) Encode(dst, lines []byte) ([]byte, error) {
	return append(append(dst, lines...), '\n'), nil
}

// Codec reads lines of any length.
type Codec struct {
	eventful
	script *Script
}

func NewCodec(script *Script) Codec {
	return Codec{newEventful("codec", &script.Codec, script), script}
}

func (h *Codec) Decode(in []byte, _ bool) ([]byte, int, error) {
	end := bytes.IndexByte(in, '\n')
	if end < 0 {
		return nil, 0, nil
	}
	return in[:end], end + 1, call(h.script.Decode, in[:end])
}

func (h *Codec) Encode(dst, msg []byte) ([]byte, error) {
	return append(append(dst, msg...), '\n'), call(h.on("write").Write, msg)
}

type stage struct{ eventful }

func (h *stage) OnMessage(c Conn, msg []byte) ([]byte, error) {
	if hook := h.on("message").Message; hook != nil {
		return msg, hook(c, msg)
	}
	return msg, nil
}

func (h *stage) OnWrite(msg []byte) ([]byte, error) { return msg, call(h.on("write").Write, msg) }

// The handlers after Codec.
type (
	First  struct{ stage }
	Second struct{ stage }
	Last   struct{ eventful }
)

func NewFirst(script *Script) First { return First{stage{newEventful("first", &script.First, script)}} }

func NewSecond(script *Script) Second {
	return Second{stage{newEventful("second", &script.Second, script)}}
}

func NewLast(script *Script) Last { return Last{newEventful("last", &script.Hooks, script)} }

func (h *Last) OnMessage(c Conn, msg []byte) error { return h.answer(c, msg) }
