// Package h2conn serves HTTP/2 on a socket, with package h2wire.
//
// A session is the pipeline of the socket, and no handler sees it. Each request gets a
// [Stream], which is a conn.Channel with a generated pipeline of its own, so that holds,
// timers, work, watermarks and the memory budget need no second version.
//
// A stream writes straight into the socket's output while the windows and the watermarks
// allow. The rest waits in its own output, and the streams that wait take turns. The
// socket is always read: a stream that takes no input stops only its own client, by its window.
//
// The session takes all the frames of a read before it starts a stream. So a request
// whose body came with it is whole, and one that was reset at once never gets handlers.
// Heads never wait, so no stream starts while the socket is backed up. One timer serves
// the deadlines of the session and of all its streams.
package h2conn

import (
	"strings"
	"time"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/exchange"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/h2wire"
	"github.com/loopgen/loopgen/runtime/internal/secure"
)

// Config is what a connection needs of its listener.
type Config struct {
	h2wire.Limits
	MaxBody                                 int
	HeaderTimeout, BodyTimeout, IdleTimeout time.Duration
	// Build makes the handlers for a connection of HTTP/1, or for one stream.
	Build func() (*conn.Scope, error)
}

// Accept returns the first scope of a connection, which finds out its version.
func Accept(config Config) *conn.Scope {
	g := &greeter{config: config}
	return g.scope.Bind(g)
}

// A greeter has a connection until its version is known: by ALPN, or else by its first bytes.
type greeter struct {
	scope  conn.Scope
	config Config
	timer  *conn.Timer
}

func (g *greeter) Read(in []byte) (int, error) {
	switch {
	case !strings.HasPrefix(h2wire.Preface, string(in[:min(len(in), len(h2wire.Preface))])):
		g.serveHTTP1()
	case len(in) >= len(h2wire.Preface):
		g.serveHTTP2()
	case g.scope.AtEOF():
		g.serveHTTP1()
	}
	return 0, nil
}

func (g *greeter) Event(e conn.Event, _ error) error {
	switch e {
	case conn.EventOpen:
		g.open()
	case conn.EventShutdown:
		g.timer.Reset(exchange.StoppingGrace)
	default:
		return conn.ErrNoHandler
	}
	return nil
}

func (g *greeter) open() {
	switch tls := secure.SessionOf(&g.scope); {
	case tls == nil || tls.Protocol() == "":
		g.timer = g.scope.After(min(g.config.HeaderTimeout, g.config.IdleTimeout), conn.Tag{}, g.giveUp)
	case tls.Protocol() == "h2":
		g.serveHTTP2()
	default:
		g.serveHTTP1()
	}
}

func (g *greeter) giveUp() error {
	switch {
	case g.scope.HeldBy(conn.HoldSwitch):
	case g.scope.Warned():
		g.scope.Close(nil)
	default:
		g.scope.Close(conn.ErrIdle)
	}
	return nil
}

func (g *greeter) serveHTTP2() { g.scope.SwitchTo(newSession(g.config)) }

func (g *greeter) serveHTTP1() {
	if next, err := build(&g.scope, g.config.Build); err != nil {
		g.scope.Close(err)
	} else {
		g.scope.SwitchTo(next)
	}
}

// build runs the constructors of the handlers, and logs their failure.
func build(socket *conn.Scope, f func() (*conn.Scope, error)) (next *conn.Scope, err error) {
	defer func() {
		if err != nil {
			socket.Report("constructor failed", err)
		}
	}()
	defer executor.Catch(&err)
	socket.Transport().Enter()
	return f()
}
