// Package logstage implements codec: log, for generated code. Programs use the
// names in package codec.
package logstage

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/loopgen/loopgen/runtime/loop"
)

// Log is codec: log, a stage for any place in any pipeline. It changes nothing, and
// logs the open, each message in either direction, and the close.
//
// A []byte is shown as text, a slog.LogValuer as it chooses, and anything else by %+v.
// On UDP, the remote of "sent" is the last sender's.
type Log[In, Out any] struct {
	// Debug logs at slog.LevelDebug instead of slog.LevelInfo.
	Debug bool
	// MaxText is the most bytes of a message's text that are shown; 0 for 256.
	MaxText int `loopgen:"min=1,max=1048576"`

	conn loop.Conn[Out] // of the last callback, since OnWrite is given none
}

func (s *Log[In, Out]) level() slog.Level {
	if s.Debug {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}

// OnOpen logs "open".
func (s *Log[In, Out]) OnOpen(c loop.Conn[Out]) error {
	s.conn = c
	c.Log(s.level(), "open")
	return nil
}

// OnMessage logs "received".
func (s *Log[In, Out]) OnMessage(c loop.Conn[Out], msg In) (In, error) {
	s.conn = c
	c.Log(s.level(), "received", slog.Any("message", shown[In]{msg, s.MaxText}))
	return msg, nil
}

// OnWrite logs "sent". A client's writes before it has connected are not logged.
func (s *Log[In, Out]) OnWrite(msg Out) (Out, error) {
	s.conn.Log(s.level(), "sent", slog.Any("message", shown[Out]{msg, s.MaxText}))
	return msg, nil
}

// OnClose logs "closed", with the cause if there is one.
func (s *Log[In, Out]) OnClose(c loop.Conn[Out], cause error) {
	var why slog.Attr // which slog leaves out while it is empty
	if cause != nil {
		why = slog.String("cause", cause.Error())
	}
	c.Log(s.level(), "closed", why)
}

// shown is a message that is made into text only if its line is logged.
type shown[M any] struct {
	msg   M
	limit int
}

func (s shown[M]) LogValue() slog.Value {
	limit := cmp.Or(s.limit, 256)
	switch msg := any(s.msg).(type) {
	case slog.LogValuer:
		return msg.LogValue()
	case []byte:
		return slog.StringValue(cut(msg, limit))
	}
	return slog.StringValue(cut(fmt.Sprintf("%+v", s.msg), limit))
}

func cut[S string | []byte](text S, limit int) string {
	if len(text) <= limit {
		return string(text)
	}
	return fmt.Sprintf("%s... (%d bytes)", text[:limit], len(text))
}
