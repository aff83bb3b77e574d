package deployed

import (
	"github.com/loopgen/loopgen/runtime/internal/poll/kqueuetest"
	"github.com/loopgen/loopgen/runtime/internal/sys"
	"github.com/loopgen/loopgen/runtime/internal/sys/bsdtest"
)

func init() {
	doubles["the BSD doubles"] = func() {
		sys.OpenPoller = kqueuetest.Open
		bsdtest.Use()
	}
}
