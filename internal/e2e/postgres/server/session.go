package server

import (
	"errors"
	"fmt"
	"strings"

	"github.com/loopgen/loopgen/internal/e2e/postgres/pg"
	"github.com/loopgen/loopgen/runtime/loop"
)

type conn = loop.Conn[pg.Backend]

// The one account.
const (
	User     = "ada"
	Password = "engine"
)

const int4, text = 23, 25 // the types' OIDs

var (
	ready = pg.ReadyForQuery{Status: pg.StatusIdle}.BackendBody()

	// The notes are NULL, empty and neither.
	planets = []pg.BackendBody{
		pg.RowDescription{Columns: []pg.Column{
			{Name: []byte("name"), Type: text, Size: -1, Modifier: -1},
			{Name: []byte("moons"), Type: int4, Size: 4, Modifier: -1},
			{Name: []byte("note"), Type: text, Size: -1, Modifier: -1},
		}}.BackendBody(),
		pg.DataRow{Values: [][]byte{[]byte("Venus"), []byte("0"), nil}}.BackendBody(),
		pg.DataRow{Values: [][]byte{[]byte("Earth"), []byte("1"), {}}}.BackendBody(),
		pg.DataRow{Values: [][]byte{[]byte("Mars"), []byte("2"), []byte("red")}}.BackendBody(),
		pg.CommandComplete{Tag: []byte("SELECT 3")}.BackendBody(),
		ready,
	}
)

// A Session is the main phase of a connection.
type Session struct {
	user     string
	admitted bool
}

// OnOpen asks for the password.
func (*Session) OnOpen(c conn) error {
	return send(c, pg.Authentication{Method: pg.MethodCleartext}.BackendBody())
}

// Password ends the login.
func (s *Session) Password(c conn, _ pg.Frontend, m pg.Password) error {
	if s.user != User || string(m.Text) != Password {
		return fatal(c, "28P01", "wrong password for "+s.user)
	}
	s.admitted = true
	return send(c,
		pg.Authentication{Method: pg.MethodOK}.BackendBody(),
		pg.Parameter{Name: []byte("server_version"), Value: []byte("15.0")}.BackendBody(),
		pg.Parameter{Name: []byte("client_encoding"), Value: []byte("UTF8")}.BackendBody(),
		pg.BackendKey{Process: 7, Secret: 42}.BackendBody(),
		ready)
}

// Query knows one statement.
func (s *Session) Query(c conn, _ pg.Frontend, m pg.Query) error {
	if !s.admitted {
		return fatal(c, "08P01", "expected a password")
	}
	switch query := strings.Trim(string(m.Text), "; \n"); query {
	case "":
		return send(c, pg.EmptyQuery{}.BackendBody(), ready)
	case "SELECT * FROM planets":
		return send(c, planets...)
	default:
		return send(c, problem("ERROR", "42601", fmt.Sprintf("cannot run %.100q", query)).BackendBody(), ready)
	}
}

// Terminate closes.
func (*Session) Terminate(c conn, _ pg.Frontend) error {
	c.Close(nil)
	return nil
}

// Unknown takes the rest, such as the messages of extended queries.
func (*Session) Unknown(c conn, m pg.Frontend) error {
	return fatal(c, "08P01", fmt.Sprintf("unexpected message %q", m.Kind))
}

// OnError fails a query that cannot be read, and lets the session go on.
func (s *Session) OnError(c conn, err error) error {
	if bad, ok := errors.AsType[*pg.FrontendError](err); ok && s.admitted && bad.Header.Kind == 'Q' {
		return send(c, problem("ERROR", "08P01", bad.Error()).BackendBody(), ready)
	}
	return err
}

func send(c conn, bodies ...pg.BackendBody) error {
	for _, body := range bodies {
		if err := c.Write(pg.Backend{Body: body}); err != nil {
			return err
		}
	}
	return nil
}

func fatal(c conn, state, message string) error {
	defer c.Close(nil)
	return send(c, problem("FATAL", state, message).BackendBody())
}
