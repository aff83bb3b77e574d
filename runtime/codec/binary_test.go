package codec_test

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"testing"
	"weak"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/internal/testkit/codectest"
	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/loop"
)

var noConn loop.Conn[[]byte]

// A packet keeps its input, and sets only the fields that the input has.
type packet struct {
	op   byte
	body []byte
}

func (p *packet) UnmarshalBinary(b []byte) error {
	if len(b) == 0 {
		return io.ErrUnexpectedEOF
	}
	if p.op = b[0]; len(b) > 1 {
		p.body = b[1:]
	}
	return nil
}

func (p packet) MarshalBinary() ([]byte, error) { return p.AppendBinary(nil) }
func (p packet) AppendBinary(b []byte) ([]byte, error) {
	return append(append(b, p.op), p.body...), nil
}

// A word has no AppendBinary.
type word string

func (w word) MarshalBinary() ([]byte, error) {
	if w == "" {
		return nil, io.ErrShortWrite
	}
	return []byte(w), nil
}

func FuzzBinary(f *testing.F) {
	f.Add([]byte("abc"), []byte("d"))
	f.Add([]byte(""), bytes.Repeat([]byte("large"), 2000))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var s codec.Binary[packet, *packet, packet]
		for _, frame := range [][]byte{first, second, first} {
			msg, err := s.OnMessage(noConn, frame)
			if len(frame) == 0 {
				if bad, ok := errors.AsType[*loop.DecodeError](err); !ok || !errors.Is(bad, io.ErrUnexpectedEOF) {
					t.Fatalf("an empty frame gave %v", err)
				}
				continue
			}
			testkit.Must(t, err)
			if got, err := s.OnWrite(msg); err != nil || !bytes.Equal(got, frame) {
				t.Fatalf("%q came back as %q, %v", frame, got, err)
			}
		}
	})
}

func TestBinaryDoesNotAllocate(t *testing.T) {
	var values codec.Binary[packet, *packet, packet]
	var pointers codec.BinaryEncoder[*packet]
	frame, reply := []byte("abc"), new(packet)
	codectest.NoAllocs(t, func() {
		*reply, _ = values.OnMessage(noConn, frame)
		a, _ := values.OnWrite(*reply)
		if b, _ := pointers.OnWrite(reply); string(a) != "abc" || string(b) != "abc" {
			t.Fatalf("wrote %q and %q", a, b)
		}
	})
}

func TestBinaryWithoutAppend(t *testing.T) {
	var s codec.BinaryEncoder[word]
	if got, err := s.OnWrite("hi"); string(got) != "hi" || err != nil {
		t.Errorf("wrote %q, %v", got, err)
	}
	if _, err := s.OnWrite(""); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("the error is %v", err)
	}
}

func TestBinaryKeepsNoLargeBuffer(t *testing.T) {
	s, frame := new(codec.Binary[packet, *packet, packet]), make([]byte, 1<<20)
	msg, err := s.OnMessage(noConn, frame)
	testkit.Must(t, err)
	reply, err := s.OnWrite(msg)
	testkit.Must(t, err)
	_, err = s.OnMessage(noConn, frame[:10:10]) // a small frame that came in the same read
	testkit.Must(t, err)
	read, written := weak.Make(&frame[0]), weak.Make(&reply[0])
	testkit.Eventually(t, "both buffers to be freed", func() bool {
		runtime.GC()
		return read.Value() == nil && written.Value() == nil
	})
	runtime.KeepAlive(s)
}
