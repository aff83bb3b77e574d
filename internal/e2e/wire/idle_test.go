package wire

import (
	"bytes"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/loopgen/loopgen/internal/e2e/wire/mixed"
)

// The items of a codec's lists point into its input, which is no longer its connection's.
func TestAnIdleCodecLetsGoOfItsInput(t *testing.T) {
	names := func(n int) []byte {
		return marshal(t, mixed.Record{Body: mixed.Names{Names: slices.Repeat([][]byte{[]byte("name")}, n)}.RecordBody()})
	}
	long := marshal(t, mixed.Record{Body: mixed.Readings{Values: make([]uint64, 1<<17)}.RecordBody()})
	cut := names(3)
	cut[10]++ // the count
	for name, reads := range map[string][][]byte{
		"a short message ends a long input": {slices.Concat(names(3), long, names(3))},
		"half of one does":                  {slices.Concat(long, names(3), names(3)[:5])},
		"the next message has fewer items":  {names(3), names(1)},
		"a list was left unfinished":        {slices.Concat(names(3), cut), names(1)},
	} {
		t.Run(name, func(t *testing.T) {
			c := new(mixed.Codec)
			read := func(input []byte) weak.Pointer[byte] {
				in := bytes.Clone(input)
				for rest := in; len(rest) > 0; {
					_, n, _ := c.Decode(rest, false)
					if rest = rest[n:]; n == 0 {
						break
					}
				}
				return weak.Make(&in[0])
			}
			read(names(8)) // so that there is memory to use again
			first := read(reads[0])
			for _, later := range reads[1:] {
				read(later)
			}
			if runtime.GC(); first.Value() != nil {
				t.Error("the codec still points to its first input")
			}
			runtime.KeepAlive(c)
		})
	}
}
