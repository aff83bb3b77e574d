// Package proxy is a server for looptest's own tests, whose requests are answered later.
package proxy

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
)

//go:generate go tool loopgen generate

// Upstream is the address that the pool dials.
const Upstream = "db:5432"

type reply = loop.Reply[[]byte]

// A Request has no Clone, so blocking routes get it from a copy of the input.
type Request struct {
	Verb string
	Text []byte
}

// Parse splits a line at its first space.
type Parse struct{}

// OnMessage borrows the text.
func (Parse) OnMessage(_ loop.Conn[[]byte], line []byte) (Request, error) {
	verb, text, _ := bytes.Cut(line, []byte(" "))
	return Request{string(verb), text}, nil
}

// Proxy passes requests to the upstream.
type Proxy struct {
	upstream loop.Pool[[]byte, []byte]
	kept     []byte
}

// NewProxy returns a Proxy that has kept nothing.
func NewProxy(upstream loop.Pool[[]byte, []byte]) *Proxy { return &Proxy{upstream: upstream} }

// Ask answers with the upstream's reply.
func (p *Proxy) Ask(r reply, req Request) error {
	p.upstream.Call(r.Conn().Loop(), Upstream, req.Text, func(line []byte, err error) {
		if err != nil {
			r.Fail(err)
			return
		}
		_ = r.Send(line) // the client may have gone
	})
	return nil
}

// Keep keeps the upstream's borrowed reply, on purpose.
func (p *Proxy) Keep(r reply, req Request) error {
	p.upstream.Call(r.Conn().Loop(), Upstream, req.Text, func(line []byte, _ error) {
		p.kept = line    //loopgen:ignore
		_ = r.Send(line) // as in Ask
	})
	return nil
}

// Hold keeps its borrowed message on purpose, and never answers.
func (p *Proxy) Hold(_ reply, req Request) error {
	p.kept = req.Text //loopgen:ignore
	return nil        //loopgen:ignore
}

// Kept answers with what was kept.
func (p *Proxy) Kept(r reply, _ Request) error { return r.Send(p.kept) }

// Slow echoes after a second.
func (*Proxy) Slow(_ context.Context, req Request) ([]byte, error) {
	time.Sleep(time.Second)
	return req.Text, nil
}

// Do answers with the upstream's reply, a second after that has come.
func (p *Proxy) Do(ctx context.Context, req Request) ([]byte, error) {
	line, err := p.upstream.Do(ctx, Upstream, req.Text)
	time.Sleep(time.Second)
	return line, err
}

// OnError answers a request that has failed.
func (*Proxy) OnError(c loop.Conn[[]byte], err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return c.Write([]byte("timeout"))
	}
	return c.Write([]byte("failed"))
}
