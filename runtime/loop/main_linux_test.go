package loop_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/loopgen/loopgen/runtime/internal/poll/kqueuetest"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// TestMain runs every test on epoll, and again on the kqueue poller over its double.
func TestMain(m *testing.M) {
	if code := m.Run(); code != 0 {
		os.Exit(code)
	}
	sys.OpenPoller = kqueuetest.Open
	if code := m.Run(); code != 0 {
		fmt.Println("these failures are on kqueue; epoll passed")
		os.Exit(code)
	}
}
