// Package server speaks enough of PostgreSQL's protocol for psql to log in over TLS and
// read one table.
package server

//go:generate go tool loopgen generate

import (
	"log/slog"

	"github.com/loopgen/loopgen/internal/e2e/postgres/pg"
	"github.com/loopgen/loopgen/runtime/loop"
)

type startupConn = loop.Conn[pg.Answer]

// Plain handles what comes before TLS.
type Plain struct {
	canceller
	secure  loop.Switcher[*Secure]
	session loop.Switcher[*Session]
}

// NewPlain runs for each connection.
func NewPlain(secure loop.Switcher[*Secure], session loop.Switcher[*Session]) *Plain {
	return &Plain{secure: secure, session: session}
}

// Accept begins TLS.
func (p *Plain) Accept(c startupConn, _ pg.Startup) error {
	if err := p.secure.Switch(c, &Secure{session: p.session}); err != nil {
		return err
	}
	return c.Write(pg.Answer{Body: pg.Accepted{}.AnswerBody()})
}

// Decline lets the client ask for TLS next.
func (*Plain) Decline(c startupConn, _ pg.Startup) error {
	return c.Write(pg.Answer{Body: pg.Declined{}.AnswerBody()})
}

// Refuse keeps passwords out of plain text.
func (*Plain) Refuse(c startupConn, _ pg.Startup) error { return refuse(c, "28000", "TLS is required") }

// Secure handles the startup message, inside TLS.
type Secure struct {
	canceller
	session loop.Switcher[*Session]
}

// Login leads on to the main phase.
func (s *Secure) Login(c startupConn, _ pg.Startup, m pg.Login) error {
	for _, p := range m.Parameters {
		if string(p.Name) == "user" {
			return s.session.Switch(c, &Session{user: string(p.Value)})
		}
	}
	return refuse(c, "28000", "no user was named")
}

// Refuse takes other versions of the protocol, and a second request for encryption.
func (*Secure) Refuse(c startupConn, _ pg.Startup) error {
	return refuse(c, "0A000", "only protocol 3.0 is served")
}

type canceller struct{}

// Cancel only logs, since no query takes time. The protocol has no reply to it.
func (canceller) Cancel(c startupConn, _ pg.Startup, m pg.CancelRequest) error {
	c.Log(slog.LevelInfo, "nothing to cancel", slog.Uint64("process", uint64(m.Process)))
	c.Close(nil)
	return nil
}

func refuse(c startupConn, state, message string) error {
	defer c.Close(nil)
	return c.Write(pg.Answer{Body: pg.Refusal{Reason: problem("FATAL", state, message)}.AnswerBody()})
}

func problem(severity, state, message string) pg.ErrorResponse {
	return pg.ErrorResponse{Fields: []pg.ErrorField{
		{Code: pg.FieldCodeSeverity, Value: []byte(severity)},
		{Code: pg.FieldCodeState, Value: []byte(state)},
		{Code: pg.FieldCodeMessage, Value: []byte(message)},
	}}
}
