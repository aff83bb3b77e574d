// Package broker is an MQTT 3.1.1 broker for QoS 0. It keeps no sessions and no retained
// messages, and lets any client in, even two with one identifier.
package broker

//go:generate go tool loopgen generate

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/loopgen/loopgen/internal/e2e/mqtt/mqtt"
	"github.com/loopgen/loopgen/runtime/loop"
)

type conn = loop.Conn[mqtt.Packet]

const (
	level      = 4 // of MQTT 3.1.1
	maxFilters = 64
)

// A Gate sees that CONNECT is the first packet, and comes only once.
type Gate struct{ passed bool }

// OnMessage closes the connection at a packet that is out of turn.
func (g *Gate) OnMessage(_ conn, p mqtt.Packet) (mqtt.Packet, error) {
	if isConnect := p.Body.Case == mqtt.PacketBodyConnect; isConnect == g.passed {
		return p, fmt.Errorf("a packet of kind %d is out of turn", p.Kind)
	}
	g.passed = true
	return p, nil
}

// A Session is one client.
type Session struct {
	here *Subscribers
	all  loop.Each[Subscribers]

	connected bool
	will      *mqtt.Publish
}

// NewSession runs for each connection.
func NewSession(here *Subscribers, all loop.Each[Subscribers]) *Session {
	return &Session{here: here, all: all}
}

// Connect checks the rules that relate one field to another.
func (s *Session) Connect(c conn, _ mqtt.Packet, m *mqtt.Connect) error {
	switch {
	case m.Level != level:
		return refuse(c, mqtt.ConnectCodeBadVersion)
	case m.HasPassword && !m.HasUser, !m.HasWill && (m.WillRetain || m.WillQos > 0):
		return errors.New("the flags of CONNECT contradict each other")
	case m.HasWill && !validTopic(m.WillTopic):
		return fmt.Errorf("%q cannot be a topic", m.WillTopic)
	case len(m.ClientID) == 0 && !m.CleanSession:
		return refuse(c, mqtt.ConnectCodeBadClientID)
	}
	if m.HasWill {
		s.will = &mqtt.Publish{Topic: bytes.Clone(m.WillTopic), Payload: bytes.Clone(m.WillMessage)}
	}
	s.connected = true
	c.SetIdle(loop.ReadIdle, time.Duration(m.KeepAlive)*time.Second*3/2)
	return send(c, mqtt.ConnAck{}.PacketBody())
}

// Publish passes a message to the subscribers of every loop.
func (s *Session) Publish(c conn, _ mqtt.Packet, m mqtt.Publish) error {
	switch {
	case m.Qos > 0 || m.Dup:
		return errors.New("only QoS 0 is served")
	case !validTopic(m.Topic):
		return fmt.Errorf("%q cannot be a topic", m.Topic)
	}
	return s.broadcast(c, mqtt.Publish{Topic: m.Topic, Payload: m.Payload}.Clone())
}

func (s *Session) broadcast(c conn, m mqtt.Publish) error {
	return s.all.Broadcast(c, func(there *Subscribers) { there.deliver(m) })
}

// Subscribe grants QoS 0, whatever was asked for.
func (s *Session) Subscribe(c conn, _ mqtt.Packet, m *mqtt.Subscribe) error {
	grants := make([]mqtt.Grant, len(m.Subscriptions))
	for i, wanted := range m.Subscriptions {
		if !validFilter(wanted.Filter) {
			return fmt.Errorf("%q cannot be a filter", wanted.Filter)
		}
		if !s.here.add(c, string(wanted.Filter)) {
			grants[i] = mqtt.GrantFailure
		}
	}
	return send(c, mqtt.SubAck{ID: m.ID, Grants: grants}.PacketBody())
}

// Unsubscribe answers even if the client had none of the filters.
func (s *Session) Unsubscribe(c conn, _ mqtt.Packet, m *mqtt.Unsubscribe) error {
	for _, filter := range m.Filters {
		delete(s.here.filters[c], string(filter))
	}
	return send(c, mqtt.UnsubAck{ID: m.ID}.PacketBody())
}

// Ping answers PINGREQ.
func (*Session) Ping(c conn, _ mqtt.Packet) error { return send(c, mqtt.PingResp{}.PacketBody()) }

// Disconnect is the only close that discards the will.
func (s *Session) Disconnect(c conn, _ mqtt.Packet) error {
	s.will = nil
	c.Close(nil)
	return nil
}

// Unexpected takes a server's packets, and those of QoS 1 and 2.
func (*Session) Unexpected(_ conn, p mqtt.Packet) error { return fmt.Errorf("unexpected %v", p.Body) }

// OnError answers the CONNECT of MQTT 5, whose fields differ after its level.
func (s *Session) OnError(c conn, err error) error {
	if bad, ok := errors.AsType[*mqtt.PacketError](err); ok && !s.connected && bad.Header.Body.Connect != nil && bad.Header.Body.Connect.Level > level {
		return refuse(c, mqtt.ConnectCodeBadVersion)
	}
	return err
}

// OnClose publishes the will.
func (s *Session) OnClose(c conn, _ error) {
	delete(s.here.filters, c)
	if s.will != nil {
		_ = s.broadcast(c, *s.will) // fails only when the server stops
	}
}

func send(c conn, body mqtt.PacketBody) error { return c.Write(mqtt.Packet{Body: body}) }

func refuse(c conn, code mqtt.ConnectCode) error {
	defer c.Close(nil)
	return send(c, mqtt.ConnAck{Code: code}.PacketBody())
}
