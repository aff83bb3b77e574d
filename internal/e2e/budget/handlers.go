// Package budget is a generated server with a small max_buffered. Its tests hold the
// runtime's own buffers to that, and package memory's do the same for the protocols.
package budget

//go:generate go tool loopgen generate

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

// pushes stay below the high watermark.
const pushes = 60

// A Handler echoes a frame, unless that is one of these:
//
//	make N   answers with N bytes
//	size...  answers with its size
//	push     sends KiBs from a timer, one at a time
//	wait...  awaits the end of the connection
type Handler struct{}

// OnMessage answers a frame.
func (Handler) OnMessage(c loop.Conn[[]byte], frame []byte) error {
	if text, ok := bytes.CutPrefix(frame, []byte("make ")); ok {
		n, err := strconv.Atoi(string(text))
		if err != nil {
			return err
		}
		return c.Write(make([]byte, n))
	}
	switch {
	case bytes.HasPrefix(frame, []byte("size")):
		return c.Write(strconv.AppendInt(nil, int64(len(frame)), 10))
	case string(frame) == "push":
		for i := range pushes {
			c.After(time.Duration(i)*time.Millisecond, func(c loop.Conn[[]byte]) error { return c.Write(make([]byte, 1<<10)) })
		}
		return nil
	case bytes.HasPrefix(frame, []byte("wait")):
		return c.Await(func(ctx context.Context) error { <-ctx.Done(); return nil }, nil)
	}
	return c.Write(frame)
}

// OnError tells a peer that is dropped why.
func (Handler) OnError(c loop.Conn[[]byte], err error) error {
	if errors.Is(err, loop.ErrOverBudget) {
		_ = c.Write([]byte("no room")) // it may have been aborted
	}
	return err
}

// Redis answers each command with its first argument.
type Redis struct{}

// OnMessage answers a command.
func (Redis) OnMessage(c loop.Conn[resp.Reply], cmd resp.Command) error {
	return c.Write(resp.Bulk(cmd.Arg(1)))
}
