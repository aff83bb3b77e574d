// Package defaults is a server on default settings, but for a small pool and a short
// shutdown. Its tests show that it leaks nothing, loses nothing in silence, and ends.
package defaults

//go:generate go tool loopgen generate

import (
	"context"

	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Conn is the handle of each handler but Site.
type Conn = loop.Conn[[]byte]

// A Dialer makes the connections of Upstream.
type Dialer = loop.Dialer[Upstream, []byte]

// Hooks are what the handlers do. Any may be left out.
type Hooks struct {
	Stage, Message           func(Conn, string) error
	Open, Writable, Shutdown func(Conn) error
	Store                    func(context.Context, string) error
	Link                     func(loop.Loop, Dialer)
}

func call(hook func(Conn) error, c Conn) error {
	if hook == nil {
		return nil
	}
	return hook(c)
}

// A Link is loop state that may dial as it is built.
type Link struct{}

// NewLink calls the hook.
func NewLink(l loop.Loop, dialer Dialer, hooks *Hooks) Link {
	if hooks.Link != nil {
		hooks.Link(l, dialer)
	}
	return Link{}
}

// Stage has a Conn equal to Last's.
type Stage struct{ hooks *Hooks }

// NewStage is called for each connection.
func NewStage(hooks *Hooks) Stage { return Stage{hooks} }

// OnMessage passes each line on.
func (s Stage) OnMessage(c Conn, line []byte) ([]byte, error) {
	if s.hooks.Stage == nil {
		return line, nil
	}
	return line, s.hooks.Stage(c, string(line))
}

// Last has no OnEOF, OnIdle, OnError or OnShutdown.
type Last struct{ hooks *Hooks }

// NewLast is called for each connection.
func NewLast(hooks *Hooks) Last { return Last{hooks} }

// OnMessage echoes, unless there is a hook.
func (h Last) OnMessage(c Conn, line []byte) error {
	if h.hooks.Message == nil {
		return c.Write(line)
	}
	return h.hooks.Message(c, string(line))
}

// OnOpen calls the hook.
func (h Last) OnOpen(c Conn) error { return call(h.hooks.Open, c) }

// OnWritable calls the hook.
func (h Last) OnWritable(c Conn) error { return call(h.hooks.Writable, c) }

// Leaver is Last with an OnShutdown.
type Leaver struct{ Last }

// NewLeaver is called for each socket.
func NewLeaver(hooks *Hooks) Leaver { return Leaver{Last{hooks}} }

// OnShutdown finishes, unless there is a hook.
func (h Leaver) OnShutdown(c Conn) error {
	if h.hooks.Shutdown == nil {
		c.Finish()
	}
	return call(h.hooks.Shutdown, c)
}

// Store never answers.
type Store struct{ hooks *Hooks }

// NewStore is called for each connection.
func NewStore(hooks *Hooks) Store { return Store{hooks} }

// Serve calls the hook.
func (s Store) Serve(ctx context.Context, line []byte) error { return s.hooks.Store(ctx, string(line)) }

// Site answers with nothing.
type Site struct{}

// OnMessage sends a 200.
func (Site) OnMessage(c loop.Conn[http1.Response], _ http1.Request) error {
	return c.Write(http1.Response{})
}

// Upstream is the handler of a dialed connection.
type Upstream struct{ Closed func(Conn, error) }

// OnMessage echoes.
func (Upstream) OnMessage(c Conn, line []byte) error { return c.Write(line) }

// OnClose calls Closed.
func (u Upstream) OnClose(c Conn, cause error) { u.Closed(c, cause) }
