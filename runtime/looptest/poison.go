package looptest

import (
	"context"
	"sync"

	"github.com/loopgen/loopgen/runtime/internal/conn"
	"github.com/loopgen/loopgen/runtime/internal/memnet"
	"github.com/loopgen/loopgen/runtime/internal/server"
)

// A poisoningKernel makes a server overwrite borrowed memory as soon as the loan ends,
// so that a handler which keeps a message is found out.
type poisoningKernel struct {
	*memnet.Network
	copies *sync.Map // for each scope that is reading, the copy that it decodes in place of its input
}

// Copied implements reply.CopyTap.
func (k poisoningKernel) Copied(s *conn.Scope, input []byte) { k.copies.Store(s, input) }

// simulate returns a context that makes a server run on network, with poisoning.
func simulate(ctx context.Context, network *memnet.Network) context.Context {
	return server.With(ctx, server.Environment{Kernel: poisoningKernel{network, new(sync.Map)}})
}

func (k poisoningKernel) Wrap(s *conn.Scope, p conn.Pipeline) conn.Pipeline {
	return &poisoner{Pipeline: p, scope: s, copies: k.copies}
}

// maxRecopied is the most untaken input that is poisoned, and copied again for the next
// Read. It covers any datagram, and keeps the time for a long message linear.
const maxRecopied = 64 << 10

// A poisoner gives the pipeline one message at a time, from a copy of the input. No
// part of that is used again, since the next message would cover the poison, and could
// pass for one that was kept.
type poisoner struct {
	conn.Pipeline
	scope   *conn.Scope
	copies  *sync.Map
	untaken []byte // the copy of what the next Read will begin with
	failed  []byte // a message that the OnErrors may yet look at
}

func (p *poisoner) Read(in []byte) (n int, err error) {
	p.spoilFailed()
	rest := append(p.untaken, in[len(p.untaken):]...)
	p.untaken = nil
	for {
		jobs := p.jobs()
		took, err := p.readOne(rest)
		copied, isCopied := p.copies.LoadAndDelete(p.scope)
		n += took
		if took < 0 || took > len(rest) { // which the runtime reports
			return n, err
		}
		if isCopied {
			p.endLoan(copied.([]byte)[:took], jobs, err)
		} else {
			p.endLoan(rest[:took], jobs, err)
		}
		rest = rest[took:]
		if took > 0 && err == nil && len(rest) > 0 && !p.scope.Held() {
			continue
		}
		if len(rest) > maxRecopied {
			p.untaken = rest
		} else {
			copy(in[n:], rest) // with what the codec has changed in place
			spoil(rest)
		}
		return n, err
	}
}

func (p *poisoner) readOne(in []byte) (int, error) {
	p.scope.Transport().Enter()
	p.scope.Hold(conn.HoldTap)
	defer p.scope.Release(conn.HoldTap)
	return p.Pipeline.Read(in[:len(in):len(in)])
}

// jobs counts the calls that the scope has on the blocking pool.
func (p *poisoner) jobs() int {
	if !p.scope.Working() {
		return 0
	}
	return p.scope.Work().Running
}

// endLoan follows a callback that was given message, and found that many jobs.
func (p *poisoner) endLoan(message []byte, jobs int, err error) {
	switch job := p.scope.Awaited(); {
	case job != nil:
		job.Owner = borrower{job.Owner.(conn.Job), p, message}
	case p.jobs() > jobs: // a blocking route that overlaps, which owns its message
	case err != nil && !conn.IsDrop(err):
		p.failed = message
		p.scope.Transport().Loop.Defer(p)
	default:
		spoil(message)
	}
}

// A borrower is a job that has a message until it is done.
type borrower struct {
	conn.Job
	lender  *poisoner
	message []byte
}

func (b borrower) Done(err error) {
	jobs := b.lender.jobs()
	b.Job.Done(err)
	b.lender.endLoan(b.message, jobs, nil) // there may be another by now
}

func spoil(b []byte) {
	for n := copy(b, "\xdb"); n < len(b); {
		n += copy(b[n:], b[:n])
	}
}

// Settle comes after the OnErrors.
func (p *poisoner) Settle() { p.spoilFailed() }

func (p *poisoner) spoilFailed() {
	if message := p.failed; message != nil {
		p.failed = nil
		p.endLoan(message, p.jobs(), nil)
	}
}
