package handler

import (
	"strings"

	"github.com/loopgen/loopgen/runtime/codec/resp"
)

// admit begins every route. It reports whether cmd may run, and has answered it
// if not. A stage could do this, but would have to look the name up a second time.
func (h *Commands) admit(c conn, cmd *resp.Command, known *command) bool {
	if h.session.subscriber == nil && known.subs == nil && known.takes(cmd.Len()) {
		return true
	}
	h.session.catchUp(c)
	problem := h.session.examine(cmd, known)
	if problem != "" {
		_ = refuse(c, problem) // fails only after a close
	}
	return problem == ""
}

// examine returns the text of an error, if there is one. It makes its checks in
// Redis's order, which decides the error.
func (s *session) examine(cmd *resp.Command, known *command) (problem string) {
	name := known.name
	if known.subs != nil && cmd.Len() > 1 {
		if known = find(known.subs, cmd.Arg(1)); known == nil {
			return "ERR unknown subcommand '" + excerpt(cmd.Arg(1), maxQuote) + "'. Try " + name + " HELP."
		}
		name += "|" + known.name
	}
	switch {
	case !known.takes(cmd.Len()):
		return wrongArity(strings.ToLower(name))
	case !known.always && s.listening():
		return "ERR Can't execute '" + strings.ToLower(name) +
			"': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context"
	}
	return ""
}

// Unknown is the default route.
func (h *Commands) Unknown(c conn, cmd resp.Command) error {
	h.session.catchUp(c)
	var args string
	for i := 1; i < cmd.Len() && len(args) < maxQuote; i++ {
		args += "'" + excerpt(cmd.Arg(i), maxQuote-len(args)) + "' "
	}
	return refuse(c, "ERR unknown command '"+excerpt(cmd.Arg(0), maxQuote)+"', with args beginning with: "+args)
}
