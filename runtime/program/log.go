package program

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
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

func (h queuedHandler) Handle(ctx context.Context, r slog.Record) error {
	kept, size := slog.NewRecord(r.Time, r.Level, r.Message, r.PC), len(r.Message)
	for a := range r.Attrs {
		kept.AddAttrs(slog.Attr{Key: a.Key, Value: keep(a.Value, &size)})
	}
	h.queue.add(size, func() { _ = h.Handler.Handle(context.WithoutCancel(ctx), kept) }) // as in Write
	return nil
}

// keep returns a value that shares no memory with v, which may be borrowed, or
// change before its line is written. It adds the value's bytes to size.
func keep(v slog.Value, size *int) slog.Value {
	switch v = v.Resolve(); v.Kind() {
	case slog.KindString:
		*size += len(v.String())
	case slog.KindGroup:
		attrs := slices.Clone(v.Group())
		for i := range attrs {
			attrs[i].Value = keep(attrs[i].Value, size)
		}
		return slog.GroupValue(attrs...)
	case slog.KindAny:
		return keepAny(v, size)
	}
	return v
}

func keepAny(v slog.Value, size *int) slog.Value {
	text := fmt.Sprintf("%+v", v.Any())
	*size += len(text)
	switch v := v.Any().(type) {
	case []byte:
		return slog.AnyValue(bytes.Clone(v))
	case error:
		return slog.AnyValue(errors.New(text))
	}
	encoded, err := json.Marshal(v.Any())
	if err != nil {
		return slog.StringValue(text)
	}
	*size += len(encoded)
	return slog.AnyValue(rendered{text, encoded})
}

// A rendered value is one as a text handler and a JSON handler would write it.
type rendered struct {
	text string
	json []byte
}

func (r rendered) String() string               { return r.text }
func (r rendered) MarshalJSON() ([]byte, error) { return r.json, nil }
