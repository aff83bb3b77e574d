// Package pool is the runtime of a spec's clients that have a pool. It is for generated code.
//
// Each loop has a [local] part of the pool, with an [upstream] for each address in use,
// which has a [Link] for each connection. All of that belongs to the loop, so a call
// takes no lock.
//
// A call ends exactly once, and never inside Call. Its request is encoded once, for one
// connection: the pool does not retry, balance between addresses or check their health.
package pool

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/loopgen/loopgen/runtime/gen"
	"github.com/loopgen/loopgen/runtime/gen/client"
	"github.com/loopgen/loopgen/runtime/internal/executor"
	"github.com/loopgen/loopgen/runtime/internal/opaque"
	"github.com/loopgen/loopgen/runtime/loop"
)

// never is a time limit that is not reached, and to which others can still be added.
const never = time.Duration(math.MaxInt64 / 8)

// Config is an entry of a spec's clients, with its pool.
type Config[Req, Rep any] struct {
	Client      client.Config
	PerLoop     int
	MaxPending  int // calls that one loop may have waiting for one address
	Timeout     time.Duration
	TimeoutText string        // what errors show in place of a Timeout that comes from a variable
	IdleTimeout time.Duration // 0 for none
	CloneReply  func(Rep) Rep // for Do; nil if a reply shares no memory

	// These are set only with match: ID. SetID must not change the caller's message.
	SetID  func(Req, uint64) Req
	ID     func(Rep) uint64
	IDBits int
}

// inside is what a loop.Pool holds.
type inside[Req, Rep any] = interface {
	Call(loop.Loop, string, Req, func(Rep, error))
	Do(context.Context, string, Req) (Rep, error)
}

// A pool is the inside of a loop.Pool. Only turn changes once it is made.
type pool[Req, Rep any] struct {
	Config[Req, Rep]
	client *client.Client
	build  func(loop.Loop, *Link[Req, Rep]) (loop.Conn[Req], error)
	locals []*local[Req, Rep] // one for each of the server's workers
	turn   atomic.Uint32      // of the loop that takes the next Do

	maxUnsent int           // bytes of one connection, from which it takes no more calls
	maxOwed   int           // replies to timed-out calls, at which a connection is replaced
	silence   time.Duration // after which one that owes such a reply is replaced
}

// New adds a pooled client to s. Build returns a Conn even when it fails.
func New[Req, Rep any](s *gen.Server, config Config[Req, Rep], build func(loop.Loop, *Link[Req, Rep]) (loop.Conn[Req], error)) loop.Pool[Req, Rep] {
	p := &pool[Req, Rep]{Config: config, build: build, maxUnsent: config.Client.Options.MaxWriteBuffer, maxOwed: config.MaxPending}
	p.Timeout, p.IdleTimeout = orNever(p.Timeout), orNever(p.IdleTimeout)
	p.silence = p.Timeout
	if p.byID() {
		p.silence *= 2 // one slow or lost call holds up no other, and says little about the connection
		p.maxOwed = int(min(uint64(p.MaxPending), p.maxID()/2+1))
	}

	options := &p.Client.Options
	options.MaxWriteBuffer = math.MaxInt // the pool refuses one call, where an overflow would fail them all
	options.PauseOnUnwritable = false    // the upstream may read no more until its replies are taken
	options.CloseTimeout = min(options.CloseTimeout, p.Timeout)
	p.client = client.Add(s, p.Client)
	p.client.Site.Pooled = true

	for _, w := range s.Resources.Workers {
		p.locals = append(p.locals, newLocal(p, p.client.Site.Places[w.Loop]))
	}
	return opaque.Wrap[loop.Pool[Req, Rep], inside[Req, Rep]](p)
}

func orNever(d time.Duration) time.Duration {
	if d <= 0 {
		return never
	}
	return min(d, never)
}

func (p *pool[Req, Rep]) byID() bool { return p.ID != nil }

func (p *pool[Req, Rep]) maxID() uint64 { return math.MaxUint64 >> (64 - p.IDBits) }

// keepsOrder reports whether an upstream is to get a loop's calls in the order they were made,
// even across a change of connection.
func (p *pool[Req, Rep]) keepsOrder() bool { return p.PerLoop == 1 && !p.byID() }

// Call is described by package loop.
func (p *pool[Req, Rep]) Call(on loop.Loop, addr string, req Req, done func(Rep, error)) {
	l := opaque.Open(on)
	local := p.localOf(l)
	l.RefuseStranger()
	local.call(addr, &req, done)
}

func (p *pool[Req, Rep]) localOf(l *executor.Loop) *local[Req, Rep] {
	if i := l.Index; i < len(p.locals) && p.locals[i].loop == l { // as for every loop of the first group
		return p.locals[i]
	}
	i := p.client.Site.IndexOf(l)
	if i < 0 {
		panic(fmt.Sprintf("loop: Call on %s, which is not one of the server's worker loops", l.Name))
	}
	return p.locals[i]
}
