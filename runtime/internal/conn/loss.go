package conn

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/internal/executor"
)

// A Loss is the input that had arrived, and the output that was written, which the
// runtime has discarded. The operator gets a log line and a metric for it.
type Loss struct {
	Input, Output int // bytes
	cause         error
	work          bool // see Scope.Unfinished
}

// Lose returns the transport's loss, which keeps its first cause. The buffered input
// is added at the end, since a decode may be in the midst of it.
func (t *Transport) Lose(cause error) *Loss {
	r := t.extra()
	if r.loss == nil {
		r.loss = new(Loss)
	}
	r.loss.cause = cmp.Or(r.loss.cause, cause)
	return r.loss
}

// losable is Unsent, less what only TLS has to say. Its last word often finds the peer gone.
func (t *Transport) losable() int {
	if l := t.Layer(); l != nil && !l.Carries() {
		return t.Out.Len()
	}
	return t.Unsent()
}

// Discard adds n bytes of input to the loss, for a codec that has told its peer so.
func (s *Scope) Discard(n int, cause error) {
	if !s.Closing() {
		s.transport.Lose(cause).Input += n
	}
}

func (t *Transport) reportLoss() {
	if t.extras == nil || t.extras.loss == nil {
		return
	}
	lost := *t.extras.loss
	t.extras.loss = nil
	if lost.Input == 0 && lost.Output == 0 && !lost.work {
		return
	}
	lost.cause = cmp.Or(lost.cause, t.scope.Cause(), executor.ErrClosed)
	t.CountLoss(lost.Input, lost.Output)
	t.logLoss(Sender{}, lost)
}

func (t *Transport) logLoss(from Sender, lost Loss) {
	attrs := append(t.Identity(from), slog.Int("input_bytes", lost.Input), slog.Int("output_bytes", lost.Output))
	if lost.work {
		attrs = append(attrs, slog.Bool("work_canceled", true))
	}
	attrs = append(attrs, slog.String("error", fmt.Sprint(lost.cause)))
	level := slog.LevelWarn
	if IsNetworkError(lost.cause) { // peers leave all the time
		level = slog.LevelInfo
	}
	t.Worker.LogLimited(executor.Losses, level, "discarded data", attrs)
}

// CountLoss counts one discard.
func (p *Place) CountLoss(input, output int) {
	p.Count(Discards, 1)
	p.Count(InputDiscarded, input)
	p.Count(OutputDiscarded, output)
}

// Losses sums what the end of a shutdown has discarded, on all the loops.
type Losses struct{ Connections, input, output, work atomic.Int64 }

// add counts a transport that has just been aborted. It does not wait for
// reportLoss, which work that ignores its context would put off.
func (l *Losses) add(t *Transport) {
	lost := t.extras.loss
	l.Connections.Add(1)
	l.input.Add(int64(lost.Input + t.in.Len()))
	l.output.Add(int64(lost.Output))
	if lost.work {
		l.work.Add(1)
	}
}

func (l *Losses) String() string {
	return fmt.Sprintf("aborted %d connections, with %d bytes of input unhandled, %d bytes of output unsent and %d calls unfinished",
		l.Connections.Load(), l.input.Load(), l.output.Load(), l.work.Load())
}
