package h2wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// A peer is a server's Conn, and a client's Framer to write to it.
type peer struct {
	*http2.Framer
	t       testing.TB
	conn    Conn[uint32]
	event   Event[uint32]
	streams map[uint32]*Stream[uint32]
	now     time.Duration
	react   func(*Event[uint32])

	in, block bytes.Buffer
	encoder   *hpack.Encoder
	out       []byte
	decoder   *hpack.Decoder
	events    []string
	err       error
}

var testLimits = Limits{MaxStreams: 8, MaxHeader: 1000}

// dial returns a peer that has sent nothing.
func dial(t testing.TB, limits Limits) *peer {
	p := &peer{t: t, streams: map[uint32]*Stream[uint32]{}, decoder: hpack.NewDecoder(tableSize, nil)}
	p.Framer, p.encoder = http2.NewFramer(&p.in, nil), hpack.NewEncoder(&p.block)
	p.AllowIllegalWrites = true
	p.conn.Start(nil, limits)
	return p
}

func greet(t testing.TB, limits Limits) *peer {
	p := dial(t, limits)
	p.in.WriteString(Preface)
	_ = p.WriteSettings()
	p.expect("SETTINGS ack")
	return p
}

var get = []string{":method", "GET", ":scheme", "http", ":path", "/", ":authority", "h"}

func with(fields ...string) []string { return slices.Concat(get, fields) }

func (p *peer) encode(fields []string) []byte {
	p.block.Reset()
	for pair := range slices.Chunk(fields, 2) {
		_ = p.encoder.WriteField(hpack.HeaderField{Name: pair[0], Value: pair[1]})
	}
	return p.block.Bytes()
}

func (p *peer) head(id uint32, end bool, fields ...string) {
	block := p.encode(fields)
	n := min(len(block), MaxFrame)
	_ = p.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: block[:n], EndStream: end, EndHeaders: n == len(block)})
	for block = block[n:]; len(block) > 0; block = block[n:] {
		n = min(len(block), MaxFrame)
		_ = p.WriteContinuation(id, n == len(block), block[:n])
	}
}

func (p *peer) raw(kind frameType, f flags, id uint32, payload string) {
	p.in.Write(append(appendHeader(nil, len(payload), kind, f, id), payload...))
}

// read gives the server what has been written.
func (p *peer) read() {
	defer p.conn.Rest()
	for e, n := &p.event, -1; n != 0 && p.err == nil; p.in.Next(n) {
		if n, p.err = p.conn.Read(p.in.Bytes(), p.now, e); p.err != nil {
			return
		}
		p.out = append(p.out, e.Reply...)
		p.note(e)
		if p.react != nil {
			p.react(e)
		}
	}
}

// note joins the parts of a body, so that how the input was split does not show.
func (p *peer) note(e *Event[uint32]) {
	switch e.Kind {
	case Head:
		e.Stream = &Stream[uint32]{Owner: p.conn.lastID}
		p.conn.Open(e.Stream, e)
		p.streams[e.Stream.Owner] = e.Stream
		if e.Refusal != nil {
			p.events = append(p.events, fmt.Sprint("refusal ", e.Refusal.Status))
		} else {
			p.events = append(p.events, fmt.Sprintf("%s %s%s", e.Head.Method, e.Head.Target(e.Bytes), describe(e.Head.Fields.Of(e.Bytes))))
		}
	case Data:
		prefix, last := fmt.Sprintf("data %d ", e.Stream.Owner), len(p.events)-1
		if last >= 0 && strings.HasPrefix(p.events[last], prefix) {
			p.events[last] += string(e.Bytes)
		} else if len(e.Bytes) > 0 {
			p.events = append(p.events, prefix+string(e.Bytes))
		}
	case Trailers:
		p.events = append(p.events, "trailers"+describe(e.Bytes))
	case Reset:
		p.events = append(p.events, fmt.Sprint("reset ", e.Stream.Owner))
	}
	if e.End {
		p.events = append(p.events, "end")
	}
}

func describe(stored []byte) (text string) {
	for name, value, rest := cutField(stored); name != nil; name, value, rest = cutField(rest) {
		text += fmt.Sprintf(" %s=%s", name, value)
	}
	return text
}

// take returns the events, then the server's frames, and then any error of the connection.
func (p *peer) take() string {
	p.read()
	all, frames := p.events, http2.NewFramer(nil, bytes.NewReader(p.out))
	frames.ReadMetaHeaders = p.decoder
	frames.SetMaxReadFrameSize(MaxFrame)
	for f, err := frames.ReadFrame(); !errors.Is(err, io.EOF); f, err = frames.ReadFrame() {
		if err != nil {
			p.t.Fatalf("the server's frames: %v: %v", err, frames.ErrorDetail())
		}
		all = append(all, describeFrame(f))
	}
	if mistake, ok := errors.AsType[*Error](p.err); ok {
		all = append(all, "fatal "+mistake.Code.String())
	}
	p.events, p.out = nil, nil
	return strings.Join(all, ", ")
}

func describeFrame(f http2.Frame) string {
	h := f.Header()
	switch f := f.(type) {
	case *http2.RSTStreamFrame:
		return fmt.Sprint("RST ", h.StreamID, " ", f.ErrCode)
	case *http2.GoAwayFrame:
		return fmt.Sprint("GOAWAY ", f.LastStreamID, " ", f.ErrCode)
	case *http2.MetaHeadersFrame:
		text := "HEADERS"
		for _, field := range f.Fields {
			text += " " + field.Name + "=" + field.Value
		}
		return text
	}
	if h.StreamID == 0 && h.Flags.Has(http2.FlagPingAck) {
		return h.Type.String() + " ack"
	}
	return h.Type.String()
}

func (p *peer) expect(want string) {
	p.t.Helper()
	if got := p.take(); got != want {
		p.t.Fatalf("got  %.500q\nwant %.500q", got, want)
	}
}
