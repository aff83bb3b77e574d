package loop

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

type throttle struct {
	start            time.Duration
	logged, withheld int
	summary          timer // says how many were withheld, when the second is over
}

func (l *reactor) logLimited(t *throttle, level slog.Level, msg string, attrs []slog.Attr) {
	if l.now-t.start >= time.Second {
		t.start, t.logged = l.now, 0
	}
	t.logged++
	if t.logged <= logBurst {
		l.log.LogAttrs(context.Background(), level, oneLine(msg), attrs...)
		return
	}
	t.withheld++
	if t.withheld == 1 {
		t.summary.fire = func() {
			l.log.Log(context.Background(), level, "more lines were suppressed", "suppressed", t.withheld, "first", msg)
			t.withheld = 0
		}
		l.timers.arm(&t.summary, t.start+time.Second)
	}
}

// flushLog gives the counts that a loop which is ending still owes.
func (l *reactor) flushLog() {
	for _, t := range [...]*throttle{&l.panicLog, &l.errorLog, &l.lossLog} {
		if l.timers.disarm(&t.summary) {
			t.summary.fire()
		}
	}
}

// oneLine quotes a message that could pass for several, or steer a terminal. Slog's
// default handler quotes only the attributes.
func oneLine(msg string) string {
	if strings.ContainsFunc(msg, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(msg)
	}
	return msg
}

// report logs an error that has nowhere else to go. Panics have a budget of
// their own, so that lesser errors cannot crowd them out.
func (l *reactor) report(msg string, err error, attrs ...slog.Attr) {
	attrs = append(attrs, slog.String("error", fmt.Sprint(err))) // which survives an Error that panics
	if p, ok := asPanic(err); ok {
		l.logLimited(&l.panicLog, slog.LevelError, msg, append(attrs, slog.String("stack", string(p.Stack))))
		return
	}
	l.logLimited(&l.errorLog, slog.LevelWarn, msg, attrs)
}

func (s *Socket) report(msg string, err error) { s.loop.report(msg, err, s.identity(s.sender)...) }

// identity says in a log which connection is meant.
func (s *Socket) identity(from sender) []slog.Attr {
	attrs := []slog.Attr{s.site.label}
	if remote := s.remoteAddr(from); remote != nil {
		attrs = append(attrs, slog.String("remote", remote.String()))
	}
	return attrs
}

// Log writes to the server's log, with the connection's loop, listener and peer.
// A slog.LogValuer is resolved before it returns, so it may use borrowed memory.
// Unlike [Conn.Report] it has no limit. A message with a control character is quoted.
func (c Conn[Out]) Log(level slog.Level, msg string, attrs ...slog.Attr) {
	if ctx := context.Background(); c.s != nil && c.s.loop.log.Enabled(ctx, level) {
		all := c.s.identity(c.sender)
		for _, a := range attrs {
			all = append(all, slog.Attr{Key: a.Key, Value: a.Value.Resolve()})
		}
		c.s.loop.log.LogAttrs(ctx, level, oneLine(msg), all...)
	}
}
