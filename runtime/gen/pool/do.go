package pool

import (
	"context"
	"errors"
	"sync"

	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/loop"
)

// A blockingCall carries a request to a loop, and the result back.
type blockingCall[Req, Rep any] struct {
	local *local[Req, Rep]
	ctx   context.Context
	addr  string

	// Do takes mu before it returns early. So the loop has either finished with req,
	// or will find that ctx has ended.
	mu  sync.Mutex
	req Req

	ended chan struct{}
	reply Rep
	err   error
}

// Do is described by package loop.
func (p *pool[Req, Rep]) Do(ctx context.Context, addr string, req Req) (Rep, error) {
	var none Rep
	local := p.locals[p.turn.Add(1)%uint32(len(p.locals))]
	switch {
	case executor.OnLoop():
		return none, p.failure(addr, "Do would block an event loop; use Call there", loop.ErrOnLoop, nil)
	case ctx.Err() != nil:
		return none, p.gaveUp(ctx, addr)
	case local.loop.State() >= executor.ShuttingDown:
		return none, p.shuttingDown(addr)
	case !local.place.Worker.IsOpen():
		return none, p.failure(addr, "the server has not started", loop.ErrClosed, nil)
	}

	c := &blockingCall[Req, Rep]{local: local, ctx: ctx, addr: addr, req: req, ended: make(chan struct{})}
	err := local.place.Worker.TryExecute(c.begin)
	if errors.Is(err, loop.ErrFull) {
		return none, p.failure(addr, "the loop has max_pending_tasks waiting", loop.ErrFull, nil)
	}
	if err != nil {
		return none, p.shuttingDown(addr)
	}
	select {
	case <-c.ended:
		return c.reply, c.err
	case <-ctx.Done():
		c.withdraw()
		return none, p.gaveUp(ctx, addr)
	}
}

func (p *pool[Req, Rep]) gaveUp(ctx context.Context, addr string) error {
	return p.failure(addr, "the caller stopped waiting", nil, ctx.Err())
}

// begin runs on the loop.
func (c *blockingCall[Req, Rep]) begin() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() == nil {
		c.local.call(c.addr, &c.req, c.end)
	}
}

func (c *blockingCall[Req, Rep]) withdraw() {
	c.mu.Lock()
	defer c.mu.Unlock()
	var none Req
	c.req = none
}

// end runs on the loop, while the reply is still valid.
func (c *blockingCall[Req, Rep]) end(reply Rep, err error) {
	defer close(c.ended)
	p := c.local.pool
	if err != nil || p.CloneReply == nil {
		c.reply, c.err = reply, err
		return
	}
	err = executor.Try(func() error {
		c.reply = p.CloneReply(reply)
		return nil
	})
	if err != nil {
		c.local.report("a reply's Clone panicked", c.addr, err)
		c.err = p.failure(c.addr, "cannot copy the reply", nil, err)
	}
}
