package together

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/loopgen/loopgen/internal/e2e/together/fixture"
	"github.com/loopgen/loopgen/internal/testkit"
	"github.com/loopgen/loopgen/runtime/admin"
)

// A world is a Site and its callers. Each text begins with a name of its own, and the
// world knows which have reached the store, and how their calls have ended.
type world struct {
	*Site
	*Callers
	t      *testing.T
	log    *testkit.Log
	serial atomic.Int64
	calls  sync.WaitGroup

	mu      sync.Mutex
	holding bool
	held    []func() // the store's answers
	reached map[string]int
	results map[string]error
}

func start(t *testing.T, config fixture.Config, variables map[string]string) *world {
	testkit.NoLeaks(t)
	w := &world{t: t, log: testkit.NewLog(t), reached: map[string]int{}, results: map[string]error{}}
	config.Logger, config.Gate = w.log.Logger(), w.gate
	var err error
	w.Site, err = Open(config, variables)
	testkit.Must(t, err)
	w.Callers, err = NewCallers(w.Front.WebAddr().String(), w.Front.RelayAddr().String(), w.Authority.Pool)
	testkit.Must(t, err)
	t.Cleanup(func() {
		w.release()
		w.calls.Wait()
		w.Callers.Close()
		testkit.Must(t, w.Site.Close())
		if used := w.Front.Stats().Memory.Used; used != 0 || strings.Contains(w.log.String(), "panic") {
			t.Errorf("%d bytes are still counted, or something has panicked", used)
		}
	})
	return w
}

func (w *world) gate(text []byte, answer func()) {
	name, _, _ := bytes.Cut(text, []byte(" "))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reached[string(name)]++
	if w.holding {
		w.held = append(w.held, answer)
		return
	}
	answer()
}

// hold keeps the store from answering.
func (w *world) hold() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.holding = true
}

// release has it answer, the last request first.
func (w *world) release() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, answer := range slices.Backward(w.held) {
		answer()
	}
	w.holding, w.held = false, nil
}

// await waits for something of the fields that mu guards.
func (w *world) await(what string, holds func() bool) {
	w.t.Helper()
	testkit.Eventually(w.t, what, func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return holds()
	})
}

func (w *world) echo(ctx context.Context, way Way, size int, midway func()) error {
	ctx, cancel := context.WithTimeout(ctx, testkit.Patience)
	defer cancel()
	name := fmt.Sprintf("%s,%d,#%d", way.Name, size, w.serial.Add(1))
	err := way.Echo(ctx, name+" "+Filler[:size], midway)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = errors.New("it never ended")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.results[name] = err
	return err
}

// send begins a call of each size in each way, and returns their number.
func (w *world) send(ctx context.Context, midway func(), sizes ...int) int {
	for _, way := range w.Ways {
		for _, size := range sizes {
			w.calls.Go(func() { _ = w.echo(ctx, way, size, midway) })
		}
	}
	return len(w.Ways) * len(sizes)
}

// owe leaves the front owing an answer of each size in each way.
func (w *world) owe(sizes ...int) {
	w.t.Helper()
	w.hold()
	n := w.send(w.t.Context(), func() {}, sizes...)
	w.await("the calls to reach the store", func() bool { return len(w.held) == n })
}

// load keeps two calls going in each way, and runs each step once every one has succeeded again.
func (w *world) load(steps ...func()) {
	w.t.Helper()
	var ended atomic.Bool
	defer ended.Store(true)
	succeeded := make([]atomic.Bool, 2*len(w.Ways))
	for i := range succeeded {
		w.calls.Go(func() {
			for !ended.Load() {
				succeeded[i].Store(w.echo(w.t.Context(), w.Ways[i/2], 10+i%2*70_000, func() {}) == nil)
			}
		})
	}
	for _, step := range append(steps, func() {}) {
		for i := range succeeded {
			succeeded[i].Store(false)
		}
		for i := range succeeded {
			testkit.Eventually(w.t, w.Ways[i/2].Name+" to be served", succeeded[i].Load)
		}
		step()
	}
}

// judge waits for the calls so far, and forgets them. None may have been sent on twice.
func (w *world) judge(right func(err error, reached bool) bool) {
	w.t.Helper()
	w.calls.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, err := range w.results {
		if n := w.reached[name]; n > 1 || !right(err, n == 1) {
			w.t.Errorf("%s reached the store %d times, and ended with %v", name, n, err)
		}
	}
	clear(w.results)
}

func answered(err error, reached bool) bool { return err == nil && reached }

// stop begins a shutdown, and returns once the server's listeners have closed.
func (w *world) stop(s *fixture.Server) <-chan error {
	w.t.Helper()
	stopped := make(chan error, 1)
	go func() { stopped <- s.Shutdown(context.Background()) }()
	testkit.Eventually(w.t, "the drain", func() bool { return s.Stats().Listeners["web"].Addresses == 0 })
	return stopped
}

// lostNoOutput checks a server that has stopped.
func (w *world) lostNoOutput(s *fixture.Server) {
	w.t.Helper()
	stats := s.Stats()
	for _, endpoints := range []map[string]admin.EndpointStats{stats.Listeners, stats.Clients} {
		for name, e := range endpoints {
			if e.Discarded.Output != 0 || e.Open != 0 || stats.Memory.Used != 0 {
				w.t.Errorf("%s has discarded %+v, and has %d connections; %d bytes are counted", name, e.Discarded, e.Open, stats.Memory.Used)
			}
		}
	}
}
