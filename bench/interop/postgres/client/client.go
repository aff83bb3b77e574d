// Package client is as much of a PostgreSQL client as one query over TLS needs.
package client

// The generator's dependencies are in the root module.
//go:generate go -C ../../../.. tool loopgen generate bench/interop/postgres/client/loopgen.yaml

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/loopgen/loopgen/runtime/loop"
)

const (
	sslRequest = 1234<<16 | 5679
	version3   = 3 << 16

	authenticated = 0
	wantsPassword = 3
)

// Negotiation asks for TLS, and hands the connection to its Session.
type Negotiation struct {
	Secure  loop.Switcher[*Session]
	Session *Session

	switched bool
}

func (*Negotiation) OnOpen(c loop.Conn[[]byte]) error {
	return c.Write(appendSized(nil, binary.BigEndian.AppendUint32(nil, sslRequest)))
}

func (n *Negotiation) OnMessage(c loop.Conn[[]byte], answer []byte) error {
	if string(answer) != "S" {
		return fmt.Errorf("the server answered the request for TLS with %q", answer)
	}
	err := n.Secure.Switch(c, n.Session)
	n.switched = err == nil
	return err
}

func (n *Negotiation) OnClose(_ loop.Conn[[]byte], cause error) {
	if !n.switched { // or else the Session hears of the end
		n.Session.Done <- cause
	}
}

// appendSized appends a length that counts itself, and body.
func appendSized(dst, body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(4+len(body))), body...)
}

// A Message has the Kind 0 if it is the first.
type Message struct {
	Kind byte
	Body []byte
}

// Messages is the codec after the negotiation.
type Messages struct{}

func (Messages) Decode(in []byte, _ bool) (Message, int, error) {
	if len(in) < 5 {
		return Message{}, 0, nil
	}
	n := 1 + int(binary.BigEndian.Uint32(in[1:]))
	switch {
	case n < 5:
		return Message{}, 0, errors.New("a message is shorter than its header")
	case n > len(in):
		return Message{}, 0, nil
	}
	return Message{in[0], in[5:n]}, n, nil
}

func (Messages) Encode(dst []byte, m Message) ([]byte, error) {
	if m.Kind != 0 {
		dst = append(dst, m.Kind)
	}
	return appendSized(dst, m.Body), nil
}

// A Session logs in, and runs a query for one value.
type Session struct {
	User, Password, Query string
	Value                 string // once Done has been told
	Done                  chan<- error

	asked bool
}

func (s *Session) OnOpen(c loop.Conn[Message]) error {
	body := binary.BigEndian.AppendUint32(nil, version3)
	return c.Write(Message{Body: fmt.Appendf(body, "user\x00%s\x00database\x00postgres\x00\x00", s.User)})
}

func (s *Session) OnMessage(c loop.Conn[Message], m Message) error {
	switch {
	case m.Kind == 'E':
		return fmt.Errorf("the server says %q", bytes.Split(m.Body, []byte{0}))
	case m.Kind == 'R' && binary.BigEndian.Uint32(m.Body) == wantsPassword:
		return c.Write(Message{'p', []byte(s.Password + "\x00")})
	case m.Kind == 'R' && binary.BigEndian.Uint32(m.Body) != authenticated:
		return errors.New("the server wants another kind of login")
	case m.Kind == 'D':
		s.Value = string(m.Body[6:]) // after the count of columns, and the length of the first
	case m.Kind == 'Z' && !s.asked:
		s.asked = true
		return c.Write(Message{'Q', []byte(s.Query + "\x00")})
	case m.Kind == 'Z':
		defer c.Close(nil)
		return c.Write(Message{Kind: 'X'})
	}
	return nil
}

func (s *Session) OnClose(_ loop.Conn[Message], cause error) { s.Done <- cause }
