package conformance

import (
	"github.com/loopgen/loopgen/runtime/internal/poll/kqueuetest"
)

func init() { pollers["kqueue double"] = kqueuetest.Open }
