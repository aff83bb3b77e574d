package resp

import (
	"bytes"
	"errors"
)

// ErrNotPoolable is the error of a pooled call whose command does not get exactly one
// reply, or would change what other calls get. Nothing of it is sent.
//
// Those are SUBSCRIBE and UNSUBSCRIBE with their P and S forms, MONITOR, CLIENT REPLY,
// SCRIPT DEBUG, SYNC, PSYNC, REPLCONF, MULTI, RESET and QUIT. For a transaction, use
// EVAL. AUTH, SELECT and HELLO belong in a stage's OnOpen, which runs for each new
// connection.
var ErrNotPoolable = errors.New("resp: the command needs a connection of its own, from a client without pool")

// unpoolables has those commands, by the length of their name.
var unpoolables = [...][]struct{ name, subcommand string }{
	4:  {{name: "SYNC"}, {name: "QUIT"}},
	5:  {{name: "MULTI"}, {name: "PSYNC"}, {name: "RESET"}},
	6:  {{"CLIENT", "REPLY"}, {"SCRIPT", "DEBUG"}},
	7:  {{name: "MONITOR"}},
	8:  {{name: "REPLCONF"}},
	9:  {{name: "SUBSCRIBE"}},
	10: {{name: "PSUBSCRIBE"}, {name: "SSUBSCRIBE"}},
	11: {{name: "UNSUBSCRIBE"}},
	12: {{name: "PUNSUBSCRIBE"}, {name: "SUNSUBSCRIBE"}},
}

// unpoolable returns the name of cmd if it is one of them. It goes by the bytes that
// are sent, since a stage may have changed Name.
func unpoolable(cmd *Command) string {
	name := cmd.Arg(0)
	if len(name) >= len(unpoolables) {
		return ""
	}
	for _, u := range unpoolables[len(name)] {
		switch {
		case !isWord(name, u.name):
		case u.subcommand == "":
			return u.name
		case cmd.Len() > 1 && isWord(cmd.Arg(1), u.subcommand):
			return u.name + " " + u.subcommand
		}
	}
	return ""
}

func isWord(arg []byte, word string) bool { return bytes.EqualFold(arg, []byte(word)) }
