package buffer

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// someBytes returns a run whose size is spread evenly over the powers of two.
func someBytes(r *rand.Rand, source *rand.ChaCha8) []byte {
	b := make([]byte, r.IntN(1<<r.IntN(21)))
	_, _ = source.Read(b) // which never fails
	return b
}

func seeded(seed byte) (*rand.Rand, *rand.ChaCha8) {
	source := rand.NewChaCha8([32]byte{seed})
	return rand.New(source), source
}

func TestOutputIsAQueue(t *testing.T) { queueOutput(t, 2) }

func TestOutputIsAQueue_Slow(t *testing.T) { queueOutput(t, 10) }

func queueOutput(t *testing.T, seeds byte) {
	for seed := range seeds {
		var pool Pool
		var want []byte
		r, source := seeded(seed)
		out := pool.NewOutput()
		for range 300 {
			if message := someBytes(r, source); r.IntN(3) > 0 {
				out.Commit(append(out.Tail, message...))
				want = append(want, message...)
				continue
			}
			offered := out.Front()
			if !out.Contiguous() {
				parts, size := pool.Parts(out)
				offered = bytes.Join(parts, nil)
				if size != len(offered) || len(parts) > sys.MaxParts {
					t.Fatalf("seed %d: %d parts of %d bytes, said to be %d", seed, len(parts), len(offered), size)
				}
			}
			if !bytes.HasPrefix(want, offered) || len(offered) == 0 && len(want) > 0 {
				t.Fatalf("seed %d: the %d bytes on offer are not the front of the %d queued", seed, len(offered), len(want))
			}
			n := min(r.IntN(len(offered)+len(offered)/4+1), len(offered))
			out.Advance(n)
			want = want[n:]
			if memory, largest := out.Memory(); out.Len() != len(want) || memory < len(want) || largest > memory {
				t.Fatalf("seed %d: %d bytes in %d of memory, %d of it one message; want %d bytes", seed, out.Len(), memory, largest, len(want))
			}
			if len(want) == 0 {
				pool.FreeOutput(out)
				out = pool.NewOutput()
			}
		}
	}
}

type countedFile struct{ releases int }

func (*countedFile) Send(sys.Kernel, int, int) (int, error) { panic("only a stream sends") }
func (f *countedFile) Release()                             { f.releases++ }

func TestFilesKeepTheirPlaceAndAreReleasedOnce(t *testing.T) {
	var pool Pool
	var sent, discarded countedFile
	out := pool.NewOutput()
	out.Commit(append(out.Tail, "head"...))
	out.AddFile(&sent, 1<<30)
	out.Commit(append(out.Tail, "tail"...))
	out.AddFile(&discarded, 10)
	if memory, _ := out.Memory(); memory > 1<<20 {
		t.Errorf("a file takes %d bytes of memory", memory)
	}
	if _, size := pool.Parts(out); size != len("head") {
		t.Errorf("%d bytes come before the file", size)
	}
	out.Advance(len("head") + 7)
	if f, offset, left := out.File(); f != &sent || offset != 7 || left != 1<<30-7 {
		t.Errorf("got file %p at %d, with %d left", f, offset, left)
	}
	out.Advance(1<<30 - 7)
	if string(out.Front()) != "tail" || sent.releases != 1 || discarded.releases != 0 {
		t.Errorf("%q follows the file, after %d and %d releases", out.Front(), sent.releases, discarded.releases)
	}
	pool.FreeOutput(out)
	if sent.releases != 1 || discarded.releases != 1 {
		t.Errorf("%d and %d releases in the end", sent.releases, discarded.releases)
	}
}

func TestInputIsAQueue(t *testing.T) { queueInput(t, 2) }

func TestInputIsAQueue_Slow(t *testing.T) { queueInput(t, 10) }

func queueInput(t *testing.T, seeds byte) {
	for seed := range seeds {
		var pool Pool
		var in *Input
		var want []byte
		r, source := seeded(seed)
		for range 300 {
			data := someBytes(r, source)
			in, want = pool.Append(in, data, 1<<20), append(want, data...)
			if len(want) == 0 {
				continue
			}
			if !bytes.Equal(in.Bytes(), want) {
				t.Fatalf("seed %d: the %d bytes are not the %d appended", seed, in.Len(), len(want))
			}
			n := min(r.IntN(len(want)+len(want)/4+1), len(want))
			in.Advance(n)
			in, want = pool.Trim(in), want[n:]
			if in.Memory() > max(smallInput, 8*len(want)+8) {
				t.Fatalf("seed %d: %d bytes take %d", seed, len(want), in.Memory())
			}
		}
	}
}
