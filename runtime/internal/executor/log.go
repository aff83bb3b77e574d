package executor

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"
)

// logBurst is how many lines of one kind a journal logs in a second, so that no
// peer can flood the log.
const logBurst = 10

// A LogKind has a limit of its own, so that lesser lines cannot crowd it out.
type LogKind uint8

// The kinds.
const (
	Panics LogKind = iota
	Errors
	Losses
	Addresses
	logKinds
)

type throttle struct {
	start            time.Duration
	logged, withheld int
	summary          Timer // says how many were withheld, when the second is over
}

// A Journal is the log of a loop, or of one of its tenants. Each has its own limits.
type Journal struct {
	Loop *Loop
	Log  *slog.Logger
	logs [logKinds]throttle
}

// LogLimited logs a line, or counts it if there have been too many of its kind.
func (j *Journal) LogLimited(kind LogKind, level slog.Level, msg string, attrs []slog.Attr) {
	t := &j.logs[kind]
	if j.Loop.Now-t.start >= time.Second {
		t.start, t.logged = j.Loop.Now, 0
	}
	t.logged++
	if t.logged <= logBurst {
		j.Log.LogAttrs(context.Background(), level, OneLine(msg), attrs...)
		return
	}
	t.withheld++
	if t.withheld == 1 {
		t.summary.Fire = func() {
			j.Log.Log(context.Background(), level, "more lines were suppressed", "suppressed", t.withheld, "first", msg)
			t.withheld = 0
		}
		j.Loop.Timers.Arm(&t.summary, t.start+time.Second)
	}
}

// flushLog gives the counts that a journal which is ending still owes.
func (j *Journal) flushLog() {
	for kind := range j.logs {
		if t := &j.logs[kind]; j.Loop.Timers.Disarm(&t.summary) {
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
func (j *Journal) Report(msg string, err error, attrs ...slog.Attr) {
	attrs = append(attrs, slog.String("error", fmt.Sprint(err))) // which survives an Error that panics
	if p := AsPanic(err); p != nil {
		j.LogLimited(Panics, slog.LevelError, msg, append(attrs, slog.String("stack", string(p.Stack))))
		return
	}
	j.LogLimited(Errors, slog.LevelWarn, msg, attrs)
}
