package replies

import (
	"context"
	"time"

	"github.com/loopgen/loopgen/runtime/codec/resp"
	"github.com/loopgen/loopgen/runtime/loop"
)

type (
	Conn  = loop.Conn[resp.Reply]
	Reply = loop.Reply[resp.Reply]
	Room  struct{}
	Doc   struct{ Body []byte }
)

func use(...any) {}

type Proxy struct {
	redis loop.Pool[resp.Command, resp.Reply]
	docs  loop.Pool[Doc, Doc]
	rooms loop.Each[Room]
	key   []byte
	last  resp.Reply
	doc   Doc
	ref   loop.Ref[resp.Reply]
	open  chan Reply
}

func NewProxy(redis loop.Pool[resp.Command, resp.Reply], docs loop.Pool[Doc, Doc], rooms loop.Each[Room]) *Proxy {
	return &Proxy{redis: redis, docs: docs, rooms: rooms}
}

func (p *Proxy) Get(r Reply, cmd resp.Command) error {
	l, key := r.Conn().Loop(), cmd.Arg(0)
	p.key = key // want it is stored in p.key
	p.redis.Call(l, "a", cmd, func(rep resp.Reply, err error) {
		p.redis.Call(l, "b", cmd, p.forward(r)) // want p.redis.Call uses it later
	})
	p.redis.Call(l, "a", cmd, func(resp.Reply, error) {
		use(key) // want outside the function literal
	})
	r.Conn().After(time.Second, func(Conn) error {
		return r.Send(resp.Bulk(key)) // want After uses it later
	})
	go use(key) // want a goroutine uses it
	return nil
}

func (p *Proxy) Keep(r Reply, cmd resp.Command) error {
	l := r.Conn().Loop()
	var first resp.Reply
	all := make([]resp.Reply, 2)
	p.redis.Call(l, "a", cmd, func(rep resp.Reply, err error) {
		p.last = rep // want the reply is lent to this callback
		first = rep  // want it is stored in first
		all[0] = rep // want rep.Clone()
		p.redis.Call(l, "b", resp.NewCommand("PING"), func(resp.Reply, error) {
			use(r.Send(rep), first, all) // want p.redis.Call uses it later
		})
	})
	p.redis.Call(l, "a", cmd, p.remember)
	p.redis.Call(l, "a", cmd, p.forward(r))
	return nil
}

func (p *Proxy) remember(rep resp.Reply, _ error) {
	p.last = rep // want it is stored in p.last
}

func (p *Proxy) forward(r Reply) func(resp.Reply, error) {
	return func(rep resp.Reply, _ error) {
		time.Sleep(1) // want Call runs this on the loop
		p.last = rep  // want it is stored in p.last
		use(r.Send(rep))
	}
}

func (p *Proxy) Safe(r Reply, cmd resp.Command) error {
	l, key, own, ref := r.Conn().Loop(), string(cmd.Arg(0)), cmd.Clone(), r.Ref()
	all := make([]resp.Reply, 2)
	p.redis.Call(l, key, cmd, func(rep resp.Reply, err error) {
		same := rep
		p.last, all[0] = rep.Clone(), rep.Clone()
		use(r.Send(same), r.Conn().Write(rep), ref.Send(rep), p.ref.Send(rep), key, own)
	})
	p.docs.Call(l, key, Doc{cmd.Arg(0)}, func(doc Doc, _ error) { p.doc = doc })
	go func() {
		use(ref.Send(resp.Reply{}), r.Ref().Fail(nil), p.ref.SendWait(context.Background(), resp.Reply{}))
		use(l.Execute(func() { r.Fail(nil) }))
		p.open <- r
	}()
	return nil
}

func (p *Proxy) Block(r Reply, cmd resp.Command) error {
	use(p.last, p.doc)
	rep, _ := p.redis.Do(r.Context(), "a", cmd) // want use Call
	use(p.ref.SendWait(r.Context(), rep))       // want p.ref.SendWait blocks the loop
	return r.Send(rep)
}

func (p *Proxy) Go(r Reply, _ resp.Command) error {
	c := r.Conn()
	go func() {
		use(r.Send(resp.Reply{}))  // want take its Ref() on the loop
		use(c.Write(resp.Reply{})) // want c.Write is only for the loop
	}()
	go r.Fail(nil) // want this starts a goroutine
	go fail(r)
	time.AfterFunc(1, func() { r.Fail(nil) })                                        // want on another goroutine
	use(p.rooms.Do(0, func(*Room) { r.Fail(nil) }))                                  // want use r.Ref(), with its Send or Fail
	return c.Await(func(context.Context) error { return r.Send(resp.Reply{}) }, nil) // want Await runs this off the loop
}

func fail(r Reply) { r.Fail(nil) } // want this starts a goroutine

func (p *Proxy) Work(ctx context.Context, cmd resp.Command) (resp.Reply, error) {
	p.redis.Call(loop.Loop{}, "a", cmd, nil) // want use Do
	return p.redis.Do(ctx, "a", cmd)
}
