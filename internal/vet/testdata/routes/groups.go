package routes

import (
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Member is the stage of a group, so only that group's wildcards come to it.
type Member struct{}

func (Member) OnMessage(_ loop.Conn[http1.Response], r http1.Request) (http1.Request, error) {
	_ = r.PathValue("team")
	_ = r.PathValue("org") // want PathValue is always empty
	return r, nil
}
