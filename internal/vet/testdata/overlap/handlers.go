package overlap

import (
	"bytes"
	"context"

	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

type Counter struct{ n int }

func (c *Counter) Serve(context.Context, []byte) error {
	c.n++
	return nil
}

type Message struct {
	ID    int
	Parts [][]byte
}

func (m *Message) UnmarshalBinary(b []byte) error {
	m.Parts = [][]byte{b[1:]}
	return nil
}

type Fields struct{ list [][]byte }

func (f *Fields) Decode(in []byte, _ bool) (msg Message, n int, err error) {
	f.list = append(f.list[:0], in)
	f.fill(&msg)
	return msg, len(in), nil
}

func (f *Fields) fill(m *Message) { m.Parts = f.list }

type Whole struct{ msg Message }

func (w *Whole) Decode(in []byte, _ bool) (*Message, int, error) {
	w.msg.ID = len(in)
	return &w.msg, len(in), nil
}

type Unescape struct{ buf bytes.Buffer }

func (u *Unescape) Decode(in []byte, _ bool) ([]byte, int, error) {
	u.buf.Reset()
	u.buf.Write(in)
	return u.buf.Bytes(), len(in), nil
}

type Names struct{}

func (Names) OnMessage(_ loop.Conn[resp.Reply], cmd resp.Command) (Message, error) {
	return Message{Parts: [][]byte{cmd.Name}}, nil
}

type Args struct{}

func (Args) OnMessage(_ loop.Conn[resp.Reply], cmd resp.Command) (Message, error) {
	return Message{Parts: [][]byte{bytes.Clone(cmd.Name), cmd.Arg(0)}}, nil
}

type Sink struct{}

func (Sink) Serve(context.Context, Message) error { return nil }

type PointerSink struct{}

func (PointerSink) Serve(context.Context, *Message) error { return nil }

type BytesSink struct{}

func (BytesSink) Serve(context.Context, []byte) error { return nil }
