// Package handler is the logic of the kv server. Each method of Commands is one
// command.
package handler

import (
	"bytes"
	"strings"

	"github.com/loopgen/loopgen/examples/kv/store"
	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

type conn = loop.Conn[resp.Reply]

// Commands is the target of the routes.
type Commands struct {
	store   *store.Store
	broker  *Broker
	session session
}

// NewCommands runs for each connection. The generator fills its parameters by type.
func NewCommands(s *store.Store, b *Broker) Commands {
	return Commands{s, b, session{id: lastID.Add(1)}}
}

// What a client got wrong is a reply. A Go error would close its connection.
const (
	errSyntax     = "ERR syntax error"
	errNotInteger = "ERR value is not an integer or out of range"
	errFull       = "OOM command not allowed when used memory > 'maxmemory'."
)

func refuse(c conn, text string) error { return c.Write(resp.Error(text)) }

func wrongArity(name string) string {
	return "ERR wrong number of arguments for '" + name + "' command"
}

func write(c conn, replies ...resp.Reply) error {
	for _, r := range replies {
		if err := c.Write(r); err != nil {
			return err
		}
	}
	return nil
}

// is reports whether arg is word in any case. Equal lengths keep that to ASCII.
func is(arg []byte, word string) bool {
	return len(arg) == len(word) && strings.EqualFold(string(arg), word)
}

// maxQuote is where Redis cuts a client's text short, in the errors where it does.
const maxQuote = 128

// excerpt returns as much of arg as Redis quotes, which stops at a NUL.
func excerpt(arg []byte, limit int) string {
	text, _, _ := bytes.Cut(arg[:min(len(arg), limit)], []byte{0})
	return string(text)
}
