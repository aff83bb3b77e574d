package httpwire

import (
	"golang.org/x/sys/cpu"

	"github.com/loopgen/loopgen/runtime/internal/httpmsg"
)

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1

// byteSets are sets of ASCII in the form that VPSHUFB looks up. A byte's low four bits pick
// an entry of the set, and its high four the entry of rows that has its bit.
type byteSets struct{ rows, token, host, path [16]byte }

var sets = byteSets{
	rows:  [16]byte{1, 2, 4, 8, 16, 32, 64, 128},
	token: setOf(httpmsg.TokenByte),
	host:  setOf(httpmsg.HostByte),
	path:  setOf(httpmsg.PathByte | httpmsg.SlashByte),
}

var _ = &sets // only the assembly reads it, which the linter cannot see

func setOf(class uint8) (set [16]byte) {
	for b := range byte(128) {
		if httpmsg.Prefix([]byte{b}, class) == 1 {
			set[b&15] |= 1 << (b >> 4)
		}
	}
	return set
}

// findByVector is findByWord, with AVX2. It also takes the usual Host and Connection.
//
//go:noescape
func findByVector(in []byte, f *found)
