package testkit

import (
	"log/slog"
	"strings"
	"sync"
	"testing"
)

// A Log collects text from any goroutine.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

// NewLog returns a Log that is shown if the test fails.
func NewLog(t testing.TB) *Log {
	l := new(Log)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("log:\n%.20000s", l)
		}
	})
	return l
}

// Logger returns a logger that writes to l.
func (l *Log) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *Log) Write(b []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(b)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Await waits until the log holds text.
func (l *Log) Await(t testing.TB, text string) {
	t.Helper()
	Eventually(t, "the log to say "+text, func() bool { return strings.Contains(l.String(), text) })
}
