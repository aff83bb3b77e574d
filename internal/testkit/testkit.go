// Package testkit is what the project's tests share: servers and clients on
// loopback, and waits that end on a condition or fail at a deadline.
package testkit

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"testing"
	"time"
)

// Patience bounds every wait. It is long because only a failure reaches it.
const Patience = 30 * time.Second

// Eventually waits until holds does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// Receive waits for a value from c.
func Receive[T any](t testing.TB, what string, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(Patience):
		t.Fatalf("timed out waiting for %s", what)
		panic("unreachable")
	}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A Server is a generated server.
type Server interface {
	Start() error
	Shutdown(context.Context) error
}

// Start starts s. At the end of the test it must shut down cleanly.
func Start(t testing.TB, s Server) {
	t.Helper()
	Must(t, s.Start())
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), Patience)
		defer cancel()
		if err := s.Shutdown(ctx); err != nil {
			t.Errorf("shutdown: %v", err)
		}
	})
}

// OpenFiles counts the process's descriptors.
func OpenFiles(t testing.TB) int {
	t.Helper()
	dir, err := os.Open("/dev/fd")
	Must(t, err)
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(0)
	Must(t, err)
	return len(names)
}

// NoLeaks checks that descriptors and goroutines are back at today's count when
// the test ends. Call it first, and not in a parallel test.
func NoLeaks(t testing.TB) {
	t.Helper()
	files, goroutines := OpenFiles(t), runtime.NumGoroutine()
	t.Cleanup(func() {
		if t.Failed() {
			return
		}
		defer func() {
			if t.Failed() {
				_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
			}
		}()
		Eventually(t, "descriptors to be closed", func() bool { return OpenFiles(t) <= files })
		Eventually(t, "goroutines to end", func() bool { return runtime.NumGoroutine() <= goroutines })
	})
}
