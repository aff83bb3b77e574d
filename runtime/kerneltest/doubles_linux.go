package kerneltest

import (
	"github.com/loopgen/loopgen/runtime/internal/poll/kqueuetest"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/bsdtest"
)

var kernels = []Kernel{Native, BSDDoubles}

func useBSDDoubles() (undoSockets func()) {
	sys.OpenPoller = kqueuetest.Open
	return bsdtest.Use()
}
