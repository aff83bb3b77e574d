// Package redis is a generated server with both of RESP's codecs. Its tests are of what
// those do with requests that overlap, with pools and with the memory budget.
package redis

//go:generate go tool loopgen generate

import (
	"fmt"

	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

const upstream = "redis:6379"

// Front is a proxy with some commands of its own.
type Front struct {
	pooled loop.Pool[resp.Command, resp.Reply]
	plain  loop.Dialer[*Relay, resp.Command]
}

// NewFront takes both clients.
func NewFront(pooled loop.Pool[resp.Command, resp.Reply], plain loop.Dialer[*Relay, resp.Command]) *Front {
	return &Front{pooled, plain}
}

func number(cmd resp.Command) int {
	n, _ := resp.ParseInt(cmd.Arg(1))
	return int(n)
}

// Forward answers with the upstream's reply.
func (f *Front) Forward(r loop.Reply[resp.Reply], cmd resp.Command) error {
	f.pooled.Call(r.Conn().Loop(), upstream, cmd, func(reply resp.Reply, err error) {
		if err != nil {
			reply = resp.Error("ERR " + err.Error())
		}
		_ = r.Send(reply)
	})
	return nil
}

// Hello answers with an empty map, in the version that it is given.
func (*Front) Hello(c loop.Conn[resp.Reply], cmd resp.Command) error {
	return c.Write(resp.Protocol(number(cmd)).Then(resp.Map(0)))
}

// LateHello is Hello once the upstream has answered.
func (f *Front) LateHello(r loop.Reply[resp.Reply], cmd resp.Command) error {
	answer := resp.Protocol(number(cmd)).Then(resp.Map(0))
	f.pooled.Call(r.Conn().Loop(), upstream, cmd, func(resp.Reply, error) { _ = r.Send(answer) })
	return nil
}

// BadHello writes a change of protocol in a reply that cannot be encoded.
func (*Front) BadHello(c loop.Conn[resp.Reply], cmd resp.Command) error {
	if c.Write(resp.Protocol(number(cmd)).Then(resp.Map(-1))) != nil {
		return c.Write(resp.Error("ERR"))
	}
	return nil
}

// Missing answers with a null at once.
func (*Front) Missing(r loop.Reply[resp.Reply], _ resp.Command) error { return r.Send(resp.Null()) }

// Bytes answers with a decoded reply of about that size.
func (*Front) Bytes(c loop.Conn[resp.Reply], cmd resp.Command) error {
	frame := fmt.Appendf(nil, "*1\r\n$%d\r\n%s\r\n", number(cmd), make([]byte, number(cmd)))
	reply, _, err := new(resp.ClientCodec).Decode(frame, true)
	if err != nil {
		return err
	}
	return c.Write(reply)
}

// Dial sends a command on a connection of its own, and relays all that comes back.
func (f *Front) Dial(c loop.Conn[resp.Reply], cmd resp.Command) error {
	return f.plain.Dial(c.Loop(), upstream, &Relay{c}).Write(resp.NewCommand(string(cmd.Arg(1)), string(cmd.Arg(2))))
}

// Relay is the last handler of the client with no pool.
type Relay struct{ front loop.Conn[resp.Reply] }

// OnMessage passes on a reply or a push.
func (r *Relay) OnMessage(_ loop.Conn[resp.Command], reply resp.Reply) error {
	return r.front.Write(reply)
}
