package sys

import (
	"math"
	"runtime/debug"
	"testing"
)

func TestMemoryLimitIsTheLeast(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	system := MemoryLimit()
	if system < 16<<20 || system > 1<<50 {
		t.Fatalf("the system has %d bytes", system)
	}
	for set, want := range map[int64]int64{system / 2: system / 2, system * 2: system} {
		debug.SetMemoryLimit(set)
		if got := MemoryLimit(); got != want {
			t.Errorf("with Go's limit at %d: got %d, want %d", set, got, want)
		}
	}
}
