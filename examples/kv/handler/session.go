package handler

import (
	"bytes"
	"math"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/codec/resp"
)

const (
	// redisVersion tells clients which commands and replies to expect.
	redisVersion = "7.0.0"
	maxName      = 64 << 10
)

var lastID atomic.Int64

// A session is the state of one connection.
type session struct {
	id         int64
	name       string
	resp3      bool
	subscriber *subscriber // nil until it is needed
}

// catchUp writes what has been published so far, so that it comes before a reply.
func (s *session) catchUp(c conn) {
	if s.subscriber != nil {
		s.subscriber.deliver(c)
	}
}

// listening reports whether the client can take only messages. RESP2 has no way
// to tell one from a reply.
func (s *session) listening() bool {
	return s.subscriber != nil && !s.resp3 && len(s.subscriber.channels) > 0
}

// rename returns the text of an error, if there is one.
func (s *session) rename(name []byte) (problem string) {
	switch {
	case len(name) > maxName:
		return "ERR Client names cannot be longer than 64 KiB."
	case bytes.ContainsFunc(name, func(r rune) bool { return r < '!' || r > '~' }):
		return "ERR Client names cannot contain spaces, newlines or special characters."
	}
	s.name = string(name)
	return ""
}

// Ping is PING [message].
func (h *Commands) Ping(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdPing) {
		return nil
	}
	var message []byte
	if cmd.Len() > 1 {
		message = cmd.Arg(1)
	}
	switch {
	case cmd.Len() > 2:
		return refuse(c, wrongArity("ping"))
	case h.session.listening():
		return write(c, resp.Array(2), resp.BulkString("pong"), resp.Bulk(message))
	case cmd.Len() == 2:
		return c.Write(resp.Bulk(message))
	}
	return c.Write(resp.Simple("PONG"))
}

// Echo is ECHO message.
func (h *Commands) Echo(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdEcho) {
		return nil
	}
	return c.Write(resp.Bulk(cmd.Arg(1)))
}

// Quit is QUIT.
func (h *Commands) Quit(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdQuit) {
		return nil
	}
	defer c.Close(nil)
	return c.Write(resp.OK())
}

// Select is SELECT 0.
func (h *Commands) Select(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdSelect) {
		return nil
	}
	switch n, ok := resp.ParseInt(cmd.Arg(1)); {
	case !ok:
		return refuse(c, errNotInteger)
	case n < math.MinInt32 || n > math.MaxInt32:
		return refuse(c, "ERR value is out of range, value must between -2147483648 and 2147483647")
	case n != 0:
		return refuse(c, "ERR DB index is out of range")
	}
	return c.Write(resp.OK())
}

// Hello is HELLO [version [AUTH user password] [SETNAME name]].
func (h *Commands) Hello(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdHello) {
		return nil
	}
	if cmd.Len() > 1 {
		if problem := h.session.negotiate(cmd); problem != "" {
			return refuse(c, problem)
		}
	}
	version := 2
	if h.session.resp3 {
		version = 3
	}
	text := resp.BulkString
	return write(c, resp.Protocol(version), resp.Map(7),
		text("server"), text("kv"),
		text("version"), text(redisVersion),
		text("proto"), resp.Int(int64(version)),
		text("id"), resp.Int(h.session.id),
		text("mode"), text("standalone"),
		text("role"), text("master"),
		text("modules"), resp.Array(0),
	)
}

// negotiate returns the text of an error, if there is one.
func (s *session) negotiate(cmd resp.Command) (problem string) {
	version, ok := resp.ParseInt(cmd.Arg(1))
	switch {
	case !ok:
		return "ERR Protocol version is not an integer or out of range"
	case version != 2 && version != 3:
		return "NOPROTO unsupported protocol version"
	}
	for i := 2; i < cmd.Len(); {
		switch option := cmd.Arg(i); {
		case is(option, "AUTH") && i+2 < cmd.Len():
			if string(cmd.Arg(i+1)) != "default" { // who, as in a new Redis, needs no password
				return "WRONGPASS invalid username-password pair or user is disabled."
			}
			i += 3
		case is(option, "SETNAME") && i+1 < cmd.Len():
			if problem := s.rename(cmd.Arg(i + 1)); problem != "" {
				return problem
			}
			i += 2
		default:
			return "ERR Syntax error in HELLO option '" + excerpt(option, len(option)) + "'"
		}
	}
	s.resp3 = version == 3
	return ""
}

// Client is CLIENT ID, GETNAME, SETNAME name and SETINFO attribute value.
func (h *Commands) Client(c conn, cmd resp.Command) error {
	if !h.admit(c, &cmd, cmdClient) {
		return nil
	}
	switch sub := cmd.Arg(1); {
	case is(sub, "ID"):
		return c.Write(resp.Int(h.session.id))
	case is(sub, "GETNAME") && h.session.name == "":
		return c.Write(resp.Null())
	case is(sub, "GETNAME"):
		return c.Write(resp.BulkString(h.session.name))
	case is(sub, "SETNAME"):
		if problem := h.session.rename(cmd.Arg(2)); problem != "" {
			return refuse(c, problem)
		}
	case is(sub, "SETINFO"): // no command here shows these, so they are not kept
		if attribute := cmd.Arg(2); !is(attribute, "LIB-NAME") && !is(attribute, "LIB-VER") {
			return refuse(c, "ERR Unrecognized option '"+excerpt(attribute, maxQuote)+"'")
		}
	default:
		return writeHelp(c, cmdClient)
	}
	return c.Write(resp.OK())
}
