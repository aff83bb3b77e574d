package app

import (
	"context"
	"io"

	"github.com/loopgen/loopgen/runtime/loop"
)

type Unasked struct{}

func (Unasked) Ready(context.Context) error { return nil } // want no /readyz to ask it

type Signatures struct{}

func (Signatures) Ready() bool                 { return true } // want make it Ready(ctx context.Context) error
func (Signatures) Close(context.Context) error { return nil }  // want make it Close() error

type Slips struct{}

func (Slips) IsReady(context.Context) error { return nil } // want name it Ready
func (Slips) Clos() error                   { return nil } // want name it Close
func (Slips) Clone() Slips                  { return Slips{} }

type Both struct { // want embeds two types that have Close
	io.PipeReader
	io.PipeWriter
}

// Rooms has the names for ends of its own.
type Rooms struct{}

func (Rooms) Ready() bool       { return true }
func (Rooms) Close(room string) {}

type Excused struct{}

func (Excused) Ready() bool                 { return true }
func (Excused) Close(context.Context) error { return nil }

type Handler struct{ rooms Rooms }

func (h Handler) OnMessage(c loop.Conn[[]byte], msg []byte) error {
	if h.rooms.Ready() {
		return c.Write(msg)
	}
	return nil
}
