// Package handler is the logic of the device gateway.
package handler

import (
	"github.com/loopgen/loopgen/examples/gateway/packet"
	"github.com/loopgen/loopgen/runtime/loop"
)

type conn = loop.Conn[packet.Reply]

// A Device handles what Auth has let through. The spec routes each op to a method.
type Device struct {
	session  *Session
	registry *Registry
	online   bool
}

// NewDevice gets the same Session as the connection's Auth.
func NewDevice(session *Session, registry *Registry) Device {
	return Device{session: session, registry: registry}
}

// Login puts the device online, in place of any other with its ID.
func (d *Device) Login(c conn, m packet.Request) error {
	if d.online { // Auth checks only the first
		return d.Unexpected(c, m)
	}
	if err := d.registry.add(d.session.id, c.Ref()); err != nil {
		return err
	}
	d.online = true
	return c.Write(packet.Reply{Body: packet.Welcome{}.ReplyBody()})
}

// Ping answers a heartbeat, whose arrival has already restarted read_idle.
func (*Device) Ping(c conn, _ packet.Request, ping packet.Ping) error {
	return c.Write(packet.Reply{Body: packet.Pong(ping).ReplyBody()})
}

// Unexpected takes every other op.
func (*Device) Unexpected(c conn, _ packet.Request) error { return dismiss(c, "unexpected op") }

// OnIdle runs when the device has sent nothing for read_idle.
func (*Device) OnIdle(c conn, _ loop.Idle) error { return dismiss(c, "no heartbeat") }

// OnClose runs once, however the connection ends.
func (d *Device) OnClose(c conn, _ error) { d.registry.remove(d.session.id, c.Ref()) }

// dismiss tells the device why, and closes. No message is handled after it.
func dismiss(c conn, why string) error {
	defer c.Close(nil)
	return c.Write(packet.Reply{Body: packet.Bye{Reason: why}.ReplyBody()})
}
