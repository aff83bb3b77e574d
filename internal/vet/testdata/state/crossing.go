package main

import "github.com/loopgen/loopgen/runtime/loop"

type conn = loop.Conn[[]byte]

type Totals struct{}

type Hub struct{ members map[conn]bool }

func (h *Hub) add(c conn) { h.members[c] = true }
func (h *Hub) merge(*Hub) { clear(h.members) }

func (h *Hub) greet(except conn) {
	for c := range h.members {
		if c != except {
			c.Write(nil)
		}
	}
}

type Member struct {
	conn   conn
	hub    *Hub //loopgen:ignore
	hubs   loop.Each[Hub]
	totals *Totals //loopgen:ignore
}

func (m *Member) OnMessage(c conn, _ []byte) error {
	m.hubs.Do(0, func(h *Hub) {
		c.Write(nil)         // want use c.Ref()
		m.conn.Close(nil)    // want m.conn belongs to one loop
		h.add(c)             // want c belongs to one loop
		clear(m.hub.members) // want the function's own parameter
		c.Pause()            //loopgen:ignore
	})
	task := func(*Hub) { c.Write(nil) } // want m.hubs.Broadcast runs the function on other loops
	m.hubs.Broadcast(c, task)
	m.hubs.Do(0, m.hub.merge) // want m.hub is the state of one loop

	m.hubs.Do(m.hubs.Index(c.Loop()), func(h *Hub) { h.add(c) })
	return m.hubs.Broadcast(c, func(h *Hub) {
		h.greet(c)
		println(h == m.hub, m.totals)
		for member := range h.members {
			member.Write(nil)
		}
		c.Ref().Do(func(conn) { m.hub.add(c) })
	})
}
