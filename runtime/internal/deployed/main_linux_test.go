package deployed

import (
	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/poll/kqueuetest"
	"github.com/loopgen/loopgen/runtime/internal/sys/bsdtest"
)

func init() {
	doubles["the BSD doubles"] = func() {
		poll.Open = kqueuetest.Open
		bsdtest.Use()
	}
}
