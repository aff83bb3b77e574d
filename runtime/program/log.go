package program

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"reflect"
	"slices"
)

// standard is the type of slog's own handler, which writes through package log.
var standard = reflect.TypeOf(slog.Default().Handler())

// Logger returns own, or for nil the default logger, in a form that cannot block a
// loop. It does the same to the process's default, which handlers may use directly.
//
// A line is written before its call returns, unless that takes over 10 ms, or slow
// writes have taken 20 ms of that second. Then lines are queued, and Main waits half a
// second for them as it ends. With a handler of the program's own, a line with a value
// that could change, such as a map, is waited for up to 250 ms. Past that, and until
// the log has caught up, such values are left out. A reader that has gone raises no
// SIGPIPE.
func Logger(own *slog.Logger) *slog.Logger {
	if current := slog.Default(); reflect.TypeOf(current.Handler()) == standard {
		log.SetOutput(queuedWriter{log.Writer(), newLogQueue(current)})
	} else {
		slog.SetDefault(queued(current))
	}
	if own == nil {
		return slog.Default()
	}
	return queued(own)
}

type queuedWriter struct {
	out   io.Writer
	queue *logQueue
}

func (w queuedWriter) Write(line []byte) (int, error) {
	line = bytes.Clone(line)
	w.queue.add(len(line), func() { _, _ = w.out.Write(line) }) // there is nowhere to report a failure
	return len(line), nil
}

func queued(l *slog.Logger) *slog.Logger { return slog.New(queuedHandler{l.Handler(), newLogQueue(l)}) }

type queuedHandler struct {
	slog.Handler
	queue *logQueue
}

func (h queuedHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return queuedHandler{h.Handler.WithAttrs(attrs), h.queue}
}

func (h queuedHandler) WithGroup(name string) slog.Handler {
	return queuedHandler{h.Handler.WithGroup(name), h.queue}
}

// Handle gives the handler the values themselves, since it may redact them by their
// types. Only if the log is stuck do those that could change meanwhile give way.
func (h queuedHandler) Handle(ctx context.Context, r slog.Record) error {
	var k keeper
	kept := slog.NewRecord(r.Time, r.Level, r.Message, r.PC)
	for a := range r.Attrs {
		kept.AddAttrs(k.keep(a))
	}
	write := func(r slog.Record) func() {
		return func() { _ = h.Handler.Handle(context.WithoutCancel(ctx), r) } // as in Write
	}
	if size := len(r.Message) + k.size; k.omitted {
		h.queue.addBorrowed(size, write(r.Clone()), write(kept))
	} else {
		h.queue.add(size, write(kept))
	}
	return nil
}

// A keeper makes attributes that can outlast their call.
type keeper struct {
	size    int
	omitted bool // some value has been replaced by the name of its type
}

func (k *keeper) keep(a slog.Attr) slog.Attr {
	a.Value = a.Value.Resolve()
	switch a.Value.Kind() {
	case slog.KindString:
		k.size += len(a.Value.String())
	case slog.KindGroup:
		attrs := slices.Clone(a.Value.Group())
		for i := range attrs {
			attrs[i] = k.keep(attrs[i])
		}
		a.Value = slog.GroupValue(attrs...)
	case slog.KindAny:
		switch v := a.Value.Any().(type) {
		case nil, error:
		case []byte:
			k.size += len(v)
			a.Value = slog.AnyValue(bytes.Clone(v))
		default:
			k.omitted = true
			a.Value = slog.StringValue(fmt.Sprintf("(%T omitted)", v))
		}
	}
	return a
}
