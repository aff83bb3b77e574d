package sys_test

import (
	"testing"

	"github.com/loopgen/loopgen/runtime/internal/sys/bsdtest"
)

func init() {
	kernels["the BSD double"] = func(t *testing.T) { t.Cleanup(bsdtest.Use()) }
}
