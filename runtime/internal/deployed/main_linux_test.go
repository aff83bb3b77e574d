package deployed

import "github.com/loopgen/loopgen/runtime/internal/poll/kqueuetest"

func init() { pollers["the kqueue double"] = kqueuetest.Open }
