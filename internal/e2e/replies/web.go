package replies

import (
	"context"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Web is Handler for HTTP. It leaves the Conns of its events at the desk too.
type Web struct{ desk *Desk }

// NewWeb returns one that leaves its requests at desk.
func NewWeb(desk *Desk) Web { return Web{desk} }

// OnOpen leaves the Conn as "open".
func (w Web) OnOpen(c loop.Conn[http1.Response]) error {
	w.desk.WebConns.Put("open", c)
	return nil
}

// OnClose leaves the Conn as "close".
func (w Web) OnClose(c loop.Conn[http1.Response], _ error) { w.desk.WebConns.Put("close", c) }

// Later leaves its Reply.
func (w Web) Later(r loop.Reply[http1.Response], request http1.Request) error {
	w.desk.WebReplies.Put(string(request.PathValue("name")), r)
	return nil
}

// Keep leaves its Conn.
func (w Web) Keep(c loop.Conn[http1.Response], request http1.Request) error {
	w.desk.WebConns.Put(string(request.PathValue("name")), c)
	return nil
}

var parts = map[string]http1.Response{"first": {Part: http1.First}, "last": {Part: http1.Last}, "hints": {Status: 103}}

// Block answers when the test lets it, or at once with one of the parts.
func (w Web) Block(ctx context.Context, request http1.Request) (http1.Response, error) {
	name := request.PathValue("name")
	if part, ok := parts[string(name)]; ok {
		return part, nil
	}
	return http1.Response{Body: name}, w.desk.block(ctx, string(name))
}

// Now answers before it returns.
func (Web) Now(r loop.Reply[http1.Response], _ http1.Request) error {
	return r.Send(http1.Response{Status: 204})
}
