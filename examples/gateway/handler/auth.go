package handler

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/loopgen/loopgen/examples/gateway/packet"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Accounts knows the devices' tokens.
type Accounts interface {
	// Check may block, and is called from many goroutines. It must not keep token.
	Check(ctx context.Context, id packet.ID, token []byte) (ok bool, err error)
}

// A Session is what the handlers of one connection share.
type Session struct {
	id      packet.ID
	checked bool
}

// Auth is a stage that passes nothing on until a login has been checked.
type Auth struct {
	// Timeout runs from the connection's opening to the end of the check.
	Timeout time.Duration `loopgen:"required"`

	session  *Session
	accounts Accounts
	logger   *slog.Logger
	deadline loop.Timer
}

// NewAuth runs for each connection. No state in the spec is an Accounts, so that
// becomes a field of the generated Config.
func NewAuth(session *Session, accounts Accounts, logger *slog.Logger) Auth {
	return Auth{session: session, accounts: accounts, logger: logger}
}

// OnOpen sets the deadline. Its close also cancels a check that is under way.
func (a *Auth) OnOpen(c conn) error {
	a.deadline = c.After(a.Timeout, func(c conn) error { return dismiss(c, "login timed out") })
	return nil
}

// OnMessage checks the first packet off the loop, while later ones wait. A good
// login then comes here a second time, and passes.
func (a *Auth) OnMessage(c conn, m packet.Request) (packet.Request, error) {
	if a.session.checked {
		return m, nil
	}
	if m.Body.Case != packet.RequestBodyLogin {
		return m, dismiss(c, "expected a login")
	}
	id, token := m.Body.Login.ID, m.Body.Login.Token
	var ok bool
	check := func(ctx context.Context) (err error) {
		ok, err = a.accounts.Check(ctx, id, token)
		return err
	}
	return m, c.Await(check, func(c conn, err error) error {
		switch {
		case err != nil:
			a.logger.Error("cannot check a login", "device", id, "error", err)
			return dismiss(c, "try again later")
		case !ok:
			return dismiss(c, "wrong ID or token")
		}
		a.deadline.Stop()
		*a.session = Session{id: id, checked: true}
		return nil
	})
}

// OnError also gets the errors of the handlers after this one.
func (a *Auth) OnError(c conn, err error) error {
	if _, bad := errors.AsType[*loop.DecodeError](err); bad {
		return dismiss(c, "bad frame")
	}
	if _, short := errors.AsType[*packet.RequestError](err); short { // only a login can be
		if a.session.checked {
			return dismiss(c, "unexpected op")
		}
		return dismiss(c, "expected a login")
	}
	if errors.Is(err, loop.ErrFull) {
		return dismiss(c, "try again later")
	}
	return err
}
