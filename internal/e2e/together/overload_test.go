package together

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/together/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
)

const budget = 4 << 20

// shed allows each kind of refusal, and no wrong answer.
func shed(err error, reached bool) bool {
	return answered(err, reached) || errors.Is(err, ErrRefused) || errors.Is(err, ErrUpstream) || errors.Is(err, ErrCut)
}

func refusals(results map[string]error) (n int) {
	for _, err := range results {
		if err != nil {
			n++
		}
	}
	return n
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // which empties each sync.Pool
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// recovers checks that the same clients are served again, and that all is given back when they leave.
func (w *world) recovers(size, files int, heap int64) {
	w.t.Helper()
	testkit.Eventually(w.t, "the work to end", func() bool {
		s := w.Front.Stats()
		return s.Blocking.Running+s.Blocking.Queued+s.NetHTTP.Running+s.GRPC.Running == 0 && s.Clients["upstream"].Calls.Waiting == 0 && s.Memory.Used < budget/8
	})
	for _, way := range w.Ways {
		_ = w.echo(w.t.Context(), way, size, func() {})
	}
	w.judge(answered)
	testkit.Eventually(w.t, "connections and their memory to go", func() bool {
		w.Callers.Close() // again, for a dial that its call did not wait for
		s := w.Front.Stats()
		return s.Listeners["web"].Open+s.Listeners["relay"].Open == 0 && s.Memory.Used < 256<<10
	})
	const pooled, spare = 2 * threads, 2 * threads * 4 << 20 // both ends of each loop's connection, and what the loops may keep
	testkit.Eventually(w.t, "descriptors to be closed", func() bool { return testkit.OpenFiles(w.t) <= files+pooled })
	testkit.Eventually(w.t, "the heap to shrink", func() bool { return liveHeap() <= heap+spare })
}

func TestAFullPoolRefusesAndRecovers(t *testing.T) {
	w := start(t, fixture.Config{}, map[string]string{"WORKERS": "4", "QUEUE": "4"})
	files, heap := testkit.OpenFiles(t), liveHeap()
	w.hold()
	w.send(t.Context(), func() {}, slices.Repeat([]int{10}, 8)...)
	w.await("all that cannot be running or queued to be refused", func() bool { return refusals(w.results) >= 4*8-8 })
	w.release()
	w.judge(func(err error, reached bool) bool {
		return answered(err, reached) || errors.Is(err, ErrRefused) && !reached
	})
	w.recovers(10, files, heap)
}

func TestAFloodIsShedAndThenServiceResumes(t *testing.T) {
	for _, ending := range []string{"the clients read", "the clients leave", "a drain"} {
		t.Run(ending, func(t *testing.T) {
			w := start(t, fixture.Config{}, map[string]string{"MAX_BUFFERED": strconv.Itoa(budget)})
			files, heap := testkit.OpenFiles(t), liveHeap()
			w.send(t.Context(), func() {}, 10, 10) // for the connections
			w.judge(answered)
			calls, leave := context.WithCancel(t.Context())
			defer leave()
			unread, read := context.WithCancel(calls)
			defer read()
			w.send(calls, func() { <-unread.Done() }, 400_000, 400_000, 400_000)
			var peak int64
			front := w.Front
			w.await("the first refusal", func() bool {
				peak = max(peak, front.Stats().Memory.Used)
				return refusals(w.results) > 0
			})
			var stopped <-chan error
			switch ending {
			case "the clients leave":
				leave()
			case "a drain":
				stopped = w.stop(w.Front)
				testkit.Must(t, w.NewFront())
			}
			read()
			w.await("the calls to end", func() bool {
				peak = max(peak, front.Stats().Memory.Used)
				return len(w.results) == 3*len(w.Ways)
			})
			if peak > 2*budget { // of more than three times that
				t.Errorf("%d bytes were held", peak)
			}
			w.judge(shed)
			if stopped != nil {
				testkit.Must(t, testkit.Receive(t, "the front to stop", stopped))
				w.relay.close() // which alone cannot tell that the drain has closed an idle connection
			}
			w.recovers(270_000, files, heap) // more than a short budget would read
		})
	}
}
