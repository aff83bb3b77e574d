package connections

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/loopgen/loopgen/runtime/loop"
)

// A Session counts a connection's messages.
type Session struct{ messages int }

// A Tally counts a loop's messages.
type Tally struct {
	Loop     loop.Loop
	Messages int
}

func NewTally(l loop.Loop) Tally { return Tally{Loop: l} }

// A Hub counts the server's messages.
type Hub struct {
	messages atomic.Int64
	tallies  loop.Each[Tally]
	script   *Script
}

func NewHub(tallies loop.Each[Tally], script *Script) *Hub {
	return &Hub{tallies: tallies, script: script}
}

func (h *Hub) Run(ctx context.Context) error {
	if h.script.Run == nil {
		return nil
	}
	return h.script.Run(ctx, h.tallies)
}

type scopes struct {
	session *Session
	tally   *Tally
	hub     *Hub
}

// Counter counts a message in each scope.
type Counter struct{ scopes }

func NewCounter(s *Session, t *Tally, h *Hub) Counter { return Counter{scopes{s, t, h}} }

func (h *Counter) OnMessage(_ Conn, msg []byte) ([]byte, error) {
	h.session.messages++
	h.tally.Messages++
	h.hub.messages.Add(1)
	return msg, nil
}

// Reporter answers with the counts.
type Reporter struct{ scopes }

func NewReporter(s *Session, t *Tally, h *Hub) Reporter { return Reporter{scopes{s, t, h}} }

func (h *Reporter) OnMessage(c Conn, _ []byte) error {
	return c.Write(fmt.Append(nil, h.session.messages, h.tally.Messages, h.hub.messages.Load()))
}
