package conformance

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/poll"
	"github.com/loopgen/loopgen/runtime/internal/sys"
)

// pollers are those that the suite runs on, by name.
var pollers = map[string]func(locked bool) (poll.Poller, error){"native": sys.OpenPoller}

// socketDoubles are the sockets that go with a poller, if not the platform's own.
var socketDoubles = map[string]func() (undo func()){}

var (
	undoSockets = func() {}
	poller      string       // the one in use
	turns       atomic.Int64 // of all loops
)

type countingPoller struct{ poll.Poller }

func (p countingPoller) Wait(timeout time.Duration) ([]poll.Event, error) {
	turns.Add(1)
	return p.Poller.Wait(timeout)
}

func usePoller(name string) {
	poller = name
	undoSockets()
	undoSockets = func() {}
	if use := socketDoubles[name]; use != nil {
		undoSockets = use()
	}
	sys.OpenPoller = func(locked bool) (poll.Poller, error) {
		p, err := pollers[name](locked)
		return countingPoller{p}, err
	}
}

func TestMain(m *testing.M) {
	if name := os.Getenv(childPoller); name != "" {
		usePoller(name)
		serveWithFewDescriptors(os.Args[1])
		return
	}
	code := 0
	for _, name := range slices.Sorted(maps.Keys(pollers)) {
		fmt.Println("poller:", name)
		usePoller(name)
		code = max(code, m.Run())
	}
	os.Exit(code)
}
