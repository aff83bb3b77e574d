package exchange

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
	*e = entry{open: true, began: time.Now(), path: clip(r.EscapedPath()), userAgent: clip(r.Header("User-Agent"))}
}

// answered also takes the answer to input that never became a request.
func (e *entry) answered(status int) {
	if !e.open {
		*e = entry{open: true, began: time.Now()}
	}
	e.status = status
}

// logAccess writes the line that is due, if any. The cause is what cut it short.
func (x *Exchange) logAccess(cause error) {
	e := x.entry
	if e == nil || !e.open {
		return
	}
	attrs := []slog.Attr{
		slog.String("method", x.head.Method[:min(len(x.head.Method), maxLogged)]),
		slog.String("path", e.path),
		slog.String("route", x.head.pattern()),
		slog.Int("status", e.status),
		slog.Int("bytes", e.bytes),
		slog.Duration("duration", time.Since(e.began)),
		slog.String("user_agent", e.userAgent),
	}
	*e = entry{}
	if x.call.kind != NoCall {
		attrs = append(attrs, slog.String("grpc_status", x.call.code.String()))
	}
	attrs = x.head.appendID(attrs)
	if cause != nil {
		attrs = append(attrs, slog.String("error", cause.Error()))
	}
	x.Conn.Log(slog.LevelInfo, "request", attrs...)
}
