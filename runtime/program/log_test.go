package program

import (
	"bytes"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestASlowLogTakesLittleOfItsCallersTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, written := &logQueue{lines: make(chan line, 100)}, 0
		go q.run()
		begin := time.Now()
		for range 100 {
			q.add(1, func() { time.Sleep(6 * time.Millisecond); written++ })
		}
		if waited := time.Since(begin); waited > 3*lineWait {
			t.Errorf("the callers waited %v", waited)
		}
		q.flush()
		close(q.lines)
		if written != 100 {
			t.Errorf("%d lines were written", written)
		}
	})
}

type secret struct{ Text *string }

// A gatedLog blocks until its gate is closed.
type gatedLog struct {
	gate chan struct{}
	bytes.Buffer
}

func (l *gatedLog) Write(b []byte) (int, error) {
	<-l.gate
	return l.Buffer.Write(b)
}

func TestAQueuedLoggerKeepsSecretsAndBorrowedMemory(t *testing.T) {
	redact := func(_ []string, a slog.Attr) slog.Attr {
		if _, ok := a.Value.Any().(secret); ok {
			return slog.String(a.Key, "REDACTED")
		}
		return a
	}
	synctest.Test(t, func(t *testing.T) {
		out := &gatedLog{gate: make(chan struct{})}
		q := &logQueue{lines: make(chan line, 100)}
		go q.run()
		logger := slog.New(queuedHandler{slog.NewTextHandler(out, &slog.HandlerOptions{ReplaceAttr: redact}), q})
		borrowed, begin := []byte("mine"), time.Now()
		log := func(msg string) {
			logger.Info(msg, "secret", secret{new("hunter2")}, "bytes", borrowed, "error", errors.New("no"))
		}
		logger.Info("blocks")
		log("waits")
		log("stuck")
		if waited := time.Since(begin); waited != lineWait+borrowedWait {
			t.Errorf("the caller waited %v", waited)
		}
		copy(borrowed, "gone")
		close(out.gate)
		q.flush()
		log("flows")
		close(q.lines)
		for _, want := range []string{
			`waits secret="(program.secret omitted)" bytes="mine" error=no`,
			`stuck secret="(program.secret omitted)" bytes="mine" error=no`,
			`flows secret=REDACTED bytes="gone" error=no`,
		} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("the log lacks %s:\n%s", want, out.String())
			}
		}
	})
}
