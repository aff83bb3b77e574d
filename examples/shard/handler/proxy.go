// Package handler chooses each command's server. The order of the replies, the
// connections and the timeout come from the spec.
package handler

import (
	"fmt"
	"hash/crc32"

	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

// Proxy is one client's connection.
type Proxy struct {
	redis     loop.Pool[resp.Command, resp.Reply]
	upstreams []string
}

// NewProxy is given the pool of the spec's client, and upstreams from the generated Config.
func NewProxy(redis loop.Pool[resp.Command, resp.Reply], upstreams []string) *Proxy {
	return &Proxy{redis, upstreams}
}

func (p *Proxy) owner(key []byte) string {
	return p.upstreams[crc32.ChecksumIEEE(key)%uint32(len(p.upstreams))]
}

// OneKey forwards a command whose first argument is its key.
func (p *Proxy) OneKey(r loop.Reply[resp.Reply], cmd resp.Command) error {
	if cmd.Len() < 2 {
		return r.Send(resp.Error(fmt.Sprintf("ERR wrong number of arguments for '%s' command", cmd.Arg(0))))
	}
	p.redis.Call(r.Conn().Loop(), p.owner(cmd.Arg(1)), cmd, func(reply resp.Reply, err error) {
		if err != nil {
			reply = resp.Error("ERR " + err.Error())
		}
		_ = r.Send(reply) // it fails only if the connection has ended
	})
	return nil
}

// ManyKeys forwards a command whose arguments are all keys, if one server has them all.
func (p *Proxy) ManyKeys(r loop.Reply[resp.Reply], cmd resp.Command) error {
	for i := 2; i < cmd.Len(); i++ {
		if p.owner(cmd.Arg(i)) != p.owner(cmd.Arg(i-1)) {
			return r.Send(resp.Error("ERR the keys are on different servers; send a command for each"))
		}
	}
	return p.OneKey(r, cmd)
}

// Ping is PING [message]. Its reply waits for those before it.
func (*Proxy) Ping(c loop.Conn[resp.Reply], cmd resp.Command) error {
	switch cmd.Len() {
	case 1:
		return c.Write(resp.Simple("PONG"))
	case 2:
		return c.Write(resp.Bulk(cmd.Arg(1)))
	}
	return c.Write(resp.Error("ERR wrong number of arguments for 'ping' command"))
}

// Unknown refuses any other command.
func (*Proxy) Unknown(c loop.Conn[resp.Reply], cmd resp.Command) error {
	return c.Write(resp.Error(fmt.Sprintf("ERR unknown command '%.64s'; this proxy has only single-key commands", cmd.Arg(0))))
}
