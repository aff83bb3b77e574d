package replies

import (
	"github.com/loopgen/loopgen/runtime/codec/http1"
	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

func (p *Proxy) Write(r Reply, _ resp.Command) error {
	return r.Conn().Write(resp.OK()) // want a Write to the Conn is no answer
}

func (p *Proxy) Push(r Reply, _ resp.Command) error {
	use(r.Send(resp.OK()))
	return r.Conn().Write(resp.OK())
}

func (p *Proxy) Late(c Conn, cmd resp.Command) error {
	p.redis.Call(c.Loop(), "a", cmd, func(rep resp.Reply, _ error) {
		use(c.Write(rep)) // want take a loop.Reply
	})
	p.redis.Call(c.Loop(), "a", cmd, func(resp.Reply, error) { c.Close(nil) })
	return c.Write(resp.OK())
}

func hold(c Conn) { c.Pause() }

func (p *Proxy) Paused(c Conn, cmd resp.Command) error {
	hold(c)
	p.redis.Call(c.Loop(), "a", cmd, func(rep resp.Reply, _ error) {
		use(c.Write(rep))
		c.Resume()
	})
	return nil
}

func (p *Proxy) Early(r Reply, cmd resp.Command) error {
	if len(cmd.Name) == 0 {
		return r.Send(resp.OK())
	}
	p.redis.Call(r.Conn().Loop(), "a", cmd, func(rep resp.Reply, err error) {
		if err != nil {
			return // want the callback of Call can return here with the request unanswered
		}
		use(r.Send(rep))
	})
	return nil
}

func (p *Proxy) End(r Reply, cmd resp.Command) error {
	p.redis.Call(r.Conn().Loop(), "a", cmd, func(rep resp.Reply, err error) { // want can reach its end
		if err == nil {
			use(r.Send(rep))
		}
	})
	return nil
}

func (p *Proxy) Both(r Reply, cmd resp.Command) error {
	p.redis.Call(r.Conn().Loop(), "a", cmd, func(resp.Reply, error) {})
	p.redis.Call(r.Conn().Loop(), "a", cmd, func(rep resp.Reply, err error) {
		if err != nil {
			r.Fail(err)
			return
		}
		p.open <- r
	})
	return nil
}

func (p *Proxy) Count(r Reply, cmd resp.Command) error {
	left := 2
	done := func(rep resp.Reply, _ error) {
		left--
		if left > 0 {
			return
		}
		use(r.Send(rep))
	}
	p.redis.Call(r.Conn().Loop(), "a", cmd, done)
	p.redis.Call(r.Conn().Loop(), "b", cmd, done)
	return nil
}

func (p *Proxy) Hedge(r Reply, cmd resp.Command) error {
	p.redis.Call(r.Conn().Loop(), "a", cmd, func(rep resp.Reply, err error) {
		if err == nil {
			use(r.Send(rep))
		}
	})
	p.open <- r
	return nil
}

func (p *Proxy) Gone(r Reply, cmd resp.Command) error {
	p.redis.Call(r.Conn().Loop(), "a", cmd, func(rep resp.Reply, _ error) {
		if r.Context().Err() != nil {
			return
		}
		use(r.Send(rep))
	})
	return nil
}

type Relay struct{ docs loop.Pool[Doc, Doc] }

func NewRelay(docs loop.Pool[Doc, Doc]) *Relay { return &Relay{docs} }

func (r *Relay) OnMessage(c loop.Conn[[]byte], b []byte) error {
	r.docs.Call(c.Loop(), "a", Doc{b}, func(doc Doc, _ error) { use(c.Write(doc.Body)) })
	return nil
}

type Site struct{ docs loop.Pool[Doc, Doc] }

func NewSite(docs loop.Pool[Doc, Doc]) *Site { return &Site{docs} }

func (s *Site) Late(c loop.Conn[http1.Response], _ http1.Request) error {
	s.docs.Call(c.Loop(), "a", Doc{}, func(Doc, error) { use(c.Write(http1.Response{})) })
	return nil
}

func (s *Site) Write(r loop.Reply[http1.Response], _ http1.Request) error {
	return r.Conn().Write(http1.Response{})
}
