// Package handler is the logic of the echo server.
package handler

import "github.com/loopgen/loopgen/runtime/loop"

// Echo answers each line with itself.
type Echo struct{}

// OnMessage runs on the event loop. Write copies the line, which is borrowed.
func (Echo) OnMessage(c loop.Conn[[]byte], line []byte) error { return c.Write(line) }
