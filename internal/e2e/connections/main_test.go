package connections

import (
	"os"
	"sync/atomic"
	"testing"

	"github.com/loopgen/loopgen/runtime/kerneltest"
)

var turns atomic.Int64 // of all loops

func TestMain(m *testing.M) {
	if name := os.Getenv(childKernel); name != "" {
		kerneltest.Use(kerneltest.Kernel(name))
		kerneltest.CountTurns(&turns)
		serveWithFewDescriptors(os.Args[1])
		return
	}
	os.Exit(kerneltest.RunOnEach(func() int {
		kerneltest.CountTurns(&turns)
		return m.Run()
	}))
}
