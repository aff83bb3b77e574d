package executor

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"
)

// logBurst is how many lines of one kind a loop logs in a second, so that no
// peer can flood the log.
const logBurst = 10

// A LogKind has a limit of its own, so that lesser lines cannot crowd it out.
type LogKind uint8

// The kinds.
const (
	Panics LogKind = iota
	Errors
	Losses
	logKinds
)

type throttle struct {
	start            time.Duration
	logged, withheld int
	summary          Timer // says how many were withheld, when the second is over
}

// LogLimited logs a line, or counts it if there have been too many of its kind.
func (l *Loop) LogLimited(kind LogKind, level slog.Level, msg string, attrs []slog.Attr) {
	t := &l.logs[kind]
	if l.Now-t.start >= time.Second {
		t.start, t.logged = l.Now, 0
	}
	t.logged++
	if t.logged <= logBurst {
		l.Log.LogAttrs(context.Background(), level, OneLine(msg), attrs...)
		return
	}
	t.withheld++
	if t.withheld == 1 {
		t.summary.Fire = func() {
			l.Log.Log(context.Background(), level, "more lines were suppressed", "suppressed", t.withheld, "first", msg)
			t.withheld = 0
		}
		l.Timers.Arm(&t.summary, t.start+time.Second)
	}
}

// flushLog gives the counts that a loop which is ending still owes.
func (l *Loop) flushLog() {
	for kind := range l.logs {
		if t := &l.logs[kind]; l.Timers.Disarm(&t.summary) {
			t.summary.Fire()
		}
	}
}

// OneLine quotes a message that could pass for several, or steer a terminal. Slog's
// default handler quotes only the attributes.
func OneLine(msg string) string {
	if strings.ContainsFunc(msg, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(msg)
	}
	return msg
}

// Report logs an error that has nowhere else to go.
func (l *Loop) Report(msg string, err error, attrs ...slog.Attr) {
	attrs = append(attrs, slog.String("error", fmt.Sprint(err))) // which survives an Error that panics
	if p := AsPanic(err); p != nil {
		l.LogLimited(Panics, slog.LevelError, msg, append(attrs, slog.String("stack", string(p.Stack))))
		return
	}
	l.LogLimited(Errors, slog.LevelWarn, msg, attrs)
}
