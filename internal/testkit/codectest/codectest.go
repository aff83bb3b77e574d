// Package codectest checks what every codec promises.
package codectest

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A Decoder is the reading half of a codec.
type Decoder[M any] interface {
	Decode(in []byte, atEOF bool) (M, int, error)
}

// A Subject is a codec with its settings.
type Subject[M any] struct {
	New  func() Decoder[M]
	Text func(M) string // a copy of the message, to compare
	// MaxHeld is the most input that the codec may leave undecided.
	MaxHeld int
}

// A Result is the messages of a stream, and the error that ended it. A bad message
// is "bad: " and its error. Noise is left out, since a split may divide it.
type Result struct {
	Messages []string
	Err      error
}

func (r Result) equal(other Result) bool {
	return slices.Equal(r.Messages, other.Messages) && (r.Err == nil) == (other.Err == nil) &&
		(r.Err == nil || r.Err.Error() == other.Err.Error())
}

// Random returns the source for a seed.
func Random(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// Bytes returns n random bytes of alphabet.
func Bytes(r *rand.Rand, n int, alphabet string) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	return b
}

// Damage returns stream with a few bytes changed to some of alphabet, and perhaps
// cut short.
func Damage(r *rand.Rand, stream []byte, alphabet string) []byte {
	stream = bytes.Clone(stream)
	for range min(len(stream), r.IntN(3)) {
		stream[r.IntN(len(stream))] = Bytes(r, 1, alphabet)[0]
	}
	return stream[:len(stream)-r.IntN(min(len(stream), 3)+1)]
}

// Check decodes stream whole, a byte at a time, in pieces that seed picks, and as
// the second of two datagrams. It returns the result, which must be the same.
func (s Subject[M]) Check(t testing.TB, stream []byte, seed uint64) Result {
	t.Helper()
	r := Random(seed)
	want := s.stream(t, stream, func() int { return len(stream) })
	same := func(how string, got Result) {
		t.Helper()
		if !got.equal(want) {
			t.Fatalf("%+v: %q\nwhole: %q\n%s: %q", s.New(), stream, want, how, got)
		}
	}
	same("a byte at a time", s.stream(t, stream, func() int { return 1 }))
	same("in pieces", s.stream(t, stream, func() int { return 1 + r.IntN(1<<r.IntN(8)) }))

	d, got := s.New(), Result{}
	s.drain(t, d, bytes.Clone(stream[:r.IntN(len(stream)+1)]), true, new(Result))
	s.drain(t, d, bytes.Clone(stream), true, &got)
	same("after another datagram", got)
	return want
}

// Expect is Check for a stream whose result is known.
func (s Subject[M]) Expect(t testing.TB, stream string, err error, messages ...string) {
	t.Helper()
	if got := s.Check(t, []byte(stream), 1); !slices.Equal(got.Messages, messages) || !errors.Is(got.Err, err) {
		t.Errorf("%+v: %.100q gave %.100q, %v; want %.100q, %v", s.New(), stream, got.Messages, got.Err, messages, err)
	}
}

func (s Subject[M]) stream(t testing.TB, stream []byte, piece func() int) (result Result) {
	t.Helper()
	d := s.New()
	var held []byte
	for len(stream) > 0 && result.Err == nil {
		n := min(piece(), len(stream))
		held, stream = s.drain(t, d, append(held, stream[:n]...), false, &result), stream[n:]
		if len(held) > s.MaxHeld {
			t.Fatalf("%+v holds %d bytes, and may hold %d", d, len(held), s.MaxHeld)
		}
	}
	s.drain(t, d, held, true, &result)
	return result
}

// drain calls Decode as a server does, and returns what it leaves.
func (s Subject[M]) drain(t testing.TB, d Decoder[M], in []byte, atEOF bool, result *Result) []byte {
	for len(in) > 0 {
		msg, n, err := d.Decode(slices.Clip(in), atEOF)
		switch {
		case n < 0 || n > len(in):
			t.Fatalf("%+v took %d bytes of %d", d, n, len(in))
		case n > 0 && (errors.Is(err, loop.Drop) || errors.Is(err, codec.ErrNoise)):
		case n > 0 && errors.Is(err, codec.ErrBadMessage):
			result.Messages = append(result.Messages, "bad: "+err.Error())
		case err != nil:
			result.Err = err
			return nil
		case n == 0 && atEOF:
			result.Err = io.ErrUnexpectedEOF
			return nil
		case n == 0:
			return in
		default:
			result.Messages = append(result.Messages, s.Text(msg))
		}
		in = in[n:]
	}
	return nil
}

// NoAllocs checks that f does not allocate once it has run.
func NoAllocs(t testing.TB, f func()) {
	t.Helper()
	if n := testing.AllocsPerRun(100, f); n != 0 {
		t.Errorf("%v allocations, want none", n)
	}
}

// DecodesFree checks that frame is decoded, in two pieces, without allocating.
func DecodesFree[M any](t testing.TB, d Decoder[M], frame []byte) {
	t.Helper()
	in := bytes.Clone(frame)
	NoAllocs(t, func() {
		copy(in, frame)
		_, early, _ := d.Decode(in[:len(in)/2], false)
		if _, n, err := d.Decode(in, false); early != 0 || n != len(in) || err != nil {
			t.Fatalf("took %d and then %d bytes of %q: %v", early, n, frame, err)
		}
	})
}

// Linear checks that while a long frame trickles in, d reads only its first page
// and its newest two, so that the work of a call does not grow with the frame.
// The pages between are made unreadable until the frame is whole.
func Linear[M any](t testing.TB, d Decoder[M], frame []byte) {
	t.Helper()
	page := os.Getpagesize()
	if len(frame) <= 3*page {
		t.Skipf("%d bytes are too few for pages of %d", len(frame), page)
	}
	in, err := unix.Mmap(-1, 0, len(frame), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	testkit.Must(t, err)
	copy(in, frame)
	have := 1
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			t.Errorf("%T read old input again at %d bytes: %v", d, have, fault)
		}
		testkit.Must(t, unix.Munmap(in))
	}()
	for ; have < len(in); have++ {
		if old := have - page; have%page == 0 && old > page {
			testkit.Must(t, unix.Mprotect(in[page:old], unix.PROT_NONE))
		}
		if _, n, err := d.Decode(in[:have], false); n != 0 || err != nil {
			t.Fatalf("took %d bytes of the first %d: %v", n, have, err)
		}
	}
	testkit.Must(t, unix.Mprotect(in, unix.PROT_READ|unix.PROT_WRITE))
	if _, n, err := d.Decode(in, false); n != len(in) || err != nil {
		t.Fatalf("took %d bytes of %d: %v", n, len(in), err)
	}
}
