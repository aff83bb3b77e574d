// Package replies is a generated server whose requests are answered when and how its tests say.
package replies

//go:generate go tool loopgen generate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
)

// A Message borrows its bytes and has no Clone, which is the hard case for calls that overlap.
type Message struct {
	Verb []byte
	Name []byte
}

// A Parser reads "verb name".
type Parser struct{}

// OnMessage splits a line.
func (Parser) OnMessage(_ loop.Conn[[]byte], line []byte) (Message, error) {
	verb, name, _ := bytes.Cut(line, []byte(" "))
	return Message{verb, name}, nil
}

// A Numberer counts what it writes, as a cipher's nonce would.
type Numberer struct{ written int }

// OnWrite puts the count first.
func (n *Numberer) OnWrite(line []byte) ([]byte, error) {
	if string(line) == "unwritable" {
		return nil, Refusal("unwritable")
	}
	n.written++
	return fmt.Appendf(nil, "%d %s", n.written, line), nil
}

// A Refusal is an error that OnError answers with its text.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// A Handler answers a message with its name.
type Handler struct{ desk *Desk }

// NewHandler returns one that leaves its requests at desk.
func NewHandler(desk *Desk) Handler { return Handler{desk} }

// Now answers before it returns.
func (Handler) Now(r loop.Reply[[]byte], m Message) error { return r.Send(m.Name) }

// Later leaves the answer to the test.
func (h Handler) Later(r loop.Reply[[]byte], m Message) error {
	h.desk.Replies.Put(string(m.Name), r)
	return nil
}

// Large answers with that many bytes.
func (Handler) Large(r loop.Reply[[]byte], m Message) error {
	size, err := strconv.Atoi(string(m.Name))
	if err != nil {
		return err
	}
	return r.Send(bytes.Repeat([]byte("x"), size))
}

// Bad fails.
func (Handler) Bad(_ loop.Reply[[]byte], m Message) error { return Refusal(m.Name) }

// Twice tries every way to answer again.
func (Handler) Twice(r loop.Reply[[]byte], m Message) error {
	first, second := r.Send(m.Name), r.Send(m.Name)
	if first != nil || !errors.Is(second, loop.ErrAnswered) {
		panic(fmt.Sprint(first, second))
	}
	r.Fail(Refusal("failed too"))
	return Refusal("returned too")
}

// Panic does.
func (Handler) Panic(loop.Reply[[]byte], Message) error { panic("as asked") }

// Timer fails from a timer, after a second.
func (Handler) Timer(r loop.Reply[[]byte], m Message) error {
	refusal := Refusal(m.Name)
	r.Conn().After(time.Second, func(loop.Conn[[]byte]) error { return refusal })
	return nil
}

// Block answers when the test lets it, whatever its context says.
func (h Handler) Block(ctx context.Context, m Message) ([]byte, error) {
	err := h.desk.block(ctx, string(m.Name))
	return m.Name, err
}

// Quick blocks for no time, and never looks at its context.
func (Handler) Quick(_ context.Context, m Message) ([]byte, error) { return m.Name, nil }

// Plain is an ordinary route.
func (Handler) Plain(c loop.Conn[[]byte], m Message) error { return c.Write(m.Name) }

// Await is Block in an ordinary route.
func (h Handler) Await(c loop.Conn[[]byte], m Message) error {
	return c.Await(
		func(ctx context.Context) error { return h.desk.block(ctx, string(m.Name)) },
		func(c loop.Conn[[]byte], err error) error { return errors.Join(err, c.Write(m.Name)) },
	)
}

// Push writes from a timer.
func (Handler) Push(c loop.Conn[[]byte], m Message) error {
	name := bytes.Clone(m.Name)
	c.After(time.Millisecond, func(c loop.Conn[[]byte]) error { return c.Write(name) })
	return nil
}

// Release answers the earlier request of that name, and then its own.
func (h Handler) Release(c loop.Conn[[]byte], m Message) error {
	r, _ := h.desk.Replies.Get(string(m.Name))
	return errors.Join(r.Send(m.Name), c.Write([]byte("released")))
}

// Quit says goodbye, and closes.
func (Handler) Quit(c loop.Conn[[]byte], _ Message) error {
	defer c.Close(nil)
	return c.Write([]byte("bye"))
}

// OnError answers the errors that the tests expect.
func (h Handler) OnError(c loop.Conn[[]byte], err error) error {
	if h.desk.OnFailure != nil {
		return h.desk.OnFailure(c, err)
	}
	refusal, refused := errors.AsType[Refusal](err)
	_, undecodable := errors.AsType[*loop.DecodeError](err)
	switch {
	case refused:
		return c.Write([]byte("error " + refusal))
	case undecodable:
		return c.Write([]byte("undecodable"))
	case errors.Is(err, context.DeadlineExceeded):
		return c.Write([]byte("timeout"))
	case errors.Is(err, context.Canceled), errors.Is(err, loop.ErrFull):
		return c.Write([]byte("dropped"))
	}
	return err
}

// A Lobby can switch to a Room.
type Lobby struct {
	desk *Desk
	room loop.Switcher[Room]
}

// NewLobby returns one that leaves its requests at desk.
func NewLobby(desk *Desk, room loop.Switcher[Room]) Lobby { return Lobby{desk, room} }

// Later is [Handler.Later].
func (l Lobby) Later(r loop.Reply[[]byte], m Message) error { return Handler{l.desk}.Later(r, m) }

// Enter switches.
func (l Lobby) Enter(c loop.Conn[[]byte], _ Message) error {
	return errors.Join(c.Write([]byte("entering")), l.room.Switch(c, Room{}))
}

// A Room echoes.
type Room struct{}

// OnMessage writes the line back.
func (Room) OnMessage(c loop.Conn[[]byte], line []byte) error { return c.Write(line) }

// Hook does what the test says.
func (h Handler) Hook(r loop.Reply[[]byte], m Message) error { return h.desk.Hook(r, m) }

// Block is [Handler.Block].
func (l Lobby) Block(ctx context.Context, m Message) ([]byte, error) {
	return Handler{l.desk}.Block(ctx, m)
}

// OnError is [Handler.OnError].
func (l Lobby) OnError(c loop.Conn[[]byte], err error) error { return Handler{l.desk}.OnError(c, err) }

// OnClose tells the desk.
func (l Lobby) OnClose(_ loop.Conn[[]byte], cause error) { l.desk.LobbyClosed.Put("lobby", cause) }
