package client

import (
	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Upgraded returns build for one of a client's upgrades. A handshake that fails in
// mid-stream then counts as a failed dial, so a handler that dials again is paced.
func Upgraded[H any](build func(loop.Loop, H) (*gen.Scope, error)) func(loop.Loop, H) (*gen.Scope, error) {
	return func(l loop.Loop, h H) (*gen.Scope, error) {
		scope, err := build(l, h)
		if err != nil {
			return nil, err
		}
		return scope.Bind(&upgraded{scope.Pipeline(), scope}), nil
	}
}

// An upgraded stands before the pipeline, to hear of the close.
type upgraded struct {
	conn.Pipeline
	scope *conn.Scope
}

func (u *upgraded) Event(e conn.Event, cause error) error {
	if e == conn.EventClose {
		noteFailures(u.scope.Transport())
		defer forgetFailures(u.scope.Transport())
	}
	return u.Pipeline.Event(e, cause)
}
