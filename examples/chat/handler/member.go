// Package handler is the logic of the chat server.
package handler

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/loopgen/loopgen/runtime/codec"
	"github.com/loopgen/loopgen/runtime/loop"
)

type conn = loop.Conn[[]byte]

const (
	lobby       = "lobby"
	nameTimeout = time.Minute
	nameRule    = "! a name is 1 to 32 letters, digits, - or _"
)

var validName = regexp.MustCompile(`^[\pL\pN_-][\pL\pM\pN_-]{0,31}$`)

// errHTTP closes the connection, or a web page could speak through a request's body.
var errHTTP = errors.New("an HTTP request in place of a name")

// A Member is one client.
type Member struct {
	here *Rooms // of this connection's loop
	all  loop.Each[Rooms]

	name, room string // empty until the first line
	unnamed    loop.Timer
}

// NewMember runs for each connection. The generator fills its parameters by type.
func NewMember(here *Rooms, all loop.Each[Rooms]) Member { return Member{here: here, all: all} }

// OnOpen asks for a name, and does not wait for ever.
func (m *Member) OnOpen(c conn) error {
	m.unnamed = c.After(nameTimeout, func(c conn) error { return dismiss(c, "! no name was given") })
	return tell(c, "* what is your name?")
}

// OnMessage handles one line.
func (m *Member) OnMessage(c conn, line []byte) error {
	text := strings.TrimSpace(printable(line)) // a copy, since line is borrowed
	command, argument, _ := strings.Cut(text, " ")
	switch {
	case text == "":
		return nil
	case command == "/quit":
		return dismiss(c, "* bye")
	case m.name == "" && strings.Contains(text, " HTTP/"):
		return errHTTP
	case m.name == "":
		return m.login(c, text)
	case command == "/join":
		return m.join(c, strings.TrimSpace(argument))
	case strings.HasPrefix(command, "/"):
		return tell(c, "! the commands are /join ROOM and /quit")
	}
	return m.say(c, "%s: %s", m.name, text)
}

// OnError explains a line that is too long. The connection closes after it.
func (m *Member) OnError(c conn, err error) error {
	if errors.Is(err, codec.ErrTooLong) {
		return tell(c, "! that line is too long")
	}
	return err
}

// OnShutdown says goodbye, and closes once the lines that have arrived are handled.
func (m *Member) OnShutdown(c conn) error {
	c.Finish()
	return tell(c, "* the server is shutting down")
}

// OnClose runs once, however the connection ends.
func (m *Member) OnClose(c conn, cause error) {
	if errors.Is(cause, loop.ErrWriteOverflow) {
		m.leave(c, "was dropped for not keeping up")
	} else {
		m.leave(c, "left")
	}
}

func (m *Member) login(c conn, name string) error {
	if !validName.MatchString(name) {
		return tell(c, nameRule)
	}
	m.name = name
	m.unnamed.Stop()
	return m.join(c, lobby)
}

func (m *Member) join(c conn, room string) error {
	switch {
	case !validName.MatchString(room):
		return tell(c, nameRule)
	case room == m.room:
		return tell(c, "! you are in "+room+" already")
	}
	m.leave(c, "left")
	m.room = room
	m.here.add(room, c)
	return m.say(c, "* %s joined %s", m.name, room)
}

func (m *Member) leave(c conn, how string) {
	if m.room != "" {
		m.here.remove(m.room, c)
		_ = m.say(c, "* %s %s", m.name, how) // a loop that has stopped can do without the notice
	}
}

// say sends a line to the room, with one task for each loop however many members
// there are. The member's next line waits until every loop has delivered this one.
func (m *Member) say(c conn, format string, args ...any) error {
	room, line := m.room, fmt.Appendf(nil, format, args...) // the loops share these, so they must not change
	return m.all.Broadcast(c, func(r *Rooms) { r.deliver(room, line) })
}

func tell(c conn, text string) error { return c.Write([]byte(text)) }

func dismiss(c conn, text string) error {
	defer c.Close(nil)
	return tell(c, text)
}

// printable keeps one member's text from driving another's terminal.
func printable(line []byte) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, string(line))
}
