package loop

import (
	"context"
	"fmt"
	"log/slog"
	"time"
)

// logBurst is how many lines of one kind a loop logs in a second, so that no
// peer can flood the log.
const logBurst = 10

type throttle struct {
	start            time.Duration
	logged, withheld int
}

func (l *reactor) logLimited(t *throttle, level slog.Level, msg string, attrs []slog.Attr) {
	if l.now-t.start >= time.Second {
		t.start, t.logged = l.now, 0
	}
	if t.logged++; t.logged > logBurst {
		t.withheld++
		return
	}
	if t.withheld > 0 {
		attrs, t.withheld = append(attrs, slog.Int("suppressed", t.withheld)), 0
	}
	l.log.LogAttrs(context.Background(), level, msg, attrs...)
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

func (s *Socket) report(msg string, err error) {
	attrs := []slog.Attr{s.site.label}
	if remote := s.remoteAddr(s.sender); remote != nil {
		attrs = append(attrs, slog.String("remote", remote.String()))
	}
	s.loop.report(msg, err, attrs...)
}
