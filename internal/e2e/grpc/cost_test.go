package grpc_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/protobuf/proto"

	"github.com/loopgen/loopgen/internal/e2e/grpc/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

// A caller makes unary calls without allocating, so that what is measured is the server's.
type caller struct {
	t              testing.TB
	conn           net.Conn
	in             *bufio.Reader
	out            []byte
	head, repeated []byte
	body           []byte
	stream         uint32
}

func newCaller(t testing.TB) *caller {
	answer := &response{Payload: payload(64)}
	s := start(t, fixture.Config{Hooks: &hooks{Unary: func(context.Context, *request) (*response, error) { return answer, nil }}})
	c := &caller{t: t, conn: testkit.Dial(t, s.PlainAddr()).Conn, stream: 1, out: []byte(http2.ClientPreface)}
	c.in = bufio.NewReaderSize(c.conn, 64<<10)
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for _, head := range []*[]byte{&c.head, &c.repeated} {
		for _, f := range [][2]string{
			{":method", "POST"}, {":scheme", "http"}, {":path", unaryMethod}, {":authority", "localhost"},
			{"content-type", "application/grpc"}, {"user-agent", "grpc-go/1.86.0"}, {"te", "trailers"}, {"grpc-timeout", "1H"},
		} {
			testkit.Must(t, encoder.WriteField(hpack.HeaderField{Name: f[0], Value: f[1]}))
		}
		*head = bytes.Clone(block.Next(block.Len()))
	}
	message, err := proto.Marshal(&request{Payload: payload(64)})
	testkit.Must(t, err)
	c.body = append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
	c.frame(http2.FrameSettings, 0, 0, nil)
	c.frame(http2.FrameWindowUpdate, 0, 0, binary.BigEndian.AppendUint32(nil, 1<<31-1<<20))
	return c
}

func (c *caller) frame(kind http2.FrameType, flags http2.Flags, stream uint32, payload []byte) {
	c.out = binary.BigEndian.AppendUint32(c.out, uint32(len(payload))<<8|uint32(kind))
	c.out = append(binary.BigEndian.AppendUint32(append(c.out, byte(flags)), stream), payload...)
}

// call makes n at once, and waits for their messages and ends.
func (c *caller) call(n int) {
	for range n {
		c.frame(http2.FrameHeaders, http2.FlagHeadersEndHeaders, c.stream, c.head)
		c.frame(http2.FrameData, http2.FlagDataEndStream, c.stream, c.body)
		c.head, c.stream = c.repeated, c.stream+2
	}
	_, err := c.conn.Write(c.out)
	c.out = c.out[:0]
	for messages, ends := 0, 0; err == nil && ends < n; {
		var header []byte
		if header, err = c.in.Peek(9); err != nil {
			break
		}
		switch kind := http2.FrameType(header[3]); {
		case kind == http2.FrameData:
			messages++
		case kind == http2.FrameHeaders && http2.Flags(header[4]).Has(http2.FlagHeadersEndStream):
			if ends++; ends > messages {
				err = io.ErrUnexpectedEOF
			}
		}
		_, _ = c.in.Discard(9 + int(binary.BigEndian.Uint32(header)>>8)) // the next Peek would fail too
	}
	if err != nil {
		c.t.Fatal(err)
	}
}

func BenchmarkUnary(b *testing.B) {
	const inFlight = 128
	c := newCaller(b)
	b.ReportAllocs()
	b.ResetTimer()
	for left := b.N; left > 0; left -= inFlight {
		c.call(min(left, inFlight))
	}
}
