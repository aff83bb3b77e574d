package handler

import (
	"errors"
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

var errHTTP = errors.New("an HTTP request, perhaps from a web page that is aimed at this port")

// Gate is the stage that answers the commands that must not reach a route.
type Gate struct{ session *Session }

// NewGate is given the same Session as the connection's Commands.
func NewGate(session *Session) Gate { return Gate{session} }

// OnMessage passes a command on, or refuses it.
func (g Gate) OnMessage(c conn, cmd resp.Command) (resp.Command, error) {
	// What was published before this command goes out before its reply.
	if sub := g.session.subscriber; sub != nil {
		sub.deliver(c)
	}
	known := lookup(cmd.Name)
	if known != nil && known.subs == nil && known.takes(cmd.Len()) && !g.session.listening() {
		return cmd, nil
	}
	return cmd, g.examine(c, cmd, known)
}

// examine makes its checks in Redis's order, which decides the error.
func (g Gate) examine(c conn, cmd resp.Command, known *command) error {
	if known == nil {
		if is(cmd.Name, "POST") || is(cmd.Name, "HOST:") {
			return errHTTP // before the lines of its body are taken for commands
		}
		return drop(c, unknown(cmd))
	}
	name := known.name
	if known.subs != nil && cmd.Len() > 1 {
		if known = find(known.subs, cmd.Arg(1)); known == nil {
			return drop(c, "ERR unknown subcommand '"+excerpt(cmd.Arg(1), maxQuote)+"'. Try "+name+" HELP.")
		}
		name += "|" + known.name
	}
	switch {
	case !known.takes(cmd.Len()):
		return drop(c, wrongArity(strings.ToLower(name)))
	case !known.always && g.session.listening():
		return drop(c, "ERR Can't execute '"+strings.ToLower(name)+
			"': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context")
	}
	return nil
}

func drop(c conn, text string) error {
	if err := refuse(c, text); err != nil {
		return err
	}
	return loop.Drop
}

func unknown(cmd resp.Command) string {
	var args string
	for i := 1; i < cmd.Len() && len(args) < maxQuote; i++ {
		args += "'" + excerpt(cmd.Arg(i), maxQuote-len(args)) + "' "
	}
	return "ERR unknown command '" + excerpt(cmd.Arg(0), maxQuote) + "', with args beginning with: " + args
}
