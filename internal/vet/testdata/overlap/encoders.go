package overlap

import (
	"bytes"
	"context"
	"crypto/cipher"
	"encoding/binary"
	"encoding/json"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/loop"
)

type Answer struct{ Body []byte }

type Answerer struct{}

func (Answerer) Serve(context.Context, []byte) (Answer, error) { return Answer{}, nil }

type Numbered struct{ seq byte }

func (n *Numbered) OnWrite(a Answer) ([]byte, error) {
	n.seq++
	return append([]byte{n.seq}, a.Body...), nil
}

type Greeting struct{ greeted bool }

func (g *Greeting) OnWrite(a Answer) ([]byte, error) {
	if g.greeted {
		return a.Body, nil
	}
	g.greeted = true
	return append([]byte("hello "), a.Body...), nil
}

type Sealed struct{ stream cipher.Stream }

func (*Sealed) Decode(in []byte, _ bool) ([]byte, int, error) { return in, len(in), nil }

func (s *Sealed) Encode(dst []byte, a Answer) ([]byte, error) {
	out := append(dst, a.Body...)
	s.stream.XORKeyStream(out[len(dst):], a.Body)
	return out, nil
}

// Text can write an Answer itself, though the last handler's strings could wait.
type Text struct{}

func (Text) OnMessage(_ loop.Conn[Answer], b []byte) ([]byte, error) { return b, nil }
func (Text) OnWrite(s string) (Answer, error)                        { return Answer{[]byte(s)}, nil }

type Talker struct{}

func (Talker) Serve(context.Context, []byte) (string, error) { return "", nil }

var written int

// Buffered has only scratch, and counters that the output does not depend on.
type Buffered struct {
	out     []byte
	head    [2]byte
	size    int
	buf     bytes.Buffer
	encoder *json.Encoder
	sent    atomic.Int64
}

func (b *Buffered) OnWrite(a Answer) ([]byte, error) {
	written++
	b.sent.Add(1)
	if b.encoder == nil {
		b.encoder = json.NewEncoder(&b.buf)
	}
	defer b.buf.Reset()
	err := b.encoder.Encode(a)
	b.buf.WriteByte(0)
	b.size = b.buf.Len()
	b.size += 2
	binary.BigEndian.PutUint16(b.head[:], uint16(b.size))
	b.out = append(b.out[:0], b.head[:]...)
	b.out = append(b.out, b.buf.Bytes()...)
	return b.out, err
}
