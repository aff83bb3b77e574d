package http1

import (
	"log/slog"
	"time"
)

// maxLogged bounds each piece of a client's text in the access log.
const maxLogged = 1 << 10

// An entry is the line of the access log that the request in hand will get.
type entry struct {
	open            bool
	began           time.Time
	path, userAgent string
	status          int
	bytes           int
}

func clip(text []byte) string { return string(text[:min(len(text), maxLogged)]) }

// begin leaves out the query, where secrets travel.
func (e *entry) begin(r Request) {
	*e = entry{open: true, began: time.Now(), path: clip(r.escapedPath()), userAgent: clip(r.Header("User-Agent"))}
}

// answered also takes the answer to input that never became a request.
func (e *entry) answered(status int) {
	if !e.open {
		*e = entry{open: true, began: time.Now()}
	}
	e.status = status
}

// logAccess writes the line that is due, if any. The cause is what cut it short.
func (c *Codec) logAccess(cause error) {
	e := c.entry
	if e == nil || !e.open {
		return
	}
	attrs := []slog.Attr{
		slog.String("method", c.head.method[:min(len(c.head.method), maxLogged)]),
		slog.String("path", e.path),
		slog.String("route", Request{h: &c.head}.Pattern()),
		slog.Int("status", e.status),
		slog.Int("bytes", e.bytes),
		slog.Duration("duration", time.Since(e.began)),
		slog.String("user_agent", e.userAgent),
	}
	if *e = (entry{}); cause != nil {
		attrs = append(attrs, slog.String("error", cause.Error()))
	}
	c.conn.Log(slog.LevelInfo, "request", attrs...)
}
