package conformance

import (
	"github.com/loopgen/loopgen/runtime/internal/poll/kqueuetest"
	"github.com/loopgen/loopgen/runtime/internal/sys/bsdtest"
)

func init() {
	pollers["kqueue double"] = kqueuetest.Open
	socketDoubles["kqueue double"] = bsdtest.Use
}
