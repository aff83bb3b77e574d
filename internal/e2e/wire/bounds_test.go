package wire

import (
	"bytes"
	"errors"
	"net/netip"
	"reflect"
	"runtime"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/wire/mixed"
	"github.com/loopgen/loopgen/internal/e2e/wire/noisy"
	"github.com/loopgen/loopgen/internal/e2e/wire/probe"
	"github.com/loopgen/loopgen/internal/e2e/wire/walked"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/codec"
)

func marshal(t *testing.T, m interface{ MarshalBinary() ([]byte, error) }) []byte {
	t.Helper()
	b, err := m.MarshalBinary()
	testkit.Must(t, err)
	return b
}

// Until the last byte comes, the bytes well behind the newest are ones that would end a
// word or a row, were the codec to look at them again.
func TestTrickleLooksAtEachByteOnce(t *testing.T) {
	long := bytes.Repeat([]byte("x"), 300)
	want := walked.Table{Title: long}
	for i := range 40 {
		want.Rows = append(want.Rows, walked.Row{Cells: [][]byte{long[:i+1], long, nil}})
	}
	whole := marshal(t, want)
	countAt := len(long) + 2
	var c walked.Codec
	in := bytes.Clone(whole)
	for size := 1; size < len(whole); size++ {
		if old := size - 8; old > 0 && (old < countAt || old >= countAt+4) && whole[old] == 'x' && whole[old-1] == 'x' {
			in[old] = "\r\n"[old%2]
		}
		if _, n, err := c.Decode(in[:size], false); n != 0 || err != nil {
			t.Fatalf("at %d of %d bytes, got %d and %v", size, len(whole), n, err)
		}
	}
	got, n, err := c.Decode(whole, false)
	if n != len(whole) || err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %d and %v", got, n, err)
	}
}

// Each false start claims 60,000 bytes, and has a wrong checksum.
func TestResyncRereadsLittle(t *testing.T) {
	good := noisy.Frame{Data: []byte("after")}
	in := append(bytes.Repeat([]byte{0xaa, 0xea, 0x60}, 200_000), make([]byte, 61_000)...)
	in = append(in, marshal(t, good)...)
	size := len(in)
	var c noisy.Codec
	var last noisy.Frame
	for probe.Summed = 0; len(in) > 0; {
		m, n, err := c.Decode(in, true)
		if n == 0 {
			t.Fatalf("%d bytes are left, with %v", len(in), err)
		}
		in, last = in[n:], m
	}
	if probe.Summed > 9*size {
		t.Errorf("%d bytes were summed for an input of %d", probe.Summed, size)
	}
	if !reflect.DeepEqual(last, good) {
		t.Errorf("the last message is %v", last)
	}
}

func TestResyncFindsFramesInsideAFalseStart(t *testing.T) {
	frame := marshal(t, noisy.Frame{Data: []byte("kept")})
	in := append([]byte{0xaa, 0, 20}, bytes.Repeat(frame, 5)...)
	var c noisy.Codec
	if _, n, err := c.Decode(in, false); n != 3 || !errors.Is(err, codec.ErrNoise) {
		t.Errorf("got %d and %v, want only the false start skipped", n, err)
	}
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAToldLengthAllocatesNothing(t *testing.T) {
	for name, in := range map[string]string{
		"a frame": "\x00\x01\x02\x03\x00\x00\x00",
		"numbers": "\x00\x01\x02\x00\x00\x00\x04\x00\x40\x00\x00\x00\x00",
		"items":   "\x00\x01\x03\x00\x00\x00\x04\x00\x0f\x00\x00\x00\x00",
	} {
		if size := allocated(func() { _, _, _ = new(mixed.Codec).Decode([]byte(in), false) }); size > 64<<10 {
			t.Errorf("%s took %d bytes", name, size)
		}
	}
}

func TestUsualMessagesAllocateNothing(t *testing.T) {
	for _, body := range []mixed.RecordBody{
		mixed.Peer{Address: netip.MustParseAddr("192.0.2.1")}.RecordBody(),
		mixed.Readings{Values: make([]uint64, 100)}.RecordBody(),
		mixed.Names{Names: [][]byte{nil, {}, []byte("a")}}.RecordBody(),
	} {
		var c mixed.Codec
		var out []byte
		if allocs := testing.AllocsPerRun(10, func() {
			out, _ = c.Encode(out[:0], mixed.Record{Body: body})
			if m, _, err := c.Decode(out, false); err != nil || m.Body.Case != body.Case {
				t.Fatal(err)
			}
		}); allocs != 0 {
			t.Errorf("%v takes %v allocations", body.Case, allocs)
		}
	}
}

func TestAnIdleCodecLetsGoOfLongLists(t *testing.T) {
	in := marshal(t, mixed.Record{Body: mixed.Readings{Values: make([]uint64, 1<<20)}.RecordBody()})
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	c, before := new(mixed.Codec), heap()
	_, _, err := c.Decode(in, false)
	testkit.Must(t, err)
	if kept := heap() - before; kept > 1<<20 {
		t.Errorf("the codec keeps %d bytes", kept)
	}
	runtime.KeepAlive(c)
	runtime.KeepAlive(in)
}
