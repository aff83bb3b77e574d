package codectest

import (
	"encoding/hex"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec/wire"
)

// A Message is a request or a reply of a spec's protocol.
type Message[M any] interface {
	Clone() M
	String() string
}

// A Direction is the messages that one side of a protocol writes and the other reads.
type Direction[M Message[M]] struct {
	encode    func([]byte, M) ([]byte, error)
	newReader func() Decoder[M]
	maxHeld   int
}

// NewDirection pairs one side's Encode with the other's codec, of which it uses copies.
func NewDirection[M Message[M], C any, P interface {
	*C
	Decoder[M]
}](encode func([]byte, M) ([]byte, error), reader C, maxHeld int) Direction[M] {
	return Direction[M]{encode, func() Decoder[M] { return P(new(reader)) }, maxHeld}
}

// Check is Subject.Check, and also checks that each message survives being written and read again.
func (d Direction[M]) Check(t testing.TB, stream []byte, seed uint64) Result {
	t.Helper()
	text := func(m M) string {
		frame, err := d.encode([]byte("before"), m)
		if err != nil {
			t.Fatalf("read %v, which cannot be written: %v", m, err)
		}
		d.reads(t, strings.TrimPrefix(string(frame), "before"), m.Clone())
		return m.String()
	}
	return Subject[M]{d.newReader, text, d.maxHeld}.Check(t, stream, seed)
}

func (d Direction[M]) reads(t testing.TB, frame string, want M) {
	t.Helper()
	if got, n, err := d.newReader().Decode([]byte(frame), false); err != nil || n != len(frame) || !reflect.DeepEqual(got, want) {
		t.Fatalf("read %d bytes of % .200x, with the error %v:\n got %v\nwant %v", n, frame, err, got, want)
	}
}

// Same checks that frame is read as m and that m is written as frame, both without allocating.
func (d Direction[M]) Same(t testing.TB, frame string, m M) {
	t.Helper()
	d.reads(t, frame, m)
	written, err := d.encode(nil, m)
	if err != nil || string(written) != frame {
		t.Fatalf("wrote %v, with the error %v:\n got % .200x\nwant % .200x", m, err, written, frame)
	}
	DecodesFree(t, d.newReader(), []byte(frame))
	NoAllocs(t, func() {
		written, err = d.encode(written[:0], m)
		testkit.Must(t, err)
	})
}

// Refuses checks that frame is a mistake in the field.
func (d Direction[M]) Refuses(t testing.TB, frame, field string) {
	t.Helper()
	m, _, err := d.newReader().Decode([]byte(frame), false)
	if mistake, ok := errors.AsType[*wire.Error](err); !ok || mistake.Field != field {
		t.Errorf("% .200x gave %v, %v; want a mistake in %s", frame, m, err, field)
	}
}

// A Checker is a Direction of any message.
type Checker interface {
	Check(t testing.TB, stream []byte, seed uint64) Result
}

// Fuzz gives each input to each direction. If seal is not nil they also get what that
// makes of it, since the fuzzer would seldom get a checksum right.
func Fuzz(f *testing.F, seeds []string, seal func(string) string, directions ...Checker) {
	for _, seed := range append(seeds, strings.Join(seeds, "")) {
		f.Add([]byte(seed), uint64(len(seed)))
	}
	f.Fuzz(func(t *testing.T, stream []byte, seed uint64) {
		for _, d := range directions {
			d.Check(t, stream, seed)
			if seal != nil {
				d.Check(t, []byte(seal(string(stream))), seed)
			}
		}
	})
}

// Hex returns the bytes of pairs of digits, which may have spaces between them.
func Hex(digits string) string {
	b, err := hex.DecodeString(strings.ReplaceAll(digits, " ", ""))
	if err != nil {
		panic(err)
	}
	return string(b)
}
